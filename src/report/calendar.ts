import { Clock } from '../common/clock.ts';
import { compareIntervals, getOverlapMs, IntervalSet, type Interval } from '../results/intervals.ts';
import type { Participant } from '../results/participant.ts';

export const HOUR_MS = 3_600_000;
/** Days with no data are listed between two that have some, unless those are further apart than this. */
const MAX_EMPTY_MS = 90 * 24 * HOUR_MS;

/** An interval for which features are computed. */
export interface Period extends Interval {
  /** The parts of it whose data counts. They are all of it, except on a day on which the participant changed zone. */
  parts: Interval[];
}

/** A participant's local day, which has 23 or 25 hours at a daylight saving transition. */
export interface Day extends Period {
  /** Such as `2027-03-01`. */
  date: string;
  timeZoneId: string;
}

const clocks = new Map<string, Clock>();

/** Formats an instant as ISO 8601 in a zone, with milliseconds and the offset. */
export function formatInstant(ms: number, timeZoneId: string): string {
  return clocks.getOrInsertComputed(timeZoneId, () => Clock.following(() => 0, timeZoneId)).iso(ms / 1000);
}

/** Formats an instant as `09:30:00`. */
export const formatTimeOfDay = (ms: number, timeZoneId: string): string =>
  formatInstant(ms, timeZoneId).slice(-18, -10);

/** Returns the hours of a day. The last is shorter where a transition moves the clock by less than an hour. */
export function listHours(day: Day): Period[] {
  return Array.from({ length: Math.ceil((day.endMs - day.startMs) / HOUR_MS) }, (_, index) => {
    const startMs = day.startMs + index * HOUR_MS;
    const hour = { startMs, endMs: Math.min(day.endMs, startMs + HOUR_MS) };
    return { ...hour, parts: [...IntervalSet.from(day.parts).clip(hour)] };
  });
}

/** Returns a participant's days in order. A date on which their UTC offset changed by travel comes once for each zone. */
export function listDays({ analyzed, gaps, zones }: Participant): Day[] {
  const gapTime = [...gaps.values()].flatMap((set) =>
    [...set].filter(({ startMs, endMs }) => endMs - startMs <= MAX_EMPTY_MS),
  );
  const recorded = analyzed.union(IntervalSet.from(gapTime));
  const daysByBounds = new Map<string, Day>();
  for (const [index, { startMs, timeZoneId }] of zones.entries()) {
    const zonePeriod = { startMs, endMs: zones.at(index + 1)?.startMs ?? Infinity };
    let listedUntilMs = -Infinity;
    for (const interval of recorded.clip(zonePeriod)) {
      while (listedUntilMs < interval.endMs) {
        const newDay = createDay(Math.max(listedUntilMs, interval.startMs), timeZoneId);
        const day = daysByBounds.getOrInsert(`${newDay.date} ${newDay.startMs} ${newDay.endMs}`, newDay);
        day.parts.push({ startMs: Math.max(day.startMs, startMs), endMs: Math.min(day.endMs, zonePeriod.endMs) });
        listedUntilMs = day.endMs;
      }
    }
  }
  return insertEmptyDays([...daysByBounds.values()].sort(compareIntervals));
}

function createDay(ms: number, timeZoneId: string): Day {
  const time = Temporal.Instant.fromEpochMilliseconds(ms).toZonedDateTimeISO(timeZoneId);
  const date = time.toPlainDate();
  const [startMs, endMs] = [date, date.add({ days: 1 })].map(
    (day) => day.toZonedDateTime(timeZoneId).epochMilliseconds,
  );
  return { date: date.toString(), timeZoneId, startMs, endMs, parts: [] };
}

function insertEmptyDays(days: readonly Day[]): Day[] {
  return days.flatMap((day, index) => {
    const next = days.at(index + 1);
    const result = [day];
    if (!next || -getOverlapMs(day, next) > MAX_EMPTY_MS) return result;
    for (let empty = createDay(day.endMs, day.timeZoneId); empty.date < next.date;) {
      result.push(empty);
      empty = createDay(empty.endMs, day.timeZoneId);
    }
    return result;
  });
}
