import { dirname } from 'node:path';
import { LABELS, type Label, type Span } from '../../common/events.ts';
import { readTable, type Row } from '../../io/table.ts';
import { resolveListedPath } from '../../recordings/discovery.ts';

/** A labelled window must fit in memory. */
const MAX_SECONDS = 600;

/** One row of a window table. */
export interface LabelledWindow<L = Label> extends Span {
  path: string;
  label: L;
  row: Row;
}

/**
 * Reads a table whose labels are the three classes.
 *
 * @throws InputError that names the line of an invalid or repeated window.
 */
export const readWindowTable = (path: string): Promise<LabelledWindow[]> =>
  readSpanTable(path, (row) => row.getChoice('label', LABELS));

/** Reads a table whose labels are contexts, either built-in or user-defined. It throws as `readWindowTable` does. */
export const readClipTable = (path: string): Promise<LabelledWindow<string>[]> =>
  readSpanTable(path, (row) => row.getName('label'));

/** Reads a table of `file`, `start_s`, `end_s` and `label`. Paths are relative to the table. */
async function readSpanTable<L>(tablePath: string, parseLabel: (row: Row) => L): Promise<LabelledWindow<L>[]> {
  const rows = await readTable(tablePath, ['file', 'start_s', 'end_s', 'label']);
  const lineByKey = new Map<string, number>();
  return rows.map((row) => {
    if (row.getText('file') === '') throw row.createError('file is empty');
    const path = resolveListedPath(dirname(tablePath), row.getText('file'));
    const [start, end] = [row.getSeconds('start_s'), row.getSeconds('end_s')];
    if (end <= start) throw row.createError(`end_s (${end}) must be later than start_s (${start})`);
    if (end - start > MAX_SECONDS)
      throw row.createError(`the window lasts ${end - start} s; the limit is ${MAX_SECONDS} s`);
    const key = `${start} ${end} ${path}`;
    if (lineByKey.has(key)) throw row.createError(`this row labels the same window as line ${lineByKey.get(key)}`);
    lineByKey.set(key, row.line);
    return { path, start, end, label: parseLabel(row), row };
  });
}
