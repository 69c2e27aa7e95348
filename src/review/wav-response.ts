import { pipeline } from 'node:stream/promises';
import { encodeInt16 } from '../dsp/pcm.ts';
import type { RequestContext } from '../io/http.ts';
import { HttpError } from '../io/page-server.ts';
import { createWavHeader } from '../recordings/wav-header.ts';
import type { Interval } from '../results/intervals.ts';
import type { RecordingInterval } from '../results/timeline.ts';
import { readClockAudio, SAMPLES_PER_MS } from './audio.ts';

const BYTES_PER_MS = 2 * SAMPLES_PER_MS;

/**
 * Streams a range of clock time as a WAV file, which is decoded as the client reads it. A `Range` header, with which a
 * browser seeks, decodes from that position only.
 *
 * @throws {@link HttpError} 416 if the requested bytes are not in the file.
 */
export async function sendWav(
  { request, response }: RequestContext,
  recordings: readonly RecordingInterval[],
  range: Interval,
): Promise<void> {
  const dataBytes = BYTES_PER_MS * (range.endMs - range.startMs);
  const header = createWavHeader(dataBytes);
  const fileBytes = header.length + dataBytes;
  const match = /^bytes=(\d+)-(\d+)?$/.exec(request.headers.range ?? '');
  const [firstByte, endByte] = [Number(match?.[1] ?? 0), Math.min(fileBytes, Number(match?.[2] ?? Infinity) + 1)];
  if (firstByte >= endByte) throw new HttpError(416, `Range is ${match?.[0]}; expected bytes below ${fileBytes}`);

  const skippedMs = Math.floor(Math.max(0, firstByte - header.length) / BYTES_PER_MS);
  const chunks = readClockAudio(recordings, { ...range, startMs: range.startMs + skippedMs });
  try {
    // The first chunk is read before the status is sent, so that an unreadable recording gives an error response.
    let chunk = await chunks.next();
    response.writeHead(match ? 206 : 200, {
      'content-type': 'audio/wav',
      'accept-ranges': 'bytes',
      'content-length': endByte - firstByte,
      ...(match && { 'content-range': `bytes ${firstByte}-${endByte - 1}/${fileBytes}` }),
    });
    await pipeline(async function* () {
      yield header.subarray(firstByte, endByte);
      let position = header.length + BYTES_PER_MS * skippedMs;
      for (; !chunk.done && position < endByte; chunk = await chunks.next()) {
        const bytes = encodeInt16(chunk.value);
        yield bytes.subarray(Math.max(0, firstByte - position), endByte - position);
        position += bytes.length;
      }
    }, response);
  } finally {
    await chunks.return(undefined);
  }
}
