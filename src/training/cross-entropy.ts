import type { Scalar, Tensor } from '@tensorflow/tfjs-core';
import type { TfjsGraph } from './networks/tfjs-graph.ts';

/** A row of zeros in `oneHot` is left out. */
export function crossEntropy({ tf }: TfjsGraph, logits: Tensor, oneHot: Float32Array): Scalar {
  const truth = tf.tensor(oneHot, logits.shape);
  return tf.div(tf.neg(tf.sum(tf.mul(tf.logSoftmax(logits), truth))), tf.maximum(tf.sum(truth), 1));
}

/** The mean over all values, or the sum weighted by `weights`. */
export function binaryCrossEntropy(
  { tf }: TfjsGraph,
  logits: Tensor,
  targets: Float32Array,
  weights?: Float32Array,
): Scalar {
  const truth = tf.tensor(targets, logits.shape);
  const entropy = tf.sub(tf.softplus(logits), tf.mul(logits, truth));
  return tf.sum(tf.mul(entropy, weights ? tf.tensor(weights, logits.shape) : 1 / logits.size));
}

/** Returns a row for each index, with 1 in that column. A negative index gives a row of zeros. */
export function encodeOneHot(indices: readonly number[], classCount: number): Float32Array {
  const rows = new Float32Array(indices.length * classCount);
  indices.forEach((index, row) => index >= 0 && (rows[row * classCount + index] = 1));
  return rows;
}
