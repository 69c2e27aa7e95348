import { basename, dirname, relative, resolve, sep } from 'node:path';
import { parseInstant, parseTimeZone } from '../common/clock.ts';
import { describeError, InputError } from '../common/errors.ts';
import { readTable, type Row } from '../io/table.ts';
import type { WarningListener } from '../recordings/decoding/encoding.ts';
import { findRecordings, hasAudioExtension, isDirectory, resolveListedPath } from '../recordings/discovery.ts';
import type { Recording } from '../recordings/timeline.ts';
import { readTimes, type DateOrder } from '../recordings/start-time/spreadsheet-time.ts';

/**
 * A manifest's columns. A header that matches `alias` is read as the column. If the column is absent, one that matches
 * `similar` is refused, because ignoring it would silently change the results.
 */
const COLUMNS = {
  file: { alias: /^(file_?(name|path)|path|(audio|recording)(_?(file|path))?)$/, similar: /^$/ },
  participant: {
    alias: /^((participant|subject|subj|person|wearer)_?(id|name|code|number|no)?|pid|ppid)$/,
    similar: /^par?ti?c|part[ia]?c|subj|person|wearer|patient|child|user|(^|_)id$/,
  },
  start: {
    alias: /^((recording_?)?(start|started|begin)_?(at|time|date_?time|timestamp)?|date_?time|timestamp)$/,
    similar: /^(?!.*(end|stop|duration|birth|zone))(.*(start|begin|onset|date|time|recorded))/,
  },
  timezone: { alias: /^(tz|tz_?(name|id)|time_?zone_?(name|id)?|zone)$/, similar: /zone|(^|_)tz|utc|gmt|offset/ },
  channel: { alias: /^(ch|chan|channel_?(number|no|index))$/, similar: /^(?!channels$|.*count).*chann?el/ },
  track: { alias: /^audio_?track$/, similar: /^track_?(number|no|index)$/ },
};

/** One recording of a study. */
export interface Entry extends Recording {
  /** Its path relative to the study's directory, with forward slashes. */
  name: string;
  participant: string;
  timezone?: string;
}

export interface EntryOptions {
  /** The time zone of manifest rows that name none. The default is the system's zone. */
  timezone?: string;
  dateOrder?: DateOrder;
  /** Receives the error of a directory that is unreadable or has no audio. */
  onError: (error: InputError) => void;
  /** Receives the counts of skipped files, and the names of unused manifest columns. */
  onWarning?: WarningListener;
}

/**
 * Lists the recordings of a study.
 *
 * @param input - A directory with a subdirectory for each participant, one recording, or a manifest.
 * @throws InputError that names the line or column of a mistake in a manifest.
 */
export async function findEntries(input: string, options: EntryOptions): Promise<Entry[]> {
  const path = resolve(input);
  if (await isDirectory(path)) {
    return (await findRecordings(path, options.onError, options.onWarning)).map((file) => createEntry(path, file));
  }
  return hasAudioExtension(input) ? [createEntry(dirname(path), path)] : readManifest(input, options);
}

/** Each top-level directory is a participant, unless a manifest names one. */
function createEntry(root: string, path: string): Entry {
  const segments = relative(root, path).split(sep);
  const participant = segments.length === 1 || segments[0] === '..' ? basename(dirname(path)) : segments[0];
  return { path, name: segments.join('/'), participant };
}

async function readManifest(manifestPath: string, options: EntryOptions): Promise<Entry[]> {
  const root = resolve(dirname(manifestPath));
  const aliases = Object.fromEntries(Object.entries(COLUMNS).map(([column, { alias }]) => [column, alias]));
  const rows = await readTable(manifestPath, ['file'], { aliases });
  checkColumns(manifestPath, rows.at(0)?.columns ?? [], options.onWarning);
  const [starts] = readTimes(rows, ['start'], { order: options.dateOrder, orderFlag: '--date-order' });
  const lineByKey = new Map<string, number>();
  const entries: Entry[] = [];
  for (const [index, row] of rows.entries()) {
    const details = parseDetails(row, starts[index], options);
    const path = resolveListedPath(root, row.getText('file'));
    if (details.start && (await isDirectory(path))) {
      throw row.createError('a start applies to one file, but this row names a directory');
    }
    for (const file of await findRecordings(path, options.onError, options.onWarning)) {
      const key = `${details.track} ${details.channel} ${file}`;
      if (lineByKey.has(key)) throw row.createError(`${relative(root, file)} is also on line ${lineByKey.get(key)}`);
      lineByKey.set(key, row.line);
      const entry = createEntry(root, file);
      entries.push({ ...entry, ...details, participant: row.getText('participant').normalize() || entry.participant });
    }
  }
  return entries;
}

function checkColumns(manifestPath: string, columns: readonly string[], onWarning?: WarningListener): void {
  const unused = columns.filter((column) => !Object.hasOwn(COLUMNS, column));
  for (const [column, { similar }] of Object.entries(COLUMNS)) {
    const suspect = columns.includes(column) ? undefined : unused.find((name) => similar.test(name));
    if (suspect === undefined) continue;
    throw new InputError(
      manifestPath,
      `the column ${suspect} is not recognized; rename it to ${column} if that is what it holds, or else remove it`,
    );
  }
  if (unused.length > 0) {
    onWarning?.(`${manifestPath}: ignoring ${unused.join(', ')}; the columns are ${Object.keys(COLUMNS).join(', ')}`);
  }
}

function parseDetails(
  row: Row,
  start: string | undefined,
  options: EntryOptions,
): Pick<Entry, 'start' | 'channel' | 'track' | 'timezone'> {
  if (row.getText('file') === '') throw row.createError('file is empty');
  if (row.hasColumn('participant') && row.getText('participant') === '') throw row.createError('participant is empty');
  const timezone = row.getText('timezone') || undefined;
  try {
    parseTimeZone(timezone);
    if (start) parseInstant(start, timezone ?? options.timezone);
  } catch (error) {
    throw row.createError(describeError(error));
  }
  return { start, channel: parseOrdinal(row, 'channel'), track: parseOrdinal(row, 'track'), timezone };
}

function parseOrdinal(row: Row, column: string): number | undefined {
  const text = row.getText(column);
  const value = Number(text.replace(',', '.'));
  if (text === '') return undefined;
  if (Number.isInteger(value) && value >= 1) return value;
  throw row.createError(`${column} is "${text}"; expected an integer from 1 up`);
}
