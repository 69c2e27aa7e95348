import type { Scalar, Tensor } from '@tensorflow/tfjs-core';
import type { LossName } from '../networks/architecture.ts';
import type { TfjsStreamingGraph } from '../networks/tfjs-streaming-graph.ts';

/** Runs the networks on one batch. */
export type BatchObjective = (g: TfjsStreamingGraph) => {
  /** Each term is already weighted. */
  losses: Partial<Record<LossName, () => Scalar>>;
  labelLogits: Tensor;
  /** For each row of `labelLogits`, the true class if the row is a window's result, and otherwise -1. */
  labelIndices: number[];
};
