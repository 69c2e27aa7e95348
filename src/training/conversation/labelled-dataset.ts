import { hash } from 'node:crypto';
import { SPEAKERS } from '../../common/events.ts';
import { repeatToLength } from '../../dsp/arrays.ts';
import {
  FRAME_SAMPLES,
  FRAMES_PER_SECOND,
  SAMPLE_RATE,
  TOKEN_SAMPLES,
  WINDOW_SAMPLES,
  WINDOW_SECONDS,
} from '../../dsp/grid.ts';
import type { Spectrogram } from '../../dsp/spectrogram.ts';
import type { LabelledExcerpt, LabelledRecording } from '../../evaluation/labels/recording.ts';
import { groupConversations, rasterizeTurns } from '../../evaluation/recording-result.ts';
import { loadFeatures } from '../../models/features.ts';
import type { Talker } from '../../simulation/talkers.ts';
import type { Architecture, Phase } from '../networks/architecture.ts';
import type { TrainingExample } from './example.ts';
import { BATCH_SECONDS, type Dataset } from './train.ts';

/** Every window is held in memory, at about 0.3 MB. */
const MAX_WINDOWS = 20_000;
/** Turns give a streaming network excerpts of this length, so that its memory is trained too. */
const STREAM_SECONDS = 120;

const WITH_TURNS: Phase = {
  losses: ['labels', 'speakers', 'conversation', 'speech'],
  trainable: /^(?!fusion\.settings)/,
};
/** Classes alone would let the turns drift unchecked, so only the layers that give the class are trained on them. */
const WITH_CLASSES: Phase = { losses: ['labels'], trainable: /\.labels\./ };

export const FINE_TUNING = { steps: 200, learningRate: 0.0005 };

/** Reads labelled recordings into a dataset for fine-tuning. */
export async function createLabelledDataset(
  recordings: readonly LabelledRecording[],
  { kind, features }: Architecture,
): Promise<Dataset> {
  const computeFeatures = await loadFeatures(features);
  const hasTurns = recordings.some((recording) => recording.hasTurns);
  const maxSeconds = kind === 'streaming' && hasTurns ? STREAM_SECONDS : WINDOW_SECONDS;
  const pool: TrainingExample[] = [];
  let windowCount = 0;
  for (const recording of recordings) {
    for await (const excerpt of recording.readExcerpts(recording.hasTurns ? maxSeconds : WINDOW_SECONDS)) {
      const { length } = excerpt.samples;
      if (length < FRAME_SAMPLES) continue;
      const paddedLength = kind === 'streaming' ? Math.ceil(length / TOKEN_SAMPLES) * TOKEN_SAMPLES : WINDOW_SAMPLES;
      pool.push(createExample(excerpt, paddedLength, computeFeatures));
      windowCount += Math.ceil(paddedLength / WINDOW_SAMPLES);
      if (windowCount > MAX_WINDOWS)
        throw new Error(`fine-tuning takes at most ${MAX_WINDOWS} windows of ${WINDOW_SECONDS} s`);
    }
  }
  if (pool.length === 0) throw new Error('the labelled recordings hold no audio');

  const labels = pool.map(({ label, talkers }) => label ?? talkers?.map(({ activity }) => activity.join('')));
  return {
    name: `${windowCount} labelled windows (${hash('sha256', JSON.stringify(labels)).slice(0, 8)})`,
    phases: [hasTurns ? WITH_TURNS : WITH_CLASSES],
    drawBatch: (_, random) =>
      Promise.resolve(Array.from({ length: BATCH_SECONDS / maxSeconds }, () => random.choice(pool))),
  };
}

/** The excerpt is repeated to fill `sampleCount`, in whole frames, with its labels. */
function createExample(
  { samples, turns, label }: LabelledExcerpt,
  sampleCount: number,
  computeFeatures: Spectrogram,
): TrainingExample {
  const frameCount = Math.floor(samples.length / FRAME_SAMPLES);
  const seconds = sampleCount / SAMPLE_RATE;
  const spectrogram = computeFeatures(repeatToLength(samples.subarray(0, frameCount * FRAME_SAMPLES), sampleCount));
  if (!turns) return { spectrogram, seconds, label };
  const talkers = SPEAKERS.map((role): Talker => {
    const once = rasterizeTurns(turns, role, 0, frameCount);
    const activity = Uint8Array.from({ length: seconds * FRAMES_PER_SECOND }, (_, frame) => once[frame % frameCount]);
    return { role, voiceId: -1, isClose: role === 'wearer', isLoudspeaker: false, levelDb: 0, activity };
  });
  return { spectrogram, seconds, talkers, activities: groupConversations(turns) };
}
