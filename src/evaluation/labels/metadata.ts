// Tables that add to annotation files: a recording's wearer and other columns, and its annotated ranges.
import { basename, dirname, parse, resolve } from 'node:path';
import type { Span } from '../../common/events.ts';
import { readUem } from '../../io/rttm.ts';
import { readTable, type Row } from '../../io/table.ts';
import { getRttmName, resolveListedPath } from '../../recordings/discovery.ts';

/** Looks something up for a recording, by its name in the labels and the path of its audio. */
export type RecordingLookup<T> = (file: string, path: string) => T | undefined;

const toKey = (name: string): string => name.replace(/\s/g, '_').normalize();
const listKeys = (file: string, path: string): string[] => [file, basename(path), getRttmName(path)].map(toKey);

/**
 * Reads a table with a row for each recording. `file` is its path from the table, or its name with or without the
 * extension.
 *
 * @throws InputError if a file is listed twice.
 */
export async function readMetadata(tablePath: string): Promise<RecordingLookup<Row>> {
  const rowByName = new Map<string, Row>();
  const rowByPath = new Map<string, Row>();
  for (const row of await readTable(tablePath, ['file'])) {
    const file = row.getText('file');
    const { line } = rowByName.getOrInsert(toKey(file), row);
    if (line !== row.line) throw row.createError(`${file} is also on line ${line}`);
    rowByPath.set(resolveListedPath(dirname(tablePath), file), row);
  }
  return (file, path) => {
    const inDirectory = toKey(`${basename(parse(resolve(path)).dir)}/${basename(path)}`);
    const key = [inDirectory, ...listKeys(file, path)].find((name) => rowByName.has(name));
    return rowByPath.get(resolve(path)) ?? rowByName.get(key!);
  };
}

/** Reads the annotated ranges of each recording from a UEM file, and the names of those recordings. */
export async function readRanges(uemPath: string): Promise<{ names: string[]; find: RecordingLookup<Span[]> }> {
  const rangesByName = Map.groupBy(await readUem(uemPath), ({ file }) => file);
  return {
    names: [...rangesByName.keys()],
    find: (file, path) => rangesByName.get(listKeys(file, path).find((name) => rangesByName.has(name))!),
  };
}
