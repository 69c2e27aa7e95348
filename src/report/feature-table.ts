import { formatTimeZone } from '../common/clock.ts';
import { formatCsv, type Cell } from '../io/csv.ts';
import type { Activity } from './activity.ts';
import { formatTimeOfDay, listHours } from './calendar.ts';
import type { Column, ColumnDefinition } from './columns.ts';
import { measurePeriod, type Measurements } from './features.ts';

/** A row of a table of features. */
export interface FeatureRow {
  /** The cells that precede the features. */
  keys: Cell[];
  measurements: Measurements;
}

/** A table whose rows are periods. Its feature columns are known only when every participant has been read. */
export interface FeatureTable {
  keyColumns: ColumnDefinition[];
  rows: FeatureRow[];
}

export const PARTICIPANT_COLUMN = { name: 'participant', unit: 'text', description: 'Name of the participant.' };

export const DAILY_KEY_COLUMNS: ColumnDefinition[] = [
  PARTICIPANT_COLUMN,
  { name: 'date', unit: 'yyyy-mm-dd', description: 'Local date.' },
  { name: 'timezone', unit: 'text', description: 'Time zone of the date and of local times.' },
];

export const HOURLY_KEY_COLUMNS: ColumnDefinition[] = [
  ...DAILY_KEY_COLUMNS,
  { name: 'hour', unit: '0 to 23', description: 'Local hour. One is repeated or skipped when the clocks change.' },
  { name: 'start_utc', unit: 'ISO 8601', description: 'Start of the hour in UTC.' },
];

/** A day's row of `daily.csv`, and its rows of `hourly.csv`. */
export interface DayRows {
  daily: FeatureRow;
  hourly: (FeatureRow & { hour: number })[];
}

/** Returns the rows of each of a participant's days. */
export function measureDays(activity: Activity): DayRows[] {
  return activity.days.map((day) => {
    const { date, timeZoneId } = day;
    const keys = [activity.participant.name, date, formatTimeZone(timeZoneId)];
    const hourly = listHours(day).map((period) => {
      const hour = Number(formatTimeOfDay(period.startMs, timeZoneId).slice(0, 2));
      const startUtc = new Date(period.startMs).toISOString().replace('.000', '');
      return { hour, keys: [...keys, hour, startUtc], measurements: measurePeriod(activity, period, timeZoneId) };
    });
    return { daily: { keys, measurements: measurePeriod(activity, day, timeZoneId) }, hourly };
  });
}

/** Returns the one row of a participant who has no data, and so no date. */
export function createEmptyRow(activity: Activity, keyColumns: readonly ColumnDefinition[]): FeatureRow {
  const measurements = measurePeriod(activity, { startMs: NaN, endMs: NaN, parts: [] }, 'UTC');
  return { keys: keyColumns.map((_, index) => (index === 0 ? activity.participant.name : undefined)), measurements };
}

/** Formats a table as CSV, in chunks. */
export function* formatFeatureTable(
  { keyColumns, rows }: FeatureTable,
  features: readonly Column<Measurements>[],
): Generator<string> {
  const CHUNK_ROWS = 500;
  yield formatCsv([[...keyColumns, ...features].map(({ name }) => name)]);
  for (let index = 0; index < rows.length; index += CHUNK_ROWS) {
    const chunk = rows.slice(index, index + CHUNK_ROWS);
    yield formatCsv(
      chunk.map(({ keys, measurements }) => [...keys, ...features.map(({ getCell }) => getCell(measurements))]),
    );
  }
}
