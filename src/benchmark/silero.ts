import { readFile } from 'node:fs/promises';
import { platform } from '#platform';
import { concat } from '../dsp/arrays.ts';
import { SAMPLE_RATE } from '../dsp/grid.ts';
import { createSession } from '../models/network.ts';

const CHUNK_SAMPLES = 512;
const CONTEXT_SAMPLES = 64;

/** Takes the next 16 kHz audio of one stream, and returns a speech probability for each 32 ms that it completes. */
export type VoiceDetector = (samples: Float32Array) => Promise<number[]>;

/** Silero VAD v5, called as its own examples call it, on the same runtime and settings as talkspan's networks. */
export async function loadSilero(path: string): Promise<() => VoiceDetector> {
  const session = await createSession(await readFile(path));
  const { Tensor } = await platform.loadOnnxRuntime();
  const sr = new Tensor('int64', BigInt64Array.of(BigInt(SAMPLE_RATE)), []);
  return () => {
    let state = new Tensor('float32', new Float32Array(2 * 128), [2, 1, 128]);
    let audio: Float32Array = new Float32Array(CONTEXT_SAMPLES);
    return async (samples) => {
      const probabilities: number[] = [];
      const length = CONTEXT_SAMPLES + CHUNK_SAMPLES;
      for (audio = concat([audio, samples]); audio.length >= length; audio = audio.subarray(CHUNK_SAMPLES)) {
        const input = new Tensor('float32', audio.subarray(0, length), [1, length]);
        const { output, stateN } = await session.run({ input, state, sr });
        state = stateN as typeof state;
        probabilities.push(output.data[0] as number);
      }
      return probabilities;
    };
  };
}
