// A scene takes hundreds of megabytes of short-lived arrays. Left to the garbage collector, they cost as much as the
// rendering itself, so they are cut from one block that every scene uses again.

const BLOCK_SAMPLES = 2 ** 26;

let block: Float32Array | undefined;
let used = 0;

/** Runs synchronous work. Arrays that it gets from `allocateScratch` are valid only until the next call. */
export function withScratch<T>(work: () => T): T {
  block ??= new Float32Array(BLOCK_SAMPLES);
  used = 0;
  return work();
}

/** An array of zeros. */
export function allocateScratch(length: number): Float32Array {
  if (!block || used + length > BLOCK_SAMPLES) return new Float32Array(length);
  return block.subarray(used, (used += length)).fill(0);
}
