import { createHash } from 'node:crypto';
import { xoroshiro128plusFromState } from 'pure-rand/generator/xoroshiro128plus';
import type { RandomGenerator } from 'pure-rand/types/RandomGenerator';

export type Range = readonly [low: number, high: number];

/** Random draws that depend only on a key, such as a seed and a scene's number. */
export class Random {
  private readonly generator: RandomGenerator;

  constructor(...key: (string | number)[]) {
    const digest = createHash('sha256').update(key.join('/')).digest();
    this.generator = xoroshiro128plusFromState([0, 4, 8, 12].map((at) => digest.readInt32LE(at)));
  }

  uniform(low = 0, high = 1): number {
    return low + (high - low) * (((this.generator.next() >>> 0) + 0.5) / 2 ** 32);
  }

  logUniform(low: number, high: number): number {
    return low * (high / low) ** this.uniform();
  }

  normal(deviation = 1): number {
    return deviation * Math.sqrt(-2 * Math.log(this.uniform())) * Math.cos(2 * Math.PI * this.uniform());
  }

  logNormal(median: number, spread: number): number {
    return median * Math.exp(this.normal(spread));
  }

  /** From `low` to `high`, both included. */
  integer(low: number, high: number): number {
    return Math.floor(this.uniform(low, high + 1));
  }

  bernoulli(probability: number): boolean {
    return this.uniform() < probability;
  }

  choice<T>(items: readonly T[]): T {
    return items[this.integer(0, items.length - 1)];
  }

  weightedChoice<T>(items: readonly T[], getWeight: (item: T) => number): T {
    let remaining = this.uniform() * items.reduce((total, item) => total + getWeight(item), 0);
    return items.find((item) => (remaining -= getWeight(item)) <= 0) ?? items[items.length - 1];
  }
}
