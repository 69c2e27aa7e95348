import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { InputError } from '../common/errors.ts';

/** Tables and annotation files are parsed in memory, where they take some twenty times their size. */
export const MAX_TABLE_BYTES = 2 ** 25;

/**
 * Reads a whole text file, pipe or device: UTF-8, or UTF-16 with a byte order mark. Line endings become `\n`, and
 * invalid bytes become U+FFFD.
 *
 * @throws InputError if it cannot be read, or is longer than `maxBytes`. At most one byte more is read.
 */
export async function readTextFile(path: string, maxBytes = MAX_TABLE_BYTES): Promise<string> {
  const bytes = await buffer(createReadStream(path, { end: maxBytes })).catch((error: unknown) =>
    Promise.reject(new InputError(path, error)),
  );
  if (bytes.length > maxBytes) {
    const limit = maxBytes >= 2 ** 20 ? `${maxBytes / 2 ** 20} MiB` : `${maxBytes / 2 ** 10} KiB`;
    throw new InputError(path, `larger than the limit of ${limit}`);
  }
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  return new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, '\n');
}

/**
 * Checks that text from `readTextFile` was decoded without loss.
 *
 * @throws InputError that names the first line with invalid bytes.
 */
export function assertValidText(path: string, text: string): void {
  const index = text.search(/[\ufffd\0]/);
  if (index < 0) return;
  throw new InputError(path, `line ${text.slice(0, index).split('\n').length}: not UTF-8; save the file as UTF-8`);
}
