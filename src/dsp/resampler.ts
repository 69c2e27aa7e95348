import type { Speex } from '@echogarden/speex-resampler-wasm/simd';
import { concat } from './arrays.ts';

/** Speex's scale runs from 0 to 10. From 3 up, aliases are at least 80 dB down. */
const QUALITY = 3;
const BUFFER_SAMPLES = 16_384;

let speexModule: Promise<Speex> | undefined;

/** Converts the sample rate of contiguous audio. The output is not delayed, and does not depend on how the input is split. */
export class Resampler {
  private readonly speex: Speex;
  readonly fromRate: number;
  readonly toRate: number;
  private readonly state: number;
  /** Two lengths, then an input and an output buffer, as an index into the heap's 4-byte words. */
  private readonly scratch: number;
  private inputCount = 0;
  private outputCount = 0;

  /** Creates a resampler between two integer rates, in Hz. Call `dispose` to free its WebAssembly memory. */
  static async create(fromRate: number, toRate: number): Promise<Resampler> {
    speexModule ??= import('@echogarden/speex-resampler-wasm/simd').then(({ default: load }) => load());
    return new Resampler(await speexModule, fromRate, toRate);
  }

  private constructor(speex: Speex, fromRate: number, toRate: number) {
    this.speex = speex;
    this.fromRate = fromRate;
    this.toRate = toRate;
    this.scratch = speex._malloc(4 * (2 + 2 * BUFFER_SAMPLES)) / 4;
    this.state = speex._speex_resampler_init(1, fromRate, toRate, QUALITY, 0);
    speex._speex_resampler_skip_zeros(this.state);
  }

  /** Takes the next input samples, and returns the output that is complete. */
  push(samples: Float32Array): Float32Array {
    this.inputCount += samples.length;
    const output = this.convert(samples);
    this.outputCount += output.length;
    return output;
  }

  /** Returns the samples that remain in the filter, which make the output as long in time as the input. */
  flush(): Float32Array {
    const remainingCount = Math.round((this.inputCount * this.toRate) / this.fromRate) - this.outputCount;
    const silence = new Float32Array(2 * this.speex._speex_resampler_get_input_latency(this.state));
    return this.convert(silence).subarray(0, Math.max(0, remainingCount));
  }

  /** Frees the WebAssembly memory. */
  dispose(): void {
    this.speex._speex_resampler_destroy(this.state);
    this.speex._free(4 * this.scratch);
  }

  private convert(samples: Float32Array): Float32Array {
    const { speex, scratch } = this;
    const [inputLength, outputLength, input, output] = [
      scratch,
      scratch + 1,
      scratch + 2,
      scratch + 2 + BUFFER_SAMPLES,
    ];
    const chunks: Float32Array[] = [];
    for (let offset = 0; offset < samples.length; offset += speex.HEAP32[inputLength]) {
      const chunk = samples.subarray(offset, offset + BUFFER_SAMPLES);
      speex.HEAPF32.set(chunk, input);
      speex.HEAP32.set([chunk.length, BUFFER_SAMPLES], inputLength);
      speex._speex_resampler_process_float(this.state, 0, 4 * input, 4 * inputLength, 4 * output, 4 * outputLength);
      chunks.push(speex.HEAPF32.slice(output, output + speex.HEAP32[outputLength]));
    }
    return concat(chunks);
  }
}
