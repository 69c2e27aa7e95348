import type { Scalar } from '@tensorflow/tfjs-core';
import { sum } from '../dsp/arrays.ts';
import { TfjsStreamingGraph } from './networks/tfjs-streaming-graph.ts';
import { loadTfjs } from './networks/tfjs.ts';
import type { Weights } from './networks/weights.ts';
import { updateWeights, pruneWeights, type Moments } from './optimizer.ts';

export type Losses = Record<string, number>;

/** The terms of the loss on one batch. */
export type Objective = (g: TfjsStreamingGraph) => Record<string, Scalar>;

interface StepOptions {
  /** Matches the names of the weights to update. */
  trainable: RegExp;
  learningRate: number;
  step: number;
  /** The fraction of each hidden kernel to prune. */
  sparsity?: number;
}

/** Trains a network one batch at a time. It updates `weights` and `moments` in place. */
export class Trainer {
  private readonly weights: Weights;
  private readonly moments: Moments;
  readonly g: TfjsStreamingGraph;

  constructor(weights: Weights, moments: Moments, seed: number) {
    this.weights = weights;
    this.moments = moments;
    this.g = new TfjsStreamingGraph(loadTfjs(), weights, seed);
  }

  trainStep(objective: Objective, { trainable, learningRate, step, sparsity }: StepOptions): Losses {
    const { g } = this;
    const { tf } = g;
    // Only variables that exist beforehand get a gradient.
    if (g.variables.size === 0) tf.tidy(() => void objective(g));

    let terms: Losses = {};
    const gradients = new Map<string, Float32Array>();
    const trainableVariables = [...g.variables].filter(([name]) => trainable.test(name));
    tf.tidy(() => {
      const computeTotalLoss = (): Scalar => {
        const scalars = objective(g);
        terms = readLosses(scalars);
        return tf.addN(Object.values(scalars));
      };
      const { grads } = tf.variableGrads(
        computeTotalLoss,
        trainableVariables.map(([, variable]) => variable),
      );
      for (const [name, variable] of trainableVariables) {
        if (grads[variable.name]) gradients.set(name, grads[variable.name].dataSync<'float32'>());
      }
    });
    updateWeights(tf, this.weights, this.moments, { gradients, learningRate, step });
    if (sparsity) pruneWeights(this.weights, sparsity);
    g.reload();
    return terms;
  }
}

export const readLosses = (scalars: Record<string, Scalar>): Losses =>
  Object.fromEntries(Object.entries(scalars).map(([name, scalar]) => [name, scalar.dataSync()[0]]));

export const averageLosses = (batches: readonly Losses[]): Losses =>
  Object.fromEntries(
    Object.keys(batches[0]).map((name) => [name, sum(batches.map((terms) => terms[name])) / batches.length]),
  );
