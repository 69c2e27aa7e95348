import { readChunks } from './file.ts';

const FRAME_SECONDS = 0.02;
/** The bytes of a frame, with its header, by frame type (RFC 4867). Other types have only the header. */
const FRAME_BYTES_BY_MAGIC = new Map([
  ['#!AMR\n', [13, 14, 16, 18, 20, 21, 27, 32, 6]],
  ['#!AMR-WB\n', [18, 24, 33, 37, 41, 47, 51, 59, 61, 6]],
]);

/**
 * Counts the frames of an AMR file, whose header has no duration. ffmpeg outputs nothing for the silence frames at its
 * end.
 *
 * @param head - The first bytes of the file, as Latin-1.
 * @returns The duration in seconds, or undefined for any other format.
 */
export async function readAmrDuration(path: string, head: string, signal: AbortSignal): Promise<number | undefined> {
  const [magic, frameBytes] = FRAME_BYTES_BY_MAGIC.entries().find(([key]) => head.startsWith(key)) ?? [];
  if (!magic || !frameBytes) return undefined;
  let [frameCount, offset] = [0, 0];
  for await (const chunk of readChunks(path, magic.length, signal)) {
    for (; offset < chunk.length; frameCount++) offset += frameBytes[(chunk[offset] >> 3) & 15] ?? 1;
    offset -= chunk.length;
  }
  return frameCount * FRAME_SECONDS;
}
