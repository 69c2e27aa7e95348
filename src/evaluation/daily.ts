import { basename, dirname, resolve } from 'node:path';
import { parseTimeZone, type Clock } from '../common/clock.ts';
import { describeError } from '../common/errors.ts';
import type { Span } from '../common/events.ts';
import { sum } from '../dsp/arrays.ts';
import type { WarningListener } from '../recordings/decoding/encoding.ts';
import { planTimeline, type TimeOptions } from '../recordings/timeline.ts';
import { bootstrap, type Estimate } from './bootstrap.ts';
import type { LabelledRecording } from './labels/recording.ts';
import type { RecordingResult } from './recording-result.ts';
import { computeCorrelation, computeMean } from './scores.ts';
import { SpanSet, WHOLE_RECORDING } from './spans.ts';

/** 95% of a normal distribution lies within this many standard deviations of its mean. */
const Z_95 = 1.96;

/** One participant's local day, or one recording that has no clock time. */
export interface DailyMinutes {
  participant: string;
  /** The date as `2027-03-01`, or else the recording's name. */
  day: string;
  /** The time that was scored, of which the other two figures are parts. */
  scoredMinutes: number;
  trueMinutes: number;
  detectedMinutes: number;
}

/** Agreement between detected and true conversation minutes per day. Differences are detected minus true. */
export interface DailyAgreement {
  days: DailyMinutes[];
  /** The mean difference, in minutes. */
  bias: Estimate;
  /** In minutes. */
  meanAbsoluteError: Estimate;
  /** Pearson's r. It is NaN with fewer than three days. */
  correlation: Estimate;
  /** Bland and Altman's 95% limits of agreement, in minutes. They are NaN for one recording or one day. */
  limits: { low: number; high: number };
}

export interface ScoredRecording {
  recording: LabelledRecording;
  result: RecordingResult;
}

/**
 * Compares conversation minutes for each participant and local day. The participant is the `participant` column, or
 * else the recording's directory. Intervals resample participants, or days if there is only one participant.
 *
 * @param onWarning - Receives the reason why a recording's start time cannot be used.
 */
export async function measureDailyAgreement(
  scored: readonly ScoredRecording[],
  options: TimeOptions,
  onWarning: WarningListener,
): Promise<DailyAgreement> {
  const dayByKey = new Map<string, DailyMinutes>();
  for (const { recording, result } of scored) {
    const participant = recording.getColumnValues('participant').at(0) || basename(dirname(resolve(recording.path)));
    const ranges = new SpanSet(result.ranges);
    const [truth, detected] = [result.truth, result.detected].map((spans) => ranges.intersect(spans));
    const clock = await readClock(recording, options, onWarning);
    const days = clock
      ? listDays(clock, result.ranges.at(-1)?.end ?? 0)
      : [{ ...WHOLE_RECORDING, day: recording.file }];
    for (const { day, ...span } of days.filter((span) => ranges.measure(span) > 0)) {
      const empty = { participant, day, scoredMinutes: 0, trueMinutes: 0, detectedMinutes: 0 };
      const totals = dayByKey.getOrInsert(`${participant}\0${day}`, empty);
      totals.scoredMinutes += ranges.measure(span) / 60;
      totals.trueMinutes += truth.measure(span) / 60;
      totals.detectedMinutes += detected.measure(span) / 60;
    }
  }
  return summarizeDays([...dayByKey.values()], scored.length);
}

async function readClock(
  recording: LabelledRecording,
  options: TimeOptions,
  onWarning: WarningListener,
): Promise<Clock | undefined> {
  // A window table may have a `start` column of its own.
  const start = (!recording.isWindowed && recording.getColumnValues('start').at(0)) || undefined;
  const timezone = recording.getColumnValues('timezone').at(0) || options.timezone;
  const onError = (error: unknown): void => onWarning(`${describeError(error)}; it counts as a day of its own`);
  return (await planTimeline([{ path: recording.path, start }], { ...options, timezone }, onError)).clock;
}

/** Lists the local days from the start of a timeline to `endSeconds`, as spans on that timeline. */
function listDays(clock: Clock, endSeconds: number): (Span & { day: string })[] {
  const origin = Temporal.Instant.from(clock.iso(0)).toZonedDateTimeISO(parseTimeZone(clock.timezone));
  const days = [];
  for (let [time, start] = [origin, 0]; start < endSeconds;) {
    const day = time.toPlainDate().toString();
    time = time.add({ days: 1 }).startOfDay();
    days.push({ day, start, end: (start = (time.epochMilliseconds - origin.epochMilliseconds) / 1000) });
  }
  return days;
}

/** Computes the agreement of some days that come from `recordingCount` recordings. */
export function summarizeDays(days: DailyMinutes[], recordingCount: number): DailyAgreement {
  const getDifference = ({ detectedMinutes, trueMinutes }: DailyMinutes): number => detectedMinutes - trueMinutes;
  const byParticipant = [...Map.groupBy(days, ({ participant }) => participant).values()];
  const units = byParticipant.length > 1 ? byParticipant : recordingCount > 1 ? days.map((day) => [day]) : [days];
  const estimates = bootstrap(units, (sample) => {
    const sampled = sample.flat();
    const [truth, detected] = [sampled.map((day) => day.trueMinutes), sampled.map((day) => day.detectedMinutes)];
    return {
      bias: computeMean(sampled.map(getDifference)),
      meanAbsoluteError: computeMean(sampled.map(getDifference).map(Math.abs)),
      correlation: days.length < 3 ? NaN : computeCorrelation(truth, detected),
    };
  });
  const bias = estimates.bias.value;
  const variance = sum(days.map((day) => (getDifference(day) - bias) ** 2)) / (days.length - 1);
  const halfWidth = units.length > 1 ? Z_95 * Math.sqrt(variance) : NaN;
  return { days, ...estimates, limits: { low: bias - halfWidth, high: bias + halfWidth } };
}
