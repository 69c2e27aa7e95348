import { quantile } from '../dsp/arrays.ts';

/** A percentile is reported only if this many samples lie above it. */
const MIN_TAIL_SAMPLES = 5;
export const BINS_PER_DECADE = 10;
/** Shorter durations are counted in the histogram's bin for this one. */
const MIN_BINNED_MS = 0.001;

export const PERCENTILES = ['p50', 'p95', 'p99'] as const;

/** A percentile is `null` with too few samples: p50 needs 10, p95 needs 100, and p99 needs 500. */
export type Percentiles = Record<(typeof PERCENTILES)[number], number | null>;

/** The bins that are not empty, in order. The bounds are spaced logarithmically, by `BINS_PER_DECADE`. */
export type Histogram = { fromMs: number; count: number }[];

export function computePercentiles(values: readonly number[]): Percentiles {
  const computePercentile = (percent: number): number | null =>
    values.length * (100 - percent) >= 100 * MIN_TAIL_SAMPLES ? quantile(values, percent / 100) : null;
  return { p50: computePercentile(50), p95: computePercentile(95), p99: computePercentile(99) };
}

export function computeHistogram(durationsMs: readonly number[]): Histogram {
  const bins = Map.groupBy(durationsMs, (ms) => Math.floor(BINS_PER_DECADE * Math.log10(Math.max(ms, MIN_BINNED_MS))));
  return [...bins]
    .sort(([first], [second]) => first - second)
    .map(([index, { length }]) => ({
      fromMs: Number((10 ** (index / BINS_PER_DECADE)).toPrecision(4)),
      count: length,
    }));
}
