import * as fs from 'node:fs';
import { Socket } from 'node:net';
import type { Writable } from 'node:stream';
import { PRIVATE_FILE_MODE } from '../io/atomic-file.ts';

const SQLITE_HEADER = 'SQLite format 3\0';
const SIDE_FILE_SUFFIX = /-(wal|shm|journal)$/i;

/** Matches the file names that stand for an SQLite database. */
export const DATABASE_NAME = /\.(db|sqlite3?)$/i;

/** Returns up to `length` bytes of a regular file, or an empty string for any other path. */
function readText(path: string, position: number, length: number): string {
  if (!fs.statSync(path, { throwIfNoEntry: false })?.isFile()) return '';
  const descriptor = fs.openSync(path, 'r');
  try {
    const buffer = Buffer.alloc(length);
    return buffer.toString('utf8', 0, fs.readSync(descriptor, buffer, 0, length, position));
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Whether a path is an SQLite database or one of its side files, by its name or by its content. */
export function isDatabasePath(path: string): boolean {
  return [path, path.replace(SIDE_FILE_SUFFIX, '')].some(
    (name) => DATABASE_NAME.test(name) || readText(name, 0, SQLITE_HEADER.length) === SQLITE_HEADER,
  );
}

/**
 * Restricts a regular file that every user can read to its owner. A mode that excludes other users was chosen by
 * someone, and is kept, as is a file of another owner.
 */
export function restrictToOwner(path: string): void {
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return;
  const isReadableByOthers = (stats.mode & fs.constants.S_IROTH) !== 0;
  if (isReadableByOthers && stats.uid === process.getuid?.()) fs.chmodSync(path, PRIVATE_FILE_MODE);
}

/**
 * Opens a file for events, readable by its owner only.
 *
 * @param mode - `replace` truncates the file. `append` continues a JSON Lines file. `create` needs an empty file or none.
 * @throws Error if the file is a database, or has content that `mode` would damage.
 */
export function openEventFile(path: string, mode: 'replace' | 'append' | 'create'): Writable {
  if (isDatabasePath(path)) throw new Error('the file is a database; expected a text file');
  const head = mode === 'replace' ? '' : readText(path, 0, 64).trim();
  if (mode === 'create' && head !== '')
    throw new Error('the file is not empty, and only JSON Lines can be appended to; choose another name');
  if (head !== '' && !head.startsWith('{'))
    throw new Error('the file is not JSON Lines, so events cannot be appended to it; choose another name');

  // With read access, opening a named pipe does not wait for its reader.
  const fd = fs.openSync(path, mode === 'replace' ? 'w' : 'a+', PRIVATE_FILE_MODE);
  restrictToOwner(path);
  const stats = fs.fstatSync(fd);
  // A file stream would block a thread on a full pipe, and the process could not exit.
  if (stats.isFIFO() && process.platform !== 'win32') return new Socket({ fd, readable: false });
  // A crash can leave half a line, which must not corrupt the next one.
  if (stats.isFile() && stats.size > 0 && readText(path, stats.size - 1, 1) !== '\n') fs.writeSync(fd, '\n');
  return fs.createWriteStream(path, { fd });
}
