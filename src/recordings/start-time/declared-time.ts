/** A start time as a file name, a tag or a table gives it. */
export interface DeclaredTime {
  /** ISO 8601, with a UTC offset only if the source gave one. */
  iso: string;
  /** The resolution of the source: 1, or 60 if it has no seconds. */
  precisionSeconds: number;
}

/** The fields of a time, as the digits that were written. */
export interface TimeFields {
  year: string;
  month: string;
  day: string;
  hour: string;
  minute?: string;
  second?: string;
  /** The digits after the decimal separator. */
  fraction?: string;
  /** Starts with `a` or `p`, in either case. */
  meridiem?: string;
  /** `Z`, or an offset such as `+01:00`, `-0800` or `+1`. `UTC` or `GMT` may stand for `Z` or precede an offset. */
  zone?: string;
}

const ISO_OFFSET = /(?<=T.*)(Z|[+-][\d:]+)$/;
/** Two sources give the same time if they differ by less than this, plus their resolution. */
const TOLERANCE_SECONDS = 2;

const padDigits = (digits: string | number): string => String(digits).padStart(2, '0');

/**
 * Formats the fields of a time as ISO 8601. It does not check that the date exists.
 *
 * @throws RangeError if the hour contradicts `meridiem`, as in 13:00 AM.
 */
export function createDeclaredTime(fields: TimeFields): DeclaredTime {
  const { year, month, day, hour, minute, second, fraction, meridiem, zone } = fields;
  const date = `${year}-${padDigits(month)}-${padDigits(day)}`;
  const time = `${padDigits(convertHour(Number(hour), meridiem))}:${minute ?? '00'}:${second ?? '00'}`;
  const decimals = Number(fraction) > 0 ? `.${fraction!.slice(0, 9)}` : '';
  return {
    iso: `${date}T${time}${decimals}${zone ? formatOffset(zone) : ''}`,
    precisionSeconds: minute && !second ? 60 : 1,
  };
}

/**
 * Converts an hour with AM or PM to the 24-hour clock. Without `meridiem` it returns the hour unchanged.
 *
 * @throws RangeError if the hour contradicts `meridiem`, as in 13:00 AM.
 */
export function convertHour(hour: number, meridiem?: string): number {
  if (!meridiem) return hour;
  const isPm = /^p/i.test(meridiem);
  if (hour > 23 || (isPm ? hour === 0 : hour > 12)) throw new RangeError(`hour ${hour} is not ${isPm ? 'PM' : 'AM'}`);
  return (hour % 12) + (isPm ? 12 : 0);
}

function formatOffset(zone: string): string {
  const [, sign, hours, minutes = '00'] = /([+-])(\d\d?)(?::?(\d\d))?$/.exec(zone) ?? [];
  return sign ? `${sign}${padDigits(hours)}:${minutes}` : 'Z';
}

/** Whether a time has a UTC offset. */
export const hasOffset = ({ iso }: DeclaredTime): boolean => ISO_OFFSET.test(iso);

/** If `time` has no UTC offset, returns it with that of another source that shows the same local time. */
export function adoptOffset(time: DeclaredTime, others: readonly DeclaredTime[]): DeclaredTime {
  if (hasOffset(time)) return time;
  const getLocalSeconds = ({ iso }: DeclaredTime): number => Date.parse(`${iso.replace(ISO_OFFSET, '')}Z`) / 1000;
  const match = others.find(
    (other) =>
      hasOffset(other) &&
      Math.abs(getLocalSeconds(other) - getLocalSeconds(time)) <
        TOLERANCE_SECONDS + Math.max(other.precisionSeconds, time.precisionSeconds),
  );
  return match ? { ...time, iso: time.iso + ISO_OFFSET.exec(match.iso)![0] } : time;
}
