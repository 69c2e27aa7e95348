import { Clock, parseInstant } from '../common/clock.ts';
import { describeError, InputError } from '../common/errors.ts';
import { compareNaturally } from './discovery.ts';
import type { JoinedRecording } from './join.ts';
import { adoptOffset, hasOffset, type DeclaredTime } from './start-time/declared-time.ts';
import { parseNameTime } from './start-time/file-name.ts';
import { readTagTimes } from './start-time/tags.ts';

const YEAR_MS = 365 * 86_400_000;
/** Dates that only a clock that restarted from its epoch shows: Unix, FAT, and that of most real-time clock chips. */
const EPOCH_DATE = /^(1969-12-31|1970|1980-01|2000-01)/;
/** Other clocks restart at the beginning of some year. */
const NEW_YEAR_DATE = /^\d{4}-01-0[12]/;
/** No study has a longer gap in one timeline. */
const MAX_GAP_MS = 10 * YEAR_MS;

/** A file to place on a timeline. */
export interface Recording extends Pick<JoinedRecording, 'path' | 'channel' | 'track'> {
  /** ISO 8601. It overrides the name and the tags. */
  start?: string;
}

export interface TimeOptions {
  /** The participant's time zone. The default is the offset of `start`, or else the system's zone. */
  timezone?: string;
  /** The zone of the recorder's clock, for names and tags that have no offset. The default is `timezone`. */
  recorderZone?: string;
  /** How file names give the start. See `compilePattern`. */
  namePattern?: string;
}

/** Recordings in replay order, and their clock if that is known. */
export interface Timeline {
  parts: JoinedRecording[];
  clock?: Clock;
}

type TimedRecording = Recording & DeclaredTime & { startMs: number };

/**
 * Orders recordings by clock time or, if none has one, by name. Modification times are not used, since copying a file
 * changes them.
 *
 * @param onError - Receives the error of each recording whose time is missing, ambiguous or implausible, which is
 * then left out.
 */
export async function planTimeline(
  recordings: readonly Recording[],
  options: TimeOptions,
  onError: (error: InputError) => void,
): Promise<Timeline> {
  const timed: TimedRecording[] = [];
  const untimed: Recording[] = [];
  for (const recording of recordings.toSorted((a, b) => compareNaturally(a.path, b.path))) {
    try {
      const time = await readStartTime(recording, options);
      if (time) timed.push({ ...recording, ...time, startMs: resolveStartMs(recording, time, options) });
      else untimed.push(recording);
    } catch (error) {
      onError(new InputError(recording.path, error));
    }
  }
  if (timed.length === 0) return { parts: untimed };

  const [{ path: examplePath, start: exampleStart }] = timed;
  for (const { path } of untimed) {
    onError(new InputError(path, `no clock time, so it cannot be joined with ${examplePath}, which has one`));
  }
  const plausible = removeResetClocks(
    timed.sort((a, b) => a.startMs - b.startMs),
    onError,
  );
  const originMs = plausible[0].startMs;
  return {
    parts: plausible.map(({ path, channel, track, startMs, precisionSeconds }) => ({
      ...{ path, channel, track, precisionSeconds },
      startSeconds: (startMs - originMs) / 1000,
    })),
    clock: Clock.following(() => originMs, options.timezone ?? (exampleStart && parseInstant(exampleStart).timeZoneId)),
  };
}

async function readStartTime({ path, start }: Recording, options: TimeOptions): Promise<DeclaredTime | undefined> {
  if (start !== undefined) return { iso: start, precisionSeconds: /T\d\d:\d\d($|[Z+-])/.test(start) ? 60 : 1 };
  const { namePattern, recorderZone } = options;
  const nameTime = parseNameTime(path, namePattern);
  if (!nameTime && namePattern) throw new Error(`the name does not match the pattern ${namePattern}`);
  if (nameTime && EPOCH_DATE.test(nameTime.iso)) throw new Error(describeResetClock(nameTime));
  if (nameTime && (hasOffset(nameTime) || recorderZone !== undefined)) return nameTime;
  const tagTimes = await readTagTimes(path);
  const time = nameTime ?? tagTimes.at(0);
  return time && recorderZone === undefined ? adoptOffset(time, tagTimes) : time;
}

function resolveStartMs({ start }: Recording, { iso }: DeclaredTime, options: TimeOptions): number {
  const { timezone, recorderZone = timezone } = options;
  if (start !== undefined) return parseInstant(iso, timezone).epochMilliseconds;
  try {
    return parseInstant(iso, recorderZone).epochMilliseconds;
  } catch (cause) {
    throw new RangeError(`${describeError(cause)} (give --recorder-zone, or a start in a manifest)`, { cause });
  }
}

/** Removes runs of recordings that lie years from the rest, on a date that a reset clock would show. */
function removeResetClocks(sorted: TimedRecording[], onError: (error: InputError) => void): TimedRecording[] {
  const runs: TimedRecording[][] = [];
  for (const [index, recording] of sorted.entries()) {
    if (index === 0 || recording.startMs - sorted[index - 1].startMs > YEAR_MS) runs.push([]);
    runs.at(-1)!.push(recording);
  }
  if (runs.length === 1) return sorted;
  // A clock that is wrong shows the past, unless it has wrapped to a date that is still to come.
  const reference = runs.findLast(([first]) => first.startMs < Date.now() + MAX_GAP_MS) ?? runs[0];
  return runs.flatMap((run) => {
    const [first] = run;
    const isFar = Math.abs(reference[0].startMs - first.startMs) > MAX_GAP_MS;
    const isReset = run !== reference && (isFar || NEW_YEAR_DATE.test(first.iso));
    return run.filter((recording) => {
      if (!isReset || recording.start !== undefined) return true;
      onError(new InputError(recording.path, describeResetClock(recording)));
      return false;
    });
  });
}

function describeResetClock({ iso }: DeclaredTime): string {
  return `the start time is ${iso}, so the recorder's clock was probably reset; rename the file, or give its start`;
}
