import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { InputError } from '../common/errors.ts';
import { quantile, sum } from '../dsp/arrays.ts';

/** With fewer, the ranges of two sets of runs of the same code are disjoint by chance more than 5% of the time. */
export const MIN_RUN_COUNT = 4;
/** A smaller increase in a percentile is within the noise of the timer and the caches. */
const MIN_INCREASE_MS = 0.02;
const MEDIAN_SUFFIX = ', p50 ms';
const TOTAL_SUFFIX = ', ms an hour';
/** Above this ratio of two results' preemption, their elapsed times are not comparable. */
const MAX_PREEMPTION_RATIO = 1.2;

/** The part of a saved result that a comparison reads. Release 0.2.0 saved no histograms and no `denoised`. */
const savedResultSchema = z.object({
  machine: z.unknown().optional(),
  audio: z.looseObject({}),
  samples: z.record(z.string(), z.array(z.number()).min(1)),
  denoised: z.record(z.string(), z.number()).optional(),
  latency: z
    .object({
      replay: z.array(
        z.object({
          stage: z.string(),
          workHistogram: z.array(z.object({ fromMs: z.number().positive(), count: z.number() })).default([]),
        }),
      ),
    })
    .default({ replay: [] }),
});

export type SavedResult = z.infer<typeof savedResultSchema>;
type Metrics = Pick<SavedResult, 'samples' | 'denoised'>;
export type RunRange = Record<'median' | 'low' | 'high', number>;

/** The comparison of one metric, as `--compare --format json` prints it. Lower is better in every metric. */
export interface Change {
  /** The name of the metric. */
  measure: string;
  before: RunRange;
  after: RunRange;
  /** The relative change of the median: 0.1 is 10% higher. */
  change: number;
  /** It is `better` or `worse` only if the two ranges are disjoint. */
  verdict: 'better' | 'worse' | 'within noise' | 'too few runs';
  /** Whether the metric regressed by more than the tolerance. It is present only if one was given. */
  regression?: boolean;
}

/**
 * Reads a result of `talkspan bench --format json`.
 *
 * @throws InputError if the file cannot be read, or is not such a result.
 */
export async function readBenchResult(path: string): Promise<SavedResult> {
  try {
    const { data } = savedResultSchema.safeParse(JSON.parse((await readFile(path, 'utf8')).trim()));
    if (!data) throw new Error('the file holds no samples; expected a result of "talkspan bench --format json"');
    return data;
  } catch (error) {
    throw new InputError(path, error);
  }
}

/**
 * Compares the metrics that both results have.
 *
 * @param tolerance - The relative increase that is not a regression: 0.1 is 10%.
 */
export function compareBenchResults(baseline: Metrics, candidate: Metrics, tolerance?: number): Change[] {
  return Object.keys(baseline.samples)
    .filter((metric) => Object.hasOwn(candidate.samples, metric))
    .map((metric) => {
      const samples = [baseline.samples[metric], candidate.samples[metric]];
      const [before, after] = samples.map(computeRange);
      const hasEnoughRuns = samples.every(({ length }) => length >= MIN_RUN_COUNT);
      return {
        measure: metric,
        before,
        after,
        change: after.median / before.median - 1,
        verdict: hasEnoughRuns ? classifyChange(before, after) : 'too few runs',
        ...(tolerance !== undefined && {
          regression: hasEnoughRuns && isRegression(metric, baseline, candidate, tolerance),
        }),
      };
    });
}

function computeRange(values: number[]): RunRange {
  return { median: quantile(values, 0.5), low: Math.min(...values), high: Math.max(...values) };
}

function classifyChange(before: RunRange, after: RunRange): Change['verdict'] {
  if (after.high < before.low) return 'better';
  return after.low > before.high ? 'worse' : 'within noise';
}

/** Whether other processes preempted the candidate's runs so much more that its totals and tails cannot be checked. */
export function isMorePreempted(baseline: Metrics, candidate: Metrics): boolean {
  const [before, after] = [baseline, candidate].map(estimatePreemption);
  return before !== undefined && after !== undefined && after > MAX_PREEMPTION_RATIO * before;
}

/** Returns the ratio of the stages' work in their best runs to their denoised work, which is 1 on an idle machine. */
function estimatePreemption({ samples, denoised = {} }: Metrics): number | undefined {
  const totals = Object.keys(denoised).filter((metric) => metric.endsWith(TOTAL_SUFFIX) && metric in samples);
  if (totals.length === 0) return undefined;
  return sum(totals.map((metric) => Math.min(...samples[metric]))) / sum(totals.map((metric) => denoised[metric]));
}

/** Returns the median ratio of the stages' p50 times, which a change in one stage hardly moves. */
function estimateMachineSlowdown({ denoised: before = {} }: Metrics, { denoised: after = {} }: Metrics): number {
  const ratios = Object.keys(before)
    .filter((metric) => metric.endsWith(MEDIAN_SUFFIX) && Object.hasOwn(after, metric))
    .map((metric) => after[metric] / before[metric]);
  return ratios.length > 0 ? quantile(ratios, 0.5) : 1;
}

function isRegression(metric: string, baseline: Metrics, candidate: Metrics, tolerance: number): boolean {
  const slowdown = metric === 'peak MB' ? 1 : estimateMachineSlowdown(baseline, candidate);
  const minIncrease = /, p\d+ ms$/.test(metric) ? MIN_INCREASE_MS : 0;
  const exceedsLimit = (expected: number, actual: number): boolean =>
    actual > expected * (1 + tolerance) && actual - expected > minIncrease;
  const [before, after] = [baseline.denoised?.[metric], candidate.denoised?.[metric]];
  if (before !== undefined && after !== undefined) {
    if (!exceedsLimit(before * slowdown, after)) return false;
    if (metric.endsWith(MEDIAN_SUFFIX)) return true;
  }
  const isElapsedTime = !/CPU|MB/.test(metric);
  if (isElapsedTime && isMorePreempted(baseline, candidate)) return false;
  // Preemption dominates totals and tails on a loaded machine, so the best run must exceed the baseline's worst.
  const worstBefore = Math.max(...baseline.samples[metric]);
  return exceedsLimit(worstBefore * Math.max(1, slowdown), Math.min(...candidate.samples[metric]));
}
