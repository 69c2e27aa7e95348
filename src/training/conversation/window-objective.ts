import type { Scalar, Tensor } from '@tensorflow/tfjs-core';
import { LABELS, SETTINGS, SPEAKERS } from '../../common/events.ts';
import { concat, sum } from '../../dsp/arrays.ts';
import { FRAME_SAMPLES, FRAMES_PER_SECOND, STEP_FRAMES, WINDOW_STEPS } from '../../dsp/grid.ts';
import type { Random } from '../../simulation/random.ts';
import { getRoleActivity, mergeActivity, selectTrueLabel } from '../../simulation/truth.ts';
import { binaryCrossEntropy, crossEntropy, encodeOneHot } from '../cross-entropy.ts';
import type { FsdOutputs, WindowArchitecture, WindowOutputs } from '../networks/architecture.ts';
import { VOICE_WIDTH } from '../networks/layers.ts';
import type { TfjsGraph } from '../networks/tfjs-graph.ts';
import { perturbSpectrum } from './augmentation.ts';
import type { TrainingExample } from './example.ts';
import type { BatchObjective } from './objective.ts';
import { computeIdentityLoss, computePairLoss, findSoloVoice } from './voices.ts';

/** The fraction of batches that are shorter than a window, as the start and the end of a recording are. */
const SHORT_BATCH_PROBABILITY = 0.25;

/** Runs both networks as detection does: the FSD on each step alone, and fusion on each example's steps together. */
export function runWindowNetworks(
  g: TfjsGraph,
  architecture: WindowArchitecture,
  spectrogram: Float32Array,
  exampleCount: number,
  stepCount: number,
): FsdOutputs<Tensor> & WindowOutputs<Tensor> {
  const { tf } = g;
  const joinSteps = (x: Tensor): Tensor => tf.reshape(x, [exampleCount, -1, g.channels(x)]);
  const steps = tf.reshape(tf.tensor1d(spectrogram), [exampleCount * stepCount, -1, architecture.features.bands]);
  const fsd = architecture.fsd(g, steps);
  const [scores, embeddings] = [joinSteps(fsd.scores), joinSteps(fsd.embeddings)];
  const fusion = architecture.fusion(g, { spectrogram: joinSteps(steps), scores: g.sigmoid(scores), embeddings });
  return { scores, embeddings, ...fusion };
}

/** Returns the losses of a batch of whole windows. With `random`, the batch is augmented, and at times cut short. */
export function createWindowObjective(
  architecture: WindowArchitecture,
  examples: readonly TrainingExample[],
  random?: Random,
): BatchObjective {
  const { bands, tokenSamples } = architecture.features;
  const isShort = random?.bernoulli(SHORT_BATCH_PROBABILITY) && examples.every(({ talkers }) => talkers);
  const stepCount = isShort ? random!.integer(1, WINDOW_STEPS - 1) : WINDOW_STEPS;
  const spectrogram = concat(
    examples.map((example) => {
      const rows = example.spectrogram.slice(0, (example.spectrogram.length * stepCount) / WINDOW_STEPS);
      if (random) perturbSpectrum(rows, bands, random);
      return rows;
    }),
  );
  const targets = examples.map((example) =>
    computeTargets(example, stepCount * STEP_FRAMES, tokenSamples / FRAME_SAMPLES),
  );
  const labelIndices = targets.map(({ labelIndex }) => labelIndex);
  const settingIndices = examples.map(({ scenes }) =>
    scenes?.length === 1 ? SETTINGS.indexOf(scenes[0].setting) : -1,
  );
  const voiceIds = targets.flatMap((target) => target.voiceIds);

  return (g) => {
    const { tf } = g;
    const outputs = runWindowNetworks(g, architecture, spectrogram, examples.length, stepCount);
    const computeFrameLoss = (logits: Tensor, name: 'speakers' | 'speech'): Scalar =>
      binaryCrossEntropy(g, logits, concat(targets.map((target) => target[name])));
    return {
      labelLogits: outputs.labels,
      labelIndices,
      losses: {
        labels: () => tf.mul(crossEntropy(g, outputs.labels, encodeOneHot(labelIndices, LABELS.length)), 0.5),
        settings: () => tf.mul(crossEntropy(g, outputs.settings, encodeOneHot(settingIndices, SETTINGS.length)), 0.15),
        speakers: () => tf.mul(computeFrameLoss(outputs.speakers, 'speakers'), 3),
        speech: () => computeFrameLoss(outputs.scores, 'speech'),
        pairs: () => tf.mul(computePairLoss(g, outputs.voices!, voiceIds), 1.5),
        identity: () => tf.mul(computeIdentityLoss(g, g.slice(outputs.embeddings, 0, VOICE_WIDTH), voiceIds), 0.1),
      },
    };
  };
}

interface Targets {
  /** -1 where the class is unclear. */
  labelIndex: number;
  /** For each frame and kind of speaker. */
  speakers: Float32Array;
  /** For each frame: someone as near as a wearer speaks; anyone speaks. */
  speech: Float32Array;
  voiceIds: number[];
}

function computeTargets({ talkers, label }: TrainingExample, frameCount: number, framesPerToken: number): Targets {
  const interleave = (columns: Uint8Array[]): Float32Array =>
    Float32Array.from(
      { length: frameCount * columns.length },
      (_, i) => columns[i % columns.length][Math.floor(i / columns.length)],
    );
  const known = talkers ?? [];
  const speakers = SPEAKERS.map((speaker) => getRoleActivity(known, speaker, frameCount));
  const [wearerSeconds, partnerSeconds] = speakers.map((activity) => sum(activity) / FRAMES_PER_SECOND);
  const anyone = mergeActivity(known, frameCount);
  // A window alone cannot show that a voice is a partner's unless the wearer speaks in it.
  if (wearerSeconds === 0) speakers.splice(1, 2, speakers[0], anyone);
  return {
    labelIndex: LABELS.indexOf(label ?? selectTrueLabel(wearerSeconds, partnerSeconds)!),
    speakers: interleave(speakers),
    speech: interleave([
      mergeActivity(
        known.filter(({ isClose }) => isClose),
        frameCount,
      ),
      anyone,
    ]),
    voiceIds: Array.from({ length: frameCount / framesPerToken }, (_, token) =>
      findSoloVoice(known, token * framesPerToken, framesPerToken),
    ),
  };
}
