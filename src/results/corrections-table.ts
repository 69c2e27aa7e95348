import { existsSync, rmSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { formatTimeZone, parseInstant, parseTimeZone } from '../common/clock.ts';
import { describeError } from '../common/errors.ts';
import { round } from '../dsp/arrays.ts';
import { writeFileAtomically } from '../io/atomic-file.ts';
import { formatCsv, unescapeFormula } from '../io/csv.ts';
import { readTable, type Row } from '../io/table.ts';
import { readTimes } from '../recordings/start-time/spreadsheet-time.ts';
import { findBatchDirectory } from './batch-directory.ts';
import { CORRECTION_ACTIONS, findEditError, type Correction } from './corrections.ts';

export const CORRECTIONS_FILE = 'corrections.csv';

/** The columns by which a table is recognized as corrections. */
export const REQUIRED_CORRECTION_COLUMNS = ['participant', 'action', 'start', 'end'];

const TIME_COLUMNS = ['start', 'end', 'split_at', 'original_start', 'original_end'];
const COLUMNS = ['participant', 'action', ...TIME_COLUMNS, 'timezone', 'file', 'offset_seconds', 'file_start'];

/**
 * Returns where the corrections of `resultsPath` are stored. Any part of a batch's results shares the table at their
 * root. Otherwise it is in `resultsPath` if that is a directory, or else beside it.
 */
export function getCorrectionsPath(resultsPath: string): string {
  const isDirectory = statSync(resultsPath, { throwIfNoEntry: false })?.isDirectory();
  const directory = isDirectory ? resultsPath : dirname(resultsPath);
  return join(directory, relative(directory, findBatchDirectory(directory) ?? directory), CORRECTIONS_FILE);
}

/**
 * Reads a corrections table, in the order of its rows. A file that does not exist has no corrections.
 *
 * @throws {@link InputError} that names the line and column of the first invalid cell.
 */
export async function readCorrections(path: string): Promise<Correction[]> {
  if (!existsSync(path)) return [];
  const rows = await readTable(path, REQUIRED_CORRECTION_COLUMNS, { allowsEmpty: true });
  const columns = [...TIME_COLUMNS, 'file_start'];
  const times = readTimes(rows, columns);
  return rows.map((row, i) => parseCorrection(row, (column) => times[columns.indexOf(column)][i], dirname(path)));
}

/** @param getIso - Returns a time column's cell as ISO 8601, or undefined if it is empty. */
function parseCorrection(row: Row, getIso: (column: string) => string | undefined, directory: string): Correction {
  const zone = row.getText('timezone') || undefined;
  function getTime(column: string): Temporal.ZonedDateTime {
    const iso = getIso(column);
    if (iso === undefined) throw row.createError(`${column} is empty; expected a date and time`);
    if (!zone && !/:.*[Z+-]/.test(iso))
      throw row.createError(`${column} "${row.getText(column)}" needs a UTC offset or a timezone`);
    try {
      return parseInstant(iso, parseTimeZone(zone ?? 'UTC'));
    } catch (error) {
      throw row.createError(`${column}: ${describeError(error)}`);
    }
  }
  const getMs = (column: string): number => getTime(column).epochMilliseconds;
  const participant = unescapeFormula(row.getText('participant'));
  if (participant === '') throw row.createError('participant is empty; expected a name');
  const file = row.getText('file');

  const correction: Correction = {
    participant,
    action: row.getChoice('action', CORRECTION_ACTIONS),
    startMs: getMs('start'),
    endMs: getMs('end'),
    timezone: zone ?? formatTimeZone(getTime('start').timeZoneId),
  };
  if (row.getText('split_at')) correction.splitMs = getMs('split_at');
  if (row.getText('original_start') || row.getText('original_end'))
    correction.original = { startMs: getMs('original_start'), endMs: getMs('original_end') };
  if (file) {
    // With `file_start`, an edit of `start` is not mistaken for a change of the recording's clock time.
    const offsetSeconds = row.getText('file_start')
      ? (correction.startMs - getMs('file_start')) / 1000
      : row.getSeconds('offset_seconds');
    correction.position = { file: resolve(directory, file), offsetSeconds };
  }
  const otherColumns = row.columns.filter((column) => !COLUMNS.includes(column) && row.getText(column));
  if (otherColumns.length > 0)
    correction.otherCells = Object.fromEntries(otherColumns.map((column) => [column, row.getText(column)]));
  const problem = findEditError(correction);
  if (problem) throw row.createError(problem);
  return correction;
}

/** Replaces the table at `path` atomically, with mode 0600. With no corrections, the file is deleted. */
export function writeCorrections(path: string, corrections: readonly Correction[]): void {
  if (corrections.length === 0) return rmSync(path, { force: true });
  const rows = corrections.map((correction) => formatCorrection(correction, dirname(path)));
  const columns = [...new Set([...COLUMNS, ...corrections.flatMap(({ otherCells = {} }) => Object.keys(otherCells))])];
  const cells = rows.map((row) => columns.map((column) => row[column]));
  writeFileAtomically(path, formatCsv([columns, ...cells]));
}

function formatCorrection(correction: Correction, directory: string): Record<string, string | number | undefined> {
  const { participant, action, startMs, endMs, splitMs, original, timezone, position } = correction;
  const formatTime = (ms?: number): string | undefined =>
    ms === undefined
      ? undefined
      : Temporal.Instant.fromEpochMilliseconds(ms).toString({
          timeZone: parseTimeZone(timezone),
          fractionalSecondDigits: 3,
        });
  return {
    ...correction.otherCells,
    participant,
    action,
    start: formatTime(startMs),
    end: formatTime(endMs),
    split_at: formatTime(splitMs),
    original_start: formatTime(original?.startMs),
    original_end: formatTime(original?.endMs),
    timezone,
    // The prefix keeps a name such as `=a.wav` a valid path that no spreadsheet evaluates.
    file:
      position &&
      relative(directory, position.file)
        .replaceAll(sep, '/')
        .replace(/^(?![\w.])/, './'),
    // With three decimals, a spreadsheet that uses a decimal comma would take the point for a thousands separator.
    offset_seconds: position && round(position.offsetSeconds, 2),
    file_start: formatTime(position && startMs - Math.round(1000 * position.offsetSeconds)),
  };
}
