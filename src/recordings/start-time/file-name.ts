import { parse, sep } from 'node:path';
import { convertHour, createDeclaredTime, type DeclaredTime, type TimeFields } from './declared-time.ts';

const PATTERN_FIELDS: Record<string, string> = {
  yyyy: '(?<year>(?:19|20)\\d\\d)',
  yy: '(?<shortYear>\\d\\d)',
  MM: '(?<month>0[1-9]|1[0-2])',
  dd: '(?<day>0[1-9]|[12]\\d|3[01])',
  HH: '(?<hour>[01]\\d|2[0-3])',
  mm: '(?<minute>[0-5]\\d)',
  ss: '(?<second>[0-5]\\d)',
  SSS: '(?<fraction>\\d{3})',
  Z: '(?<zone>Z|[+-]\\d\\d:?\\d\\d)',
  unix: '(?<unix>\\d{10})(?<fraction>\\d{3})?',
  '*': '[^/]*?',
};

const { yyyy, MM, dd, HH, mm, ss } = PATTERN_FIELDS;
/** A one-digit field needs a separator on each side. */
const DATE = `${yyyy}(?:[-_.]?${MM}[-_.]?${dd}|[-_.](?<month>\\d\\d?)[-_.](?<day>\\d\\d?)(?!\\d))`;
const HOUR = `(?:${HH}|(?<!\\d)(?<hour>\\d)(?=[-.:h]))`;
const FRACTION = '(?<fraction>\\d{3}|(?<=_)\\d{3,6}(?=Z|[+]))';
/** Only forms that start with the year, since the order of day and month in the others is ambiguous. */
const DEFAULT_PATTERN = new RegExp(
  `(?<!\\d)${DATE}(?:[-_T\\s,]{0,3}|[\\s_]at[\\s_])${HOUR}[-_.:h]?${mm}` +
    `(?:[-_.:m]?${ss}(?:(?:_(?=\\d+[Z+]))?${FRACTION})?)?(?!\\d)`,
);

const MERIDIEM = '(?<meridiem>[ap])\\.?m(?![a-z\\d])\\.?';
const OFFSET = '(?:0\\d|1[0-4]):?(?:00|30|45)';
/** What may directly follow the digits of a time. A bare minus is checked separately, since it may be a hyphen. */
const SUFFIX = new RegExp(
  `^(?:[.,](?<fraction>\\d+))?(?:[sm](?![a-z]))?(?:[-_.\\s]?${MERIDIEM})?` +
    `(?:[-_.\\s]?[([]?(?<zone>(?:UTC|GMT)(?:[+-](?:${OFFSET}|1[0-4]|0?\\d(?::[34][05])?)(?!\\d))?)(?![a-z])` +
    `|[_\\s]?(?<zone>\\+(?:${OFFSET}|0\\d|1[0-4])|-\\d\\d:\\d\\d)(?![-_.:]?[34][05](?!\\d)|\\d)|(?<zone>Z)(?![a-z]))?`,
  'i',
);
const NEGATIVE_OFFSET = new RegExp(`^[_\\s]?(?<zone>-${OFFSET})(?!\\d)`);
/** Abbreviations are not unique (CST, IST), so none is interpreted. */
const ZONE_NAME =
  /(?<![a-z])(?:UTC|GMT|[ECMPH][SD]T|AK[SD]T|A[ECW][SD]T|NZ[SD]T|[CE]ES?T|[BIJK]ST|SAST|MSK|HKT|SGT|BRT)(?![a-z])/i;
const STRAY_MERIDIEM = new RegExp(`(?<![a-z])${MERIDIEM}`, 'gi');

/**
 * Compiles a pattern such as `yyMMdd_HHmm` to a regular expression for paths.
 *
 * @throws RangeError if the pattern repeats a field, or lacks the year, month, day or hour.
 */
export function compilePattern(pattern: string): RegExp {
  const tokens = pattern.match(/'[^']*'|yyyy|yy|MM|dd|HH|mm|ss|SSS|unix|./gsu) ?? [];
  const fields = tokens.filter((token) => token !== '*' && Object.hasOwn(PATTERN_FIELDS, token));
  const isComplete =
    fields.includes('unix') ||
    (/yy/.test(fields.join()) && ['MM', 'dd', 'HH'].every((field) => fields.includes(field)));
  if (!isComplete || new Set(fields).size < fields.length) {
    throw new RangeError(`the pattern "${pattern}" needs yyyy or yy, MM, dd and HH once each, or unix; mm is minutes`);
  }
  const compileToken = (token: string): string =>
    Object.hasOwn(PATTERN_FIELDS, token) ? PATTERN_FIELDS[token] : RegExp.escape(token.replace(/^'(.*)'$/s, '$1'));
  return new RegExp(`(?<!\\d)${tokens.map(compileToken).join('')}(?!\\d)`);
}

