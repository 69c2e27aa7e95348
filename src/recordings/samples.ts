import { lastValueFrom, toArray } from 'rxjs';
import { concat } from '../dsp/arrays.ts';
import { SAMPLE_RATE } from '../dsp/grid.ts';
import { resample } from '../operators/resample.ts';
import { replay, type ReplayOptions } from './replay.ts';

/**
 * Reads a recording into memory as 16 kHz mono. Gaps become zeros, so that an index still maps to a time.
 *
 * @throws InputError if it cannot be read.
 */
export async function readRecording(path: string, options?: ReplayOptions): Promise<Float32Array> {
  const messages = await lastValueFrom(replay(path, options).pipe(resample(), toArray()));
  return concat(
    messages.flatMap((message) => {
      if (message.type === 'gap') return [new Float32Array(Math.round((message.end - message.start) * SAMPLE_RATE))];
      return message.type === 'audio' ? [message.samples] : [];
    }),
  );
}
