import type { Scalar, Tensor } from '@tensorflow/tfjs-core';
import { LABELS, SETTINGS } from '../../common/events.ts';
import { sum } from '../../dsp/arrays.ts';
import { FRAMES_PER_TOKEN } from '../../dsp/grid.ts';
import { LOOKAHEAD_TOKENS } from '../../models/streaming-model.ts';
import type { Random } from '../../simulation/random.ts';
import { scaleInPlace } from '../../simulation/signal.ts';
import { binaryCrossEntropy, crossEntropy, encodeOneHot } from '../cross-entropy.ts';
import type { FsdOutputs, StreamingArchitecture, StreamingOutputs } from '../networks/architecture.ts';
import type { TfjsStreamingGraph } from '../networks/tfjs-streaming-graph.ts';
import { perturbSpectrum, warpFrequencies } from './augmentation.ts';
import type { TrainingExample } from './example.ts';
import { SequenceBatch, SPEECH_TARGETS, type FrameTarget } from './sequence-batch.ts';
import { createSequence, FRAME_TARGETS } from './sequence.ts';
import type { BatchObjective } from './objective.ts';
import { computeIdentityLoss, computePairLoss } from './voices.ts';

const WARP_PROBABILITY = 0.5;
/** The first tokens of a stream, in which the memory does not know the wearer yet. */
const COLD_START_TOKENS = 16;

interface FrameLossOptions {
  delayTokens?: number;
  /** Only frames with this target count. */
  mask?: FrameTarget;
  /** The weight of each frame of the cold start, where any other has 1. */
  coldStartWeight?: number;
}

/** Runs both networks on whole streams. `markers` is [streams, tokens, 2]. */
export function runStreamingNetworks(
  g: TfjsStreamingGraph,
  architecture: StreamingArchitecture,
  spectrogram: Float32Array,
  markers: Tensor,
): FsdOutputs<Tensor> & StreamingOutputs<Tensor> {
  const rows = g.tf.reshape(g.tf.tensor1d(spectrogram), [markers.shape[0], -1, architecture.features.bands]);
  const fsd = architecture.fsd(g, rows);
  return { ...fsd, ...architecture.fusion(g, { scores: g.sigmoid(fsd.scores), embeddings: fsd.embeddings, markers }) };
}

/** Returns the losses of a batch of streams. With `random`, the batch is augmented. */
export function createStreamingObjective(
  architecture: StreamingArchitecture,
  examples: readonly TrainingExample[],
  random?: Random,
): BatchObjective {
  const sequences = examples.map((example) => createSequence(example, random));
  const isWarped = sequences.map(() => random?.bernoulli(WARP_PROBABILITY) ?? false);
  if (random) {
    for (const [index, { spectrogram }] of sequences.entries()) {
      if (isWarped[index]) warpFrequencies(spectrogram, architecture.features, random);
      perturbSpectrum(spectrogram, architecture.features.bands, random);
    }
  }
  const batch = new SequenceBatch(sequences);
  const [isPresent, isWindowStart] = [batch.readTokens('isPresent'), batch.readTokens('isWindowStart')];
  const markers = isPresent.flatMap((present, token) => [present, isWindowStart[token]]);
  const voiceIds = batch.readTokens('voice').map((value) => value - 1);
  // A warped voice is none of the corpus's.
  const corpusVoiceIds = voiceIds.map((voiceId, row) => (isWarped[Math.floor(row / batch.tokenCount)] ? -1 : voiceId));
  const [labelIndices, settingIndices] = (['label', 'setting'] as const).map((name) =>
    batch.readTokens(name, LOOKAHEAD_TOKENS).map((value) => value - 1),
  );

  return (g) => {
    const { tf } = g;
    const outputs = runStreamingNetworks(
      g,
      architecture,
      batch.spectrogram,
      tf.tensor(markers, [examples.length, batch.tokenCount, 2]),
    );
    const computeFrameLoss = (
      logits: Tensor,
      columns: FrameTarget[][],
      { delayTokens = 0, mask = 'isPresent', coldStartWeight = 1 }: FrameLossOptions = {},
    ): Scalar => {
      const weights = batch.readFrames(
        columns.map(() => [mask]),
        delayTokens,
      );
      const tokenValues = FRAMES_PER_TOKEN * columns.length;
      for (let start = 0; start < weights.length; start += batch.tokenCount * tokenValues) {
        const coldStartTokens = Math.min(batch.tokenCount, delayTokens + COLD_START_TOKENS);
        scaleInPlace(weights.subarray(start, start + coldStartTokens * tokenValues), coldStartWeight);
      }
      const total = Math.max(1, sum(weights));
      return binaryCrossEntropy(g, logits, batch.readFrames(columns, delayTokens), scaleInPlace(weights, 1 / total));
    };
    const computeFinalLoss = (names: FrameTarget[], options?: FrameLossOptions): Scalar => {
      const first = FRAME_TARGETS.indexOf(names[0]);
      return computeFrameLoss(
        g.slice(outputs.frames, first, first + names.length),
        names.map((name) => [name]),
        { ...options, delayTokens: LOOKAHEAD_TOKENS },
      );
    };
    return {
      labelLogits: outputs.labels,
      labelIndices: selectWindowEnds(labelIndices, batch),
      losses: {
        speakers: () =>
          tf.add(
            tf.mul(computeFinalLoss(['wearer', 'partner', 'background'], { coldStartWeight: 4 }), 3),
            computeFrameLoss(outputs.provisional, [['wearer'], ['partner', 'background']]),
          ),
        conversation: () => tf.mul(computeFinalLoss(['conversation'], { mask: 'isConversationKnown' }), 0.6),
        loudspeaker: () => tf.mul(computeFinalLoss(['loudspeaker']), 0.3),
        speech: () => computeFrameLoss(outputs.scores, SPEECH_TARGETS),
        labels: () => tf.mul(crossEntropy(g, outputs.labels, encodeOneHot(labelIndices, LABELS.length)), 0.6),
        settings: () => tf.mul(crossEntropy(g, outputs.settings, encodeOneHot(settingIndices, SETTINGS.length)), 0.04),
        pairs: () => tf.mul(computePairLoss(g, outputs.voices, voiceIds), 1.2),
        identity: () => tf.mul(computeIdentityLoss(g, outputs.voices, corpusVoiceIds), 0.08),
      },
    };
  };
}

/** Keeps only the label of each window's last token, which is the one that detection reads. */
function selectWindowEnds(labelIndices: number[], batch: SequenceBatch): number[] {
  const [isPresent, isWindowStart] = (['isPresent', 'isWindowStart'] as const).map((name) =>
    batch.readTokens(name, LOOKAHEAD_TOKENS),
  );
  const selected = labelIndices.map(() => -1);
  for (let token = selected.length - 1, isLast = true; token >= 0; token--) {
    if (!isPresent[token]) continue;
    if (isLast) selected[token] = labelIndices[token];
    isLast = isWindowStart[token] === 1;
  }
  return selected;
}