/**
 * Parses the start time in a file name, with any fraction, AM or PM, and UTC offset that follows it.
 *
 * @param pattern - See `compilePattern`. One with a slash is matched against the whole path, and one that ends in `*`
 * ignores the rest of the name. The default is any date and time with the year first.
 * @returns undefined if the name has no time.
 * @throws RangeError if other text in the name could change the time.
 */
export function parseNameTime(path: string, pattern?: string): DeclaredTime | undefined {
  const { base, name } = parse(path);
  const text = pattern?.includes('/') ? path.replaceAll(sep, '/') : name;
  const match = (pattern === undefined ? DEFAULT_PATTERN : compilePattern(pattern)).exec(text);
  if (!match) return undefined;
  const { shortYear, year = `20${shortYear}`, unix, ...groups } = match.groups as Partial<Record<string, string>>;
  if (unix) return { iso: new Date(Number(unix + (groups.fraction ?? '000'))).toISOString(), precisionSeconds: 1 };
  const fields = { ...groups, year } as TimeFields;
  if (pattern?.endsWith('*')) return createDeclaredTime(fields);

  const suffixLength = parseSuffix(text.slice(match.index + match[0].length), fields, /\dT\d/.test(match[0]));
  const before = text.slice(text === name ? 0 : -base.length, match.index);
  const after = text.slice(match.index + match[0].length + suffixLength);
  const time = createDeclaredTime(fields);
  const leftover = findLeftover(before, after, fields) ?? findEarlierTime(after, time);
  if (leftover === undefined) return time;
  throw new RangeError(
    `"${leftover}" in the name may change its time of ${time.iso}; give a --name-pattern that has Z for an offset, ` +
      'or that ends in * to ignore the rest',
  );
}

/** Adds what follows the digits of a time to `fields`, and returns the length of that text. */
function parseSuffix(text: string, fields: TimeFields, isIsoForm: boolean): number {
  const match = SUFFIX.exec(text)!;
  const { fraction, meridiem, zone } = match.groups as Partial<Record<string, string>>;
  // After 0930, -1030 is more probably the end time, even in ISO 8601 form.
  const negative = isIsoForm && fields.second && !zone ? NEGATIVE_OFFSET.exec(text.slice(match[0].length)) : null;
  fields.fraction ??= fields.second && fraction;
  fields.meridiem = meridiem;
  fields.zone ??= zone ?? negative?.groups!.zone;
  return match[0].length + (negative?.[0].length ?? 0);
}

/** Returns any text before or after a time that could be its zone, or could move it by twelve hours. */
function findLeftover(before: string, after: string, { hour, meridiem, zone }: TimeFields): string | undefined {
  const rest = `${before} ${after}`;
  const zoneText = /^[_\s]?\+\d[-\d_.:]*/.exec(after) ?? NEGATIVE_OFFSET.exec(after) ?? ZONE_NAME.exec(rest);
  if (!zone && zoneText) return zoneText[0];
  // As in UTC+5-30, or UTC_-8.
  const offsetText = /^[-.:][34][05](?!\d)|^[_\s]?\+\d+|^[_\s]-\d+/.exec(after);
  if (zone && zone !== 'Z' && offsetText) return offsetText[0];
  if (meridiem || Number(hour) > 12 || Number(hour) === 0) return undefined;
  return rest.matchAll(STRAY_MERIDIEM).find(([text]) => convertHour(Number(hour), text) !== Number(hour))?.[0];
}

/** A second time in a name is the end if it is later. If it is earlier, either could be the start. */
function findEarlierTime(after: string, { iso }: DeclaredTime): string | undefined {
  const match = DEFAULT_PATTERN.exec(after);
  if (!match) return undefined;
  const fields = { ...match.groups } as unknown as TimeFields;
  parseSuffix(after.slice(match.index + match[0].length), fields, false);
  return createDeclaredTime(fields).iso.slice(0, 19) < iso.slice(0, 19) ? match[0] : undefined;
}
