import { writeFile } from 'node:fs/promises';
import { encodeInt16 } from '../dsp/pcm.ts';
import { SAMPLE_RATE } from '../dsp/grid.ts';
import { createWavHeader } from '../recordings/wav-header.ts';

/** Writes 16 kHz audio as 16-bit WAV, repeated or cut to a length. */
export async function writeLoopedWav(path: string, samples: Float32Array, seconds: number): Promise<void> {
  const pcm = encodeInt16(samples);
  const dataBytes = 2 * Math.round(seconds * SAMPLE_RATE);

  function* generateChunks(): Generator<Uint8Array> {
    yield createWavHeader(dataBytes);
    for (let remaining = dataBytes; remaining > 0; remaining -= pcm.length) yield pcm.subarray(0, remaining);
  }
  await writeFile(path, generateChunks());
}
