import { Random } from '../../simulation/random.ts';

export interface Weight {
  shape: number[];
  values: Float32Array;
}

/** A network's weights by name. A kernel's last dimension is its outputs. */
export type Weights = Map<string, Weight>;

/** Normal values that keep a signal's variance, times a gain. They depend only on the seed and the name. */
export function initializeWeight(seed: number, name: string, shape: number[], gain: number): Weight {
  const random = new Random(seed, name);
  const length = shape.reduce((product, size) => product * size);
  const deviation = gain / Math.sqrt(length / shape[shape.length - 1]);
  return { shape, values: Float32Array.from({ length }, () => random.normal(deviation)) };
}
