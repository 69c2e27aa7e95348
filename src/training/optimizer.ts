import type { Tensor2D } from '@tensorflow/tfjs-core';
import { quantile } from '../dsp/arrays.ts';
import type { Tfjs } from './networks/tfjs.ts';
import type { Weight, Weights } from './networks/weights.ts';
import { sumSquares } from '../simulation/signal.ts';

const MOMENTUM = 0.92;
const SQUARE_MOMENTUM = 0.99;
const WEIGHT_DECAY = 0.05;
const MAX_GRADIENT_NORM = 3;
/** A kernel with a smaller dimension than this is an output layer, and is updated by Adam. */
const MUON_MIN_SIDE = 16;

/** Running means of each weight's gradient, and of its square. */
export type Moments = Map<string, { mean: Float32Array; square: Float32Array }>;

export interface Update {
  gradients: Map<string, Float32Array>;
  learningRate: number;
  /** Counted from 1. */
  step: number;
}

/**
 * Updates the weights in place: Muon (Jordan et al., 2024) for hidden kernels and Adam for the rest. Muon's updates are
 * scaled to the magnitude of Adam's, so one learning rate serves both.
 */
export function updateWeights(
  tf: Tfjs,
  weights: Weights,
  moments: Moments,
  { gradients, learningRate, step }: Update,
): void {
  const norm = Math.sqrt([...gradients.values()].reduce((total, gradient) => total + sumSquares(gradient), 0));
  if (!Number.isFinite(norm)) throw new Error(`training diverged at step ${step}; try a lower learning rate`);
  const clipFactor = Math.min(1, MAX_GRADIENT_NORM / norm);

  for (const [name, gradient] of gradients) {
    const weight = weights.get(name)!;
    const { values, shape } = weight;
    if (!moments.has(name)) moments.set(name, { mean: values.map(() => 0), square: values.map(() => 0) });
    const { mean, square } = moments.get(name)!;
    const isHidden = isHiddenKernel(weight);
    const biasCorrection = Math.sqrt(1 - SQUARE_MOMENTUM ** step);

    let direction: Float32Array = new Float32Array(values.length);
    for (let i = 0; i < values.length; i++) {
      const clipped = clipFactor * gradient[i];
      mean[i] += (1 - MOMENTUM) * (clipped - mean[i]);
      square[i] += (1 - SQUARE_MOMENTUM) * (clipped * clipped - square[i]);
      const nesterovMean = mean[i] + (1 - MOMENTUM) * (clipped - mean[i]);
      direction[i] = isHidden ? nesterovMean : (biasCorrection * nesterovMean) / (Math.sqrt(square[i]) + 1e-8);
    }
    if (isHidden) direction = orthogonalize(tf, { shape, values: direction });
    const decay = shape.length > 1 ? WEIGHT_DECAY : 0;
    for (let i = 0; i < values.length; i++) values[i] -= learningRate * (direction[i] + decay * values[i]);
  }
}

/** Sets the fraction `sparsity` of each hidden kernel's values to zero, smallest magnitudes first. */
export function pruneWeights(weights: Weights, sparsity: number): void {
  for (const { values } of [...weights.values()].filter(isHiddenKernel)) {
    const limit = quantile(values.map(Math.abs), sparsity);
    for (let i = 0; i < values.length; i++) if (Math.abs(values[i]) <= limit) values[i] = 0;
  }
}

function isHiddenKernel({ shape }: Weight): boolean {
  return shape.length === 2 && Math.min(...shape) >= MUON_MIN_SIDE;
}

/** Applies Newton-Schulz iterations that bring every singular value near 1, then scales to an RMS of about 0.2. */
function orthogonalize(tf: Tfjs, { shape: [rows, columns], values }: Weight): Float32Array {
  const result = tf.tidy(() => {
    const isTall = rows > columns;
    let x: Tensor2D = tf.div(tf.tensor2d(values, [rows, columns]), Math.sqrt(sumSquares(values)) + 1e-12);
    for (let i = 0; i < 5; i++) {
      const gram = tf.matMul(x, x, isTall, !isTall);
      const polynomial = tf.add(tf.mul(gram, -4.775), tf.mul(tf.matMul(gram, gram), 2.0315));
      x = tf.add(tf.mul(x, 3.4445), isTall ? tf.matMul(x, polynomial) : tf.matMul(polynomial, x));
    }
    return tf.mul(x, 0.2 * Math.sqrt(Math.max(rows, columns)));
  });
  // Returned from `tidy`, an array would be searched for tensors value by value.
  const direction = result.dataSync<'float32'>();
  result.dispose();
  return direction;
}
