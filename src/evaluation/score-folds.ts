import type { Model } from '../models/model.ts';
import type { ScoredRecording } from './daily.ts';
import type { LabelledRecording, ScoringOptions } from './labels/recording.ts';

/** A model, and the recordings to score it on. */
interface Fold {
  model: Model;
  recordings: readonly LabelledRecording[];
}

export interface FoldScoringOptions extends Omit<ScoringOptions, 'model'> {
  /** Receives each recording before it is scored, with the number that precede it. */
  onProgress?: (recording: LabelledRecording, index: number) => void;
  /** Receives a recording that fails, which is left out. */
  onError: (recording: LabelledRecording, error: unknown) => void;
}

/** Scores each fold's recordings with its model. */
export async function scoreFolds(
  folds: Iterable<Fold> | AsyncIterable<Fold>,
  { onProgress, onError, ...options }: FoldScoringOptions,
): Promise<ScoredRecording[]> {
  const scored: ScoredRecording[] = [];
  let index = 0;
  for await (const { model, recordings } of folds) {
    for (const recording of recordings) {
      onProgress?.(recording, index++);
      try {
        scored.push({ recording, result: await recording.score({ ...options, model }) });
      } catch (error) {
        onError(recording, error);
      }
    }
  }
  return scored;
}
