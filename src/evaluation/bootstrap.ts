import { quantile } from '../dsp/arrays.ts';
import { Random } from '../simulation/random.ts';

const RESAMPLE_COUNT = 1_000;

/** A statistic and its confidence interval. */
export interface Estimate {
  value: number;
  /** The bounds of the 95% interval. They are NaN if there are fewer than two units. */
  low: number;
  high: number;
}

/**
 * Computes statistics with percentile intervals, by resampling `units` with replacement. Units must be independent:
 * recordings, and not the windows of one. The generator is seeded, so the same data gives the same result.
 */
export function bootstrap<Unit, Key extends string>(
  units: readonly Unit[],
  computeStatistics: (units: readonly Unit[]) => Record<Key, number>,
): Record<Key, Estimate> {
  const random = new Random('bootstrap');
  const resampled = Array.from({ length: units.length > 1 ? RESAMPLE_COUNT : 0 }, () =>
    computeStatistics(units.map(() => random.choice(units))),
  );
  const estimates = (Object.entries(computeStatistics(units)) as [Key, number][]).map(([key, value]) => {
    const values = resampled.map((sample) => sample[key]).filter((statistic) => !Number.isNaN(statistic));
    if (values.length === 0) return [key, { value, low: NaN, high: NaN }];
    return [key, { value, low: quantile(values, 0.025), high: quantile(values, 0.975) }];
  });
  return Object.fromEntries(estimates) as Record<Key, Estimate>;
}
