import type { Scalar, Tensor } from '@tensorflow/tfjs-core';
import { sum } from '../../dsp/arrays.ts';
import type { Talker } from '../../simulation/talkers.ts';
import { binaryCrossEntropy, crossEntropy, encodeOneHot } from '../cross-entropy.ts';
import { compareVoices, VOICE_WIDTH } from '../networks/layers.ts';
import type { TfjsGraph } from '../networks/tfjs-graph.ts';

/** A talker this much louder than every other counts as alone. */
const DOMINANT_DB = 10;
/** Tokens fewer than this apart share some of their audio, which makes them too easy a pair. */
const MIN_PAIR_DISTANCE = 4;
/** A larger corpus shares some of the classes. */
const VOICE_CLASSES = 3_600;

/** Returns the ID of the voice that fills most of some frames alone, or -1. */
export function findSoloVoice(talkers: readonly Talker[], firstFrame: number, frameCount: number): number {
  const countFrames = ({ activity }: Talker): number => sum(activity.subarray(firstFrame, firstFrame + frameCount));
  const [first, second] = talkers.filter(countFrames).sort((a, b) => b.levelDb - a.levelDb) as (Talker | undefined)[];
  const isAlone =
    first && countFrames(first) > frameCount / 2 && (!second || first.levelDb - second.levelDb >= DOMINANT_DB);
  return isAlone ? first.voiceId : -1;
}

/** Whether two tokens of one example have the same voice. Pairs that do and pairs that do not count equally. */
export function computePairLoss(g: TfjsGraph, voices: Tensor, voiceIds: readonly number[]): Scalar {
  const tokenCount = voices.shape[1]!;
  const [same, weights] = [0, 1].map(() => new Float32Array(voiceIds.length * tokenCount));
  const counts = [0, 0];
  voiceIds.forEach((voiceId, row) => {
    if (voiceId < 0) return;
    for (let column = 0, first = row - (row % tokenCount); column < tokenCount; column++) {
      const other = voiceIds[first + column];
      if (other < 0 || Math.abs(first + column - row) < MIN_PAIR_DISTANCE) continue;
      weights[row * tokenCount + column] = 1;
      counts[(same[row * tokenCount + column] = Number(other === voiceId))]++;
    }
  });
  for (let i = 0; i < weights.length; i++) weights[i] *= 0.5 / (counts[same[i]] + 200);
  return binaryCrossEntropy(g, compareVoices(g, voices), same, weights);
}

/**
 * Which of the corpus's voices a token has, by its cosine to a learned center for each. It takes one token in `stride`,
 * since its logits are large.
 */
export function computeIdentityLoss(g: TfjsGraph, voices: Tensor, voiceIds: readonly number[], stride = 4): Scalar {
  const { tf } = g;
  const rows = voiceIds.flatMap((voiceId, row) => (voiceId >= 0 && row % stride === 0 ? [row] : []));
  // An empty selection has no gradient, so one row is always taken. Its target may be unknown.
  if (rows.length === 0) rows.push(0);
  const selection = tf.tensor(encodeOneHot(rows, voiceIds.length), [rows.length, voiceIds.length]);
  const selected = tf.matMul(selection, tf.reshape(voices, [-1, VOICE_WIDTH]));
  const centers = g.weight('identity.centres', [VOICE_CLASSES, 1, VOICE_WIDTH], 10);
  const normalized = tf.reshape(g.normalize(centers), [-1, VOICE_WIDTH]);
  const logits = tf.matMul(tf.mul(selected, 14 / Math.sqrt(VOICE_WIDTH)), normalized, false, true);
  const classCount = normalized.shape[0];
  return crossEntropy(
    g,
    logits,
    encodeOneHot(
      rows.map((row) => voiceIds[row] % classCount),
      classCount,
    ),
  );
}
