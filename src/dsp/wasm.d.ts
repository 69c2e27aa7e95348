// The Emscripten builds ship no types. These cover the calls that talkspan makes.

interface EmscriptenHeap {
  HEAPF32: Float32Array;
  HEAP32: Int32Array;
  _malloc(bytes: number): number;
  _free(pointer: number): void;
}

declare module '@echogarden/pffft-wasm/simd' {
  interface Pffft extends EmscriptenHeap {
    _pffft_aligned_malloc(bytes: number): number;
    _pffft_new_setup(size: number, kind: number): number;
    _pffft_transform_ordered(setup: number, input: number, output: number, work: number, direction: number): void;
  }
  export default function load(): Promise<Pffft>;
}

declare module '@echogarden/speex-resampler-wasm/simd' {
  export interface Speex extends EmscriptenHeap {
    _speex_resampler_init(channels: number, fromRate: number, toRate: number, quality: number, error: number): number;
    _speex_resampler_skip_zeros(state: number): number;
    _speex_resampler_get_input_latency(state: number): number;
    _speex_resampler_process_float(
      state: number,
      channel: number,
      input: number,
      inputLength: number,
      output: number,
      outputLength: number,
    ): number;
    _speex_resampler_destroy(state: number): void;
  }
  export default function load(): Promise<Speex>;
}
