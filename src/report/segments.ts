import { parseInstant, parseTimeZone } from '../common/clock.ts';
import { describeError } from '../common/errors.ts';
import { readTimes, type DateOrder } from '../recordings/start-time/spreadsheet-time.ts';
import { readTable, type Row } from '../io/table.ts';
import { getTimeZoneAt } from '../results/participant.ts';
import type { Activity } from './activity.ts';
import { formatInstant } from './calendar.ts';
import type { ColumnDefinition } from './columns.ts';
import type { FeatureRow, FeatureTable } from './feature-table.ts';
import { measurePeriod } from './features.ts';

/** Where the segments come from. */
export interface SegmentOptions {
  /** A table with `participant`, and either `start` and `end`, or `time`. */
  path: string;
  /** With `time`: how many seconds before it each segment starts. The default is 0. */
  beforeSeconds?: number;
  /** With `time`: how many seconds after it each segment ends. The default is 0. */
  afterSeconds?: number;
  dateOrder?: DateOrder;
}

const BOUND_COLUMNS: ColumnDefinition[] = [
  { name: 'segment_start', unit: 'ISO 8601', description: 'Start of the segment, with the UTC offset.' },
  { name: 'segment_end', unit: 'ISO 8601', description: 'End of the segment, with the UTC offset.' },
];

interface Segment {
  row: Row;
  /** The columns that give its start and end, each with its time as ISO 8601 that may have no offset. */
  bounds: { column: string; iso: string }[];
  result?: FeatureRow;
}

/** A user's table of intervals, such as the hour before each survey prompt, and their features. */
export class Segments {
  private readonly options: SegmentOptions;
  private readonly segments: readonly Segment[];

  private constructor(options: SegmentOptions, segments: readonly Segment[]) {
    this.options = options;
    this.segments = segments;
  }

  /** @throws {@link InputError} that names the line of the first mistake. */
  static async read(options: SegmentOptions): Promise<Segments> {
    const { path, beforeSeconds, afterSeconds, dateOrder } = options;
    const rows = await readTable(path, ['participant']);
    const hasOffsets = beforeSeconds !== undefined || afterSeconds !== undefined;
    const columns =
      !hasOffsets && ['start', 'end'].every((name) => rows[0].hasColumn(name)) ? ['start', 'end'] : ['time', 'time'];
    if (!rows[0].hasColumn(columns[0])) {
      const expected = hasOffsets
        ? 'a column named time, for --before and --after'
        : 'the columns start and end, or time';
      throw new Error(`${path}: expected ${expected}`);
    }
    if (columns[0] === 'time' && !beforeSeconds && !afterSeconds)
      throw new Error(`${path}: a segment around each time needs a length; give --before, --after or both`);

    const times = readTimes(rows, columns, { order: dateOrder, orderFlag: '--date-order' });
    const segments = rows.map((row, index) => {
      const empty = ['participant', ...columns].find((column) => row.getText(column) === '');
      if (empty) throw row.createError(`${empty} is empty`);
      return { row, bounds: columns.map((column, i) => ({ column, iso: times[i][index]! })) };
    });
    return new Segments(options, segments);
  }

  /** Groups the segments by the participant of `names` that each means. Other names are as the table has them. */
  groupByParticipant(names: readonly string[]): Map<string, Segment[]> {
    // A spreadsheet drops the zeros of 007, and a formula's apostrophe comes from the report's own tables.
    const normalizeName = (name: string): string =>
      name
        .normalize()
        .toLowerCase()
        .replace(/^'|^0+(?=\d+$)/, '');
    const byNormalized = Map.groupBy(names, normalizeName);
    return Map.groupBy(this.segments, ({ row }) => {
      const name = row.getText('participant');
      const matches = byNormalized.get(normalizeName(name));
      return matches?.length === 1 ? matches[0] : name;
    });
  }

  /**
   * Computes the features of some segments of one participant.
   *
   * @param defaultZone - For a participant with no data. The default is the system's zone.
   * @throws {@link InputError} that names the line of a time that does not exist, is ambiguous or is out of order.
   */
  measure(segments: readonly Segment[], activity: Activity, defaultZone?: string): void {
    const { beforeSeconds = 0, afterSeconds = 0 } = this.options;
    for (const segment of segments) {
      const { row, bounds } = segment;
      const [start, end] = bounds.map(({ column, iso }) => {
        try {
          const timeZoneId = findTimeZone(row, iso, activity, defaultZone);
          return { timeZoneId, ms: parseInstant(iso, timeZoneId).epochMilliseconds };
        } catch (error) {
          throw row.createError(`${column}: ${describeError(error)}`);
        }
      });
      const interval = {
        startMs: Math.round(start.ms - 1000 * beforeSeconds),
        endMs: Math.round(end.ms + 1000 * afterSeconds),
      };
      if (interval.endMs <= interval.startMs)
        throw row.createError(`end "${row.getText('end')}" is not later than start "${row.getText('start')}"`);
      const boundCells = [
        formatInstant(interval.startMs, start.timeZoneId),
        formatInstant(interval.endMs, end.timeZoneId),
      ];
      segment.result = {
        keys: [...row.headings.map((heading) => row.getText(heading)), ...boundCells],
        measurements: measurePeriod(activity, { ...interval, parts: [interval] }, start.timeZoneId),
      };
    }
  }

  /** Returns the user's rows and columns, in their order, once all have been measured. */
  toTable(): FeatureTable {
    const description = 'Copied from the table of segments.';
    const userColumns = this.segments[0].row.headings.map((name) => ({ name, unit: 'text', description }));
    return {
      keyColumns: [...userColumns, ...this.renameDuplicates(BOUND_COLUMNS)],
      rows: this.segments.map(({ result }) => result!),
    };
  }

  /** Adds the prefix `talkspan_` to each of the report's columns whose name the user's table has too. */
  renameDuplicates<Definition extends ColumnDefinition>(columns: readonly Definition[]): Definition[] {
    const { row } = this.segments[0];
    const getFreeName = (name: string): string => (row.hasColumn(name) ? getFreeName(`talkspan_${name}`) : name);
    return columns.map((column) => ({ ...column, name: getFreeName(column.name) }));
  }
}

/** The row's own zone, or else the one that the participant was in at that time. */
function findTimeZone(row: Row, iso: string, { participant }: Activity, defaultZone?: string): string {
  const rowZone = row.getText('timezone') || row.getText('time_zone');
  if (rowZone || participant.zones.length === 0) return parseTimeZone(rowZone || defaultZone);
  const approximateMs = parseInstant(iso, 'UTC').epochMilliseconds;
  const { zones } = participant;
  if (zones.length === 1) return zones[0].timeZoneId;
  // A local time belongs to a zone if, read in that zone, it falls in that zone's period.
  const isConsistent = ({ timeZoneId }: (typeof zones)[number]): boolean => {
    const { offsetNanoseconds } = Temporal.Instant.fromEpochMilliseconds(approximateMs).toZonedDateTimeISO(timeZoneId);
    const ms = /Z$|[+-][\d:]+$/.test(iso.slice(10)) ? approximateMs : approximateMs - offsetNanoseconds / 1e6;
    return getTimeZoneAt(participant, ms) === timeZoneId;
  };
  return zones.findLast(isConsistent)?.timeZoneId ?? getTimeZoneAt(participant, approximateMs);
}
