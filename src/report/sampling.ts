// Some recorders keep a short clip at intervals, such as 30 s every 12 minutes. Such a clip shows whether a
// conversation was going on, but not when it began or ended.
import { parseSamplingSchedule } from '../operators/gate/sampling.ts';
import { getDurationMs, getExtent, groupOverlapping, IntervalSet, type Interval } from '../results/intervals.ts';
import { MAX_SEAM_MS, type Participant } from '../results/participant.ts';
import { HOUR_MS, type Day } from './calendar.ts';

const MAX_SAMPLE_MS = 5 * 60_000;
/** A schedule is recognized from this many clips of one length, with less than an hour between neighbors. */
const MIN_SERIES_LENGTH = 4;

const hasSameLength = (a: Interval, b: Interval): boolean =>
  Math.abs(getDurationMs(a) - getDurationMs(b)) <= MAX_SEAM_MS;

/**
 * Returns a participant's samples, in order: those of runs with a sampling schedule, and recordings that follow one. A
 * recording is a maximal interval with no missing audio, so consecutive files are one, and so is a gated run.
 *
 * @param isSampled - If true, every other recording is a sample too. If false, there are no samples.
 */
export function findSamples(participant: Participant, days: readonly Day[], isSampled?: boolean): Interval[] {
  if (isSampled === false) return [];
  const { analyzed, gaps, headers } = participant;
  const runs = headers.filter(({ options }) => typeof options?.sample === 'string');
  const scheduled = runs.flatMap((run) => {
    const [sampleSeconds, periodSeconds] = parseSamplingSchedule(run.options!.sample as string);
    // Another gate may close the microphone for part of a sample.
    return groupOverlapping(analyzed.clip(run), (1000 * (periodSeconds - sampleSeconds)) / 2).map(getExtent);
  });
  const recorded = IntervalSet.unionAll([analyzed, ...gaps.values()]).subtract(IntervalSet.from(runs));
  const recordings = groupOverlapping(recorded, MAX_SEAM_MS).map(getExtent);
  const detected = isSampled ? recordings : detectSamples(recordings, days);
  return groupOverlapping([...scheduled, ...detected]).map(getExtent);
}

function detectSamples(recordings: readonly Interval[], days: readonly Day[]): Interval[] {
  const clips = recordings.filter((recording) => getDurationMs(recording) <= MAX_SAMPLE_MS + MAX_SEAM_MS);
  const samples = new Set(groupOverlapping(clips, HOUR_MS).filter(isSchedule).flat());
  // After a break, too few clips may be left in a day to show the schedule by themselves.
  const clipsByDay = Map.groupBy(clips, ({ startMs }) => days.findLast((day) => day.startMs <= startMs));
  for (const dayClips of clipsByDay.values()) {
    const { known = [], others = [] } = Object.groupBy(dayClips, (clip) => (samples.has(clip) ? 'known' : 'others'));
    for (const clip of others) if (known.some((sample) => hasSameLength(sample, clip))) samples.add(clip);
  }
  return clips.filter((clip) => samples.has(clip));
}

/** Whether most of a series of clips have the same length. */
function isSchedule(clips: readonly Interval[]): boolean {
  const median = clips.toSorted((a, b) => getDurationMs(a) - getDurationMs(b))[clips.length >> 1];
  const count = clips.filter((clip) => hasSameLength(clip, median)).length;
  return count >= Math.max(MIN_SERIES_LENGTH, clips.length / 2);
}
