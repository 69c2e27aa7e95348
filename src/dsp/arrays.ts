/** Concatenates arrays. A single part is returned without a copy. */
export function concat(parts: readonly Float32Array[]): Float32Array {
  if (parts.length === 1) return parts[0];
  const result = new Float32Array(sum(parts.map((part) => part.length)));
  let offset = 0;
  for (const part of parts) {
    result.set(part, offset);
    offset += part.length;
  }
  return result;
}

/** Smaller buffers are left to the garbage collector. */
const MIN_FREED_BYTES = 2 ** 19;

/**
 * Frees a large buffer if `view` reaches its end, which empties every view of it. V8 would let tens of megabytes of
 * dead buffers accumulate, and then collect the whole heap.
 */
export function freeBuffer({ buffer, byteOffset, byteLength }: Float32Array): void {
  if (buffer.byteLength >= MIN_FREED_BYTES && byteOffset + byteLength === buffer.byteLength)
    (buffer as ArrayBuffer).transfer(0);
}

/** Repeats or truncates `values` to `length`. */
export function repeatToLength(values: Float32Array, length: number): Float32Array {
  if (values.length >= length) return values.subarray(0, length);
  const looped = new Float32Array(length);
  for (let offset = 0; values.length > 0 && offset < length; offset += values.length) {
    looped.set(values.subarray(0, length - offset), offset);
  }
  return looped;
}

export function sum(values: ArrayLike<number>): number {
  let total = 0;
  for (let i = 0; i < values.length; i++) total += values[i];
  return total;
}

/** The index of the first largest value. */
export function argmax(values: ArrayLike<number>): number {
  let best = 0;
  for (let i = 1; i < values.length; i++) if (values[i] > values[best]) best = i;
  return best;
}

/** Returns the nearest-rank quantile, for a `fraction` from 0 to 1. */
export function quantile(values: ArrayLike<number>, fraction: number): number {
  return Float64Array.from(values).sort()[Math.max(0, Math.ceil(fraction * values.length) - 1)];
}

export function round(value: number, decimals: number): number {
  return Math.round(value * 10 ** decimals) / 10 ** decimals;
}
