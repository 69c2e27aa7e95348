import { hash } from 'node:crypto';
import { repeatToLength } from '../../dsp/arrays.ts';
import { SAMPLE_RATE } from '../../dsp/grid.ts';
import { loadSpectrogram } from '../../dsp/spectrogram.ts';
import { CONTEXT_FEATURES, type ContextModel } from '../../models/context-model.ts';
import type { WarningListener } from '../../recordings/decoding/encoding.ts';
import { crossEntropy } from '../cross-entropy.ts';
import { summarizeOutcomes, type Summary } from '../../evaluation/summary.ts';
import { runTrainingLoop, type FitOptions, type TrainingTask, type TrainingProgress } from '../training-loop.ts';
import { cutExcerpts } from '../../evaluation/labels/excerpts.ts';
import { readClipTable } from '../../evaluation/labels/window-table.ts';
import { student } from '../networks/student.ts';
import { Random } from '../../simulation/random.ts';
import { toRowTensor, BATCH_CLIPS, augmentClips } from './batch.ts';
import { exportContextModel } from './export.ts';
import { oneHot } from './teacher.ts';

/** The limit on labelled clips. Each takes 10 KB of memory. */
const MAX_CLIPS = 200_000;

export const CONTEXT_TUNING = { steps: 300, learningRate: 0.003 };

export interface LabelledClip {
  recording: string;
  label: string;
  spectrogram: Float32Array;
}

/** Reads a table of `file`, `start_s`, `end_s` and `label`. A longer span gives a clip for each of its seconds. */
export async function readClips(path: string, onWarning?: WarningListener): Promise<LabelledClip[]> {
  const computeSpectrogram = await loadSpectrogram(CONTEXT_FEATURES);
  const spans = await readClipTable(path);
  const countClips = (seconds: number): number => Math.max(1, Math.round(seconds));
  if (spans.reduce((total, { start, end }) => total + countClips(end - start), 0) > MAX_CLIPS) {
    throw new Error(`${path} labels more than the limit of ${MAX_CLIPS} seconds`);
  }
  const clips: LabelledClip[] = [];
  for (const [recording, recordingSpans] of Map.groupBy(spans, (span) => span.path)) {
    for await (const [{ label }, samples] of cutExcerpts(recordingSpans, { onWarning })) {
      for (let second = 0; second < countClips(samples.length / SAMPLE_RATE); second++) {
        clips.push({
          recording,
          label,
          spectrogram: computeSpectrogram(repeatToLength(samples.subarray(second * SAMPLE_RATE), SAMPLE_RATE)),
        });
      }
    }
  }
  return clips;
}

export async function evaluateContexts(clips: readonly LabelledClip[], model: ContextModel): Promise<Summary> {
  const outcomes = [];
  for (const { recording, label: truth, spectrogram } of clips) {
    outcomes.push({ recording, truth, predicted: (await model.createClassifier()([spectrogram]))[0].label });
  }
  return summarizeOutcomes(
    outcomes,
    [...new Set(outcomes.flatMap(({ truth, predicted }) => [truth, predicted]))].sort(),
  );
}

/** Fine-tunes a context model's classifier on `clips`, whose labels replace its own. The speech filter is frozen. */
export function tuneContexts(
  clips: readonly LabelledClip[],
  options: FitOptions & Required<Pick<FitOptions, 'from'>>,
): AsyncGenerator<TrainingProgress> {
  const { from, seed, outputDirectory, precision } = options;
  const byLabel = Map.groupBy(clips, ({ label }) => label);
  byLabel.delete('speech');
  const labels = [...byLabel.keys()].sort();
  if (labels.length < 2)
    throw new Error(
      `training contexts needs clips of at least two labels other than speech, but found ${labels.length}`,
    );

  const fingerprint = hash(
    'sha256',
    clips.map(({ label, spectrogram }) => label + hash('sha256', new Uint8Array(spectrogram.buffer))).join(),
  );
  const task: TrainingTask = {
    recipe: { architecture: 'context', data: `${clips.length} labelled clips (${fingerprint.slice(0, 8)})` },
    phases: [{ losses: [], trainable: /^contexts\./ }],
    getObjective(step) {
      const random = new Random('clips', seed, step);
      // Each label is sampled in proportion to the square root of its clip count, which oversamples rare labels.
      const batchClips = Array.from({ length: BATCH_CLIPS }, () =>
        random.choice(random.weightedChoice([...byLabel.values()], ({ length }) => Math.sqrt(length))),
      );
      const batch = augmentClips(
        batchClips.map(({ spectrogram }) => spectrogram),
        random,
      );
      const targets = oneHot(
        batchClips.map(({ label }) => label),
        labels,
      );
      return (g) => ({ contexts: crossEntropy(g, student(g, toRowTensor(g, batch), labels.length).contexts, targets) });
    },
    export: (weights, training) => exportContextModel(outputDirectory, { labels, weights, precision, training }),
  };
  const weights = new Map([...from.weights].filter(([name]) => !name.startsWith('contexts.out.')));
  return runTrainingLoop(task, { ...options, from: { ...from, weights } });
}
