import loadPffft from '@echogarden/pffft-wasm/simd';

const REAL = 0;
const FORWARD = 0;
const BACKWARD = 1;

/** A real FFT that works between two fixed buffers, so a call copies and allocates nothing. */
export interface RealFft {
  readonly signal: Float32Array;
  /** The DC and Nyquist values, then a real and an imaginary part for each bin from 1 up. */
  readonly spectrum: Float32Array;
  forward(): void;
  /** Not scaled: a round trip multiplies the signal by its length. */
  inverse(): void;
}

const loaded = new Map<number, Promise<RealFft>>();

/** The SIMD transform of a size (a multiple of 32 with no prime factor over 5). All its users share the buffers. */
export function loadFft(size: number): Promise<RealFft> {
  if (!loaded.has(size)) loaded.set(size, createFft(size));
  return loaded.get(size)!;
}

// Each size has its own WebAssembly heap, because a heap that grows detaches every view of it.
async function createFft(size: number): Promise<RealFft> {
  const pffft = await loadPffft();
  const setup = pffft._pffft_new_setup(size, REAL);
  const [signal, spectrum, work] = [0, 1, 2].map(() => pffft._pffft_aligned_malloc(size * 4));
  return {
    signal: new Float32Array(pffft.HEAPF32.buffer, signal, size),
    spectrum: new Float32Array(pffft.HEAPF32.buffer, spectrum, size),
    forward: () => pffft._pffft_transform_ordered(setup, signal, spectrum, work, FORWARD),
    inverse: () => pffft._pffft_transform_ordered(setup, spectrum, signal, work, BACKWARD),
  };
}
