/// <reference lib="esnext.temporal" preserve="true" />

/// <reference lib="esnext.temporal" preserve="true" />

/** UTC offsets change only on a quarter of an hour, so an offset is looked up once in each. */
const QUARTER_HOUR_MS = 15 * 60_000;

const UTC_OFFSET_NAME = /^utc([+-])(\d\d?)(?::?(\d\d))?$/i;
const TRAILING_OFFSET = /T[\d:.,]+(Z|[+-][\d:]+)$/i;

/**
 * Resolves a time zone name to its Temporal identifier.
 *
 * @param name - An IANA name, `UTC`, or an offset such as `UTC+1` or `+01:00`. The default is the system's zone.
 * @returns An identifier such as `Europe/Oslo`, `UTC` or `+01:00`.
 * @throws RangeError if `name` is not a time zone.
 */
export function parseTimeZone(name = 'system'): string {
  const text = name.trim();
  // An empty TZ variable means UTC, but ICU reports it as unknown.
  if (/^(system|local)$/i.test(text)) return Temporal.Now.timeZoneId().replace('Etc/Unknown', 'UTC');
  const [, sign, hours, minutes = '00'] = UTC_OFFSET_NAME.exec(text) ?? [];
  try {
    const { timeZoneId } = new Temporal.ZonedDateTime(0n, sign ? `${sign}${hours.padStart(2, '0')}:${minutes}` : text);
    return ['+00:00', 'GMT'].includes(timeZoneId) ? 'UTC' : timeZoneId;
  } catch (cause) {
    throw new RangeError(`"${name}" is not a time zone, such as Europe/Oslo`, { cause });
  }
}

/** Formats a Temporal time zone identifier as events and tables show it: `+01:00` is `UTC+1`, and a name is itself. */
export function formatTimeZone(timeZoneId: string): string {
  return timeZoneId.replace(/^([+-])0?(\d+)(?::00)?/, 'UTC$1$2');
}

/**
 * Parses an ISO 8601 date and time. A space may replace the `T`, and `24:00` is the end of its day.
 *
 * @param timeZone - The zone of a time that has no offset. The default is the system's zone.
 * @returns The instant, in its own offset if it has one and otherwise in `timeZone`.
 * @throws RangeError if `iso` is malformed, or is a local time that a daylight saving transition skips or repeats.
 */
export function parseInstant(iso: string, timeZone?: string): Temporal.ZonedDateTime {
  const [, dateTime, annotatedZone] = /^(.*?)(?:\[(.*)\])?$/s.exec(iso.trim().replace(' ', 'T'))!;
  const offset = TRAILING_OFFSET.exec(dateTime)?.[1];
  const local = parsePlainDateTime(offset ? dateTime.slice(0, -offset.length) : dateTime);
  if (!local) throw new RangeError(`"${iso}" is not a date and time, such as 2027-03-01T09:30:00`);

  const timeZoneId = parseTimeZone(offset?.replace(/z/i, 'UTC') ?? annotatedZone ?? timeZone);
  const earlier = local.toZonedDateTime(timeZoneId, { disambiguation: 'earlier' });
  if (!earlier.toPlainDateTime().equals(local)) {
    throw new RangeError(`${iso} does not exist in ${timeZoneId}, where the clocks go forward then`);
  }
  if (!earlier.equals(local.toZonedDateTime(timeZoneId, { disambiguation: 'later' }))) {
    throw new RangeError(`${iso} happens twice in ${timeZoneId}; add its offset, such as ${earlier.offset}`);
  }
  return earlier;
}

function parsePlainDateTime(text: string): Temporal.PlainDateTime | undefined {
  if (!/^\d{4}[\d-]+T[\d:.,]+$/i.test(text)) return undefined;
  const startOfDay = text.replace(/T24[0:.]*$/i, 'T00');
  try {
    const dateTime = Temporal.PlainDateTime.from(startOfDay);
    return startOfDay === text ? dateTime : dateTime.add({ days: 1 });
  } catch {
    return undefined;
  }
}

/** Maps seconds on a timeline to clock times in one time zone. */
export class Clock {
  private readonly getStartMs: () => number;
  private readonly timeZoneId: string;
  private cachedOffset = { quarterHourIndex: NaN, ms: 0, suffix: '' };

  private constructor(getStartMs: () => number, timeZoneId: string) {
    this.getStartMs = getStartMs;
    this.timeZoneId = timeZoneId;
  }

  /**
   * Creates a clock for a timeline whose start is unknown until it has begun, or moves.
   *
   * @param getStartMs - Returns the Unix time of second 0, in ms. It is called for every conversion.
   * @param timeZone - The default is the system's zone.
   * @throws RangeError if `timeZone` is not a time zone.
   */
  static following(getStartMs: () => number, timeZone?: string): Clock {
    return new Clock(getStartMs, parseTimeZone(timeZone));
  }

  /**
   * Creates a clock for a timeline that starts at a known time.
   *
   * @param iso - The ISO 8601 time of second 0. Without an offset it is read in `timeZone`.
   * @param timeZone - The default is the offset of `iso`, or else the system's zone.
   * @throws RangeError if either is malformed, or `iso` is skipped or repeated by a daylight saving transition.
   */
  static startingAt(iso: string, timeZone?: string): Clock {
    const { epochMilliseconds, timeZoneId } = parseInstant(iso, timeZone);
    return new Clock(() => epochMilliseconds, parseTimeZone(timeZone ?? timeZoneId));
  }

  /** The name of the time zone, such as `Europe/Oslo` or `UTC+1`. */
  get timezone(): string {
    return formatTimeZone(this.timeZoneId);
  }

  /** Formats a time, in seconds on the timeline, as ISO 8601 with milliseconds and its offset. */
  iso(seconds: number): string {
    return this.toLocalDate(seconds).toISOString().slice(0, -1) + this.cachedOffset.suffix;
  }

  /** Returns the local minute of the day, from 0 to 1439, of a time in seconds on the timeline. */
  minuteOfDay(seconds: number): number {
    const local = this.toLocalDate(seconds);
    return 60 * local.getUTCHours() + local.getUTCMinutes();
  }

  /** Returns a `Date` whose UTC fields hold the local time. */
  private toLocalDate(seconds: number): Date {
    const ms = Math.round(this.getStartMs() + 1000 * seconds);
    const quarterHourIndex = Math.floor(ms / QUARTER_HOUR_MS);
    if (quarterHourIndex !== this.cachedOffset.quarterHourIndex) {
      const zoned = Temporal.Instant.fromEpochMilliseconds(ms).toZonedDateTimeISO(this.timeZoneId);
      this.cachedOffset = { quarterHourIndex, ms: zoned.offsetNanoseconds / 1e6, suffix: zoned.offset };
    }
    return new Date(ms + this.cachedOffset.ms);
  }
}
