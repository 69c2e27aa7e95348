import { readRange, type RegularFile } from '../decoding/file.ts';

/** MP4 counts seconds from the start of 1904 (ISO/IEC 14496-12). */
const EPOCH_MS = Date.UTC(1904, 0, 1);
const MAX_BOX_COUNT = 64;
const MAX_METADATA_BYTES = 2 ** 16;
const ANDROID_KEY = 'com.android.version';

/** The movie header of an MP4, M4A, MOV or 3GP file. */
export interface MovieHeader {
  /** When recording started, as ISO 8601 in UTC. */
  start: string;
  /** Whether Android wrote the file. Its creation time is when recording stopped, and `start` allows for that. */
  isAndroid: boolean;
}

/** Reads the start time from the `mvhd` box. It returns undefined if there is none. */
export async function readMovieHeader({ path, size }: RegularFile): Promise<MovieHeader | undefined> {
  let header: Buffer | undefined;
  let isAndroid = false;
  for await (const movie of listBoxes(path, 0, size)) {
    if (movie.type !== 'moov') continue;
    for await (const { type, start, end } of listBoxes(path, movie.start, movie.end)) {
      if (!['mvhd', 'meta', 'udta'].includes(type)) continue;
      const body = await readRange(path, start, Math.min(MAX_METADATA_BYTES, end - start));
      if (type === 'mvhd') header = body;
      else isAndroid ||= body.includes(ANDROID_KEY);
    }
    break;
  }
  if (!header || header.length < 32) return undefined;
  // Version 1 has 64-bit times, of which 40 bits are enough for a date.
  const [creationSeconds, timescale, duration] =
    header[0] === 1
      ? [header.readUIntBE(7, 5), header.readUInt32BE(20), header.readUIntBE(26, 6)]
      : [header.readUInt32BE(4), header.readUInt32BE(12), header.readUInt32BE(16)];
  const startSeconds = creationSeconds - (isAndroid ? Math.round(duration / timescale) : 0);
  return { start: new Date(EPOCH_MS + 1000 * startSeconds).toJSON() ?? '', isAndroid };
}

/** Lists the boxes between two byte offsets, each with the offsets of its body. */
async function* listBoxes(
  path: string,
  startOffset: number,
  endOffset: number,
): AsyncGenerator<{ type: string; start: number; end: number }> {
  for (let [offset, count] = [startOffset, 0]; offset < endOffset && count < MAX_BOX_COUNT; count++) {
    const header = await readRange(path, offset, 16);
    if (header.length < 16) return;
    const shortSize = header.readUInt32BE(0);
    const [headerBytes, size] = shortSize === 1 ? [16, header.readUIntBE(10, 6)] : [8, shortSize || endOffset - offset];
    if (size < headerBytes) return;
    yield { type: header.toString('latin1', 4, 8), start: offset + headerBytes, end: offset + size };
    offset += size;
  }
}
