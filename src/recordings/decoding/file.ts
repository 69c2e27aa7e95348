import { open } from 'node:fs/promises';
import { WINDOW_SAMPLES } from '../../dsp/grid.ts';

/** One window of 16 kHz 16-bit mono, which the pipeline then analyzes in one batch and without a copy. */
const READ_BYTES = 2 * WINDOW_SAMPLES;

/** A file that can be read at any offset, unlike a pipe or a device. */
export interface RegularFile {
  path: string;
  size: number;
}

/**
 * Reads a file from a byte offset. Two buffers alternate to avoid garbage collection, so a chunk is valid only until
 * the second one after it is requested.
 *
 * @param signal - Closes the file, even if the consumer never requests another chunk.
 */
export async function* readChunks(path: string, startOffset: number, signal: AbortSignal): AsyncGenerator<Buffer> {
  const file = await open(path);
  const closeFile = (): void => void file.close().catch(() => {});
  const buffers = [0, 1].map(() => Buffer.allocUnsafeSlow(READ_BYTES));
  signal.addEventListener('abort', closeFile);
  try {
    for (let position = startOffset, index = 0; ; index = 1 - index) {
      signal.throwIfAborted();
      const { bytesRead } = await file.read(buffers[index], 0, READ_BYTES, position);
      if (bytesRead === 0) return;
      position += bytesRead;
      yield buffers[index].subarray(0, bytesRead);
    }
  } finally {
    signal.removeEventListener('abort', closeFile);
    closeFile();
  }
}

/** Reads up to `length` bytes of a file at a byte offset. */
export async function readRange(path: string, offset: number, length: number): Promise<Buffer> {
  await using file = await open(path);
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, offset);
  return buffer.subarray(0, bytesRead);
}
