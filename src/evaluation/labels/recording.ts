import type { Label } from '../../common/events.ts';
import type { Turn } from '../../operators/conversations/turn-statistics.ts';
import type { DetectOptions } from '../../operators/detect.ts';
import type { RecordingResult } from '../recording-result.ts';

export interface ScoringOptions extends DetectOptions {
  /** Repeats a short window of a window table until it lasts 30 s, so that its length cannot reveal its class. */
  loop?: boolean;
  /** Applies this gain first, in dB, and rounds to 16 bits as a recorder would. */
  gainDb?: number;
}

/** Contiguous 16 kHz audio to train on, with either its turns or its class. */
export interface LabelledExcerpt {
  samples: Float32Array;
  /** In seconds from the start of `samples`. */
  turns?: Turn[];
  label?: Label;
}

/** A recording with its labels, for evaluation or training. */
export interface LabelledRecording {
  /** Its name in the labels. */
  file: string;
  /** Its audio file, or the first of them if it is a joined timeline. */
  path: string;
  /** Whether the labels say who speaks when. Otherwise they give only classes or conversations. */
  hasTurns: boolean;
  /** Whether each labelled window is analyzed in isolation, as for a window table. */
  isWindowed: boolean;
  /** Returns the distinct values of a column for this recording, or none if the labels have no such column. */
  getColumnValues(column: string): string[];
  /** Runs the pipeline and compares its output with the labels. It rejects with an `InputError` on unreadable audio. */
  score(options: ScoringOptions): Promise<RecordingResult>;
  /** Reads the annotated audio in order, in excerpts of at most `maxSeconds`. */
  readExcerpts(maxSeconds: number): AsyncIterable<LabelledExcerpt>;
}
