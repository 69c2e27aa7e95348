import type { Row } from '../../io/table.ts';
import { createDeclaredTime, type TimeFields } from './declared-time.ts';

/** Whether a date such as 01/02/2027 starts with the day or the month. */
export type DateOrder = 'dmy' | 'mdy';

type DateFields = Pick<TimeFields, 'year' | 'month' | 'day'>;

const DATE_AND_TIME = new RegExp(
  '^(?<date>.*?)(?:[T\\s,]+|\\s+at\\s+)(?<hour>\\d\\d?)[:.](?<minute>[0-5]\\d)' +
    '(?:[:.](?<second>[0-5]\\d)(?:[.,](?<fraction>\\d+))?)?\\s*(?:(?<meridiem>[ap])\\.?m\\.?)?' +
    '\\s*(?<zone>Z|UTC|GMT|(?:UTC|GMT)[+-]\\d(?::\\d\\d)?|(?:UTC|GMT)?[+-]\\d\\d(?::?\\d\\d)?)?$',
  'i',
);
const YEAR_LAST = /^(\d\d?)[/-](\d\d?)[/-](\d{4}|\d\d)$/;
const UNAMBIGUOUS_DATES = [
  /^(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)$/,
  /^(?<day>\d\d?)\.(?<month>\d\d?)\.(?<year>\d{4}|\d\d)$/,
  /^(?<day>\d\d?)[- ](?<month>[a-z]{3,})[- ](?<year>\d{4}|\d\d)$/i,
  /^(?<month>[a-z]{3,}) (?<day>\d\d?),? (?<year>\d{4}|\d\d)$/i,
];
const MONTH_NAMES = 'january february march april may june july august september october november december'.split(' ');
/** A two-digit year above this is in the 1900s. */
const MAX_SHORT_YEAR = 60;
const SERIAL_NUMBER = /^[3-7]\d{4}[.,]\d+$/;
/** Day 0 of a spreadsheet's serial numbers. */
const SERIAL_EPOCH = '1899-12-30';

export interface TimeColumnOptions {
  /** How to read 01/02/2027. By default a day above 12 in any of the columns determines it. */
  order?: DateOrder;
  /** The command's option that sets `order`, if it has one. The error for an ambiguous date suggests it. */
  orderFlag?: string;
}

/**
 * Converts columns of dates and times, as spreadsheets show them, to ISO 8601.
 *
 * @returns For each column, one value for each row, which is undefined for an empty cell.
 * @throws InputError that names the line, if a cell is not a date and time or its order is ambiguous.
 */
export function readTimes(
  rows: readonly Row[],
  columns: readonly string[],
  { order, orderFlag }: TimeColumnOptions = {},
): (string | undefined)[][] {
  const matches = columns.map((column) => rows.map((row) => DATE_AND_TIME.exec(row.getText(column))?.groups));
  const exceeds12 = (group: number): boolean =>
    matches.flat().some((match) => Number(YEAR_LAST.exec(match?.date ?? '')?.[group]) > 12);
  const knownOrder = order ?? (exceeds12(1) ? 'dmy' : exceeds12(2) ? 'mdy' : undefined);

  function readCell(row: Row, column: string, { date = '', ...time }: Record<string, string> = {}): string | undefined {
    const text = row.getText(column);
    if (text === '') return undefined;
    if (SERIAL_NUMBER.test(text)) {
      const seconds = Math.round(86_400 * Number(text.replace(',', '.')));
      return Temporal.PlainDateTime.from(SERIAL_EPOCH).add({ seconds }).toString();
    }
    const [, first, second] = YEAR_LAST.exec(date) ?? [];
    if (first && !knownOrder && Number(first) !== Number(second)) {
      const remedy = orderFlag ? `write 2027-03-01, or give ${orderFlag}` : 'write 2027-03-01';
      throw row.createError(`${column} "${text}" may start with the day or the month; ${remedy}`);
    }
    const dateFields = parseDate(date, knownOrder);
    const iso = dateFields && formatDateTime({ ...time, ...dateFields } as TimeFields);
    if (!iso) throw row.createError(`${column} is "${text}"; expected a date and time, such as 2027-03-01 09:30:00`);
    return iso;
  }
  return columns.map((column, i) => rows.map((row, rowIndex) => readCell(row, column, matches[i][rowIndex])));
}

function parseDate(text: string, order?: DateOrder): DateFields | undefined {
  const [, first, second, lastYear] = YEAR_LAST.exec(text) ?? [];
  const fields = first
    ? { year: lastYear, month: order === 'mdy' ? first : second, day: order === 'mdy' ? second : first }
    : UNAMBIGUOUS_DATES.find((pattern) => pattern.test(text))?.exec(text)?.groups;
  if (!fields) return undefined;
  const { year, month, day } = fields;
  return {
    year: year.padStart(4, Number(year) > MAX_SHORT_YEAR ? '19' : '20'),
    month: /\d/.test(month) ? month : String(1 + MONTH_NAMES.findIndex((name) => name.startsWith(month.toLowerCase()))),
    day,
  };
}

/** Returns undefined for a date or an hour that does not exist. Seconds are omitted if the cell has none. */
function formatDateTime(fields: TimeFields): string | undefined {
  try {
    const { iso } = createDeclaredTime(fields);
    if (Temporal.PlainDateTime.from(iso.slice(0, 19)).year <= 1900) return undefined;
    return fields.second ? iso : iso.slice(0, 16) + iso.slice(19);
  } catch {
    return undefined;
  }
}
