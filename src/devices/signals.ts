import type { Signals } from '../streams/messages.ts';
import { readTable, type Row } from '../io/table.ts';

/** A device's signals from a point in time. */
export interface TimedSignals {
  /** From the start of the recording. */
  seconds: number;
  signals: Signals;
}

/**
 * Reads a recording's signals from a table of `time_s` and any of `worn`, `wifi` and `activity`. A row applies until
 * the next one.
 *
 * @param requiredColumns - The signals that the table must have.
 * @returns The rows in order of time.
 * @throws InputError that names the line of an invalid cell.
 */
export async function readSignals(
  path: string,
  requiredColumns: readonly (keyof Signals)[] = [],
): Promise<TimedSignals[]> {
  const rows = await readTable(path, ['time_s', ...requiredColumns]);
  const timed = rows.map((row) => ({
    seconds: row.getSeconds('time_s'),
    signals: {
      worn: parseWorn(row),
      wifi: row.getText('wifi') || null,
      activity: row.getText('activity') || undefined,
    },
  }));
  return timed.sort((a, b) => a.seconds - b.seconds);
}

const TRUE_VALUES = ['yes', 'true', '1'];

function parseWorn(row: Row): boolean | undefined {
  return row.getText('worn') === ''
    ? undefined
    : TRUE_VALUES.includes(row.getChoice('worn', [...TRUE_VALUES, 'no', 'false', '0']));
}
