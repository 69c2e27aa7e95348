// Sample conversion. See kernels.ts for the conventions.

import { VECTOR_BYTES } from './vector';

/** Converts 16-bit integers to floats. `length` is a multiple of 8, and `input` may be the second half of `output`. */
export function convertInt16(input: usize, output: usize, length: i32): void {
  const scale = f32x4.splat(1.0 / 32768);
  for (const end = input + 2 * <usize>length; input < end; input += VECTOR_BYTES, output += 2 * VECTOR_BYTES) {
    const integers = v128.load(input);
    v128.store(output, f32x4.mul(f32x4.convert_i32x4_s(i32x4.extend_low_i16x8_s(integers)), scale));
    v128.store(output, f32x4.mul(f32x4.convert_i32x4_s(i32x4.extend_high_i16x8_s(integers)), scale), VECTOR_BYTES);
  }
}

/** Replaces NaN, and values whose magnitude exceeds `limit`, with 0. */
export function zeroInvalidSamples(samples: usize, length: i32, limit: f32): void {
  const limits = f32x4.splat(limit);
  for (const end = samples + 4 * <usize>length; samples < end; samples += VECTOR_BYTES) {
    const values = v128.load(samples);
    v128.store(samples, v128.and(values, f32x4.le(f32x4.abs(values), limits)));
  }
}
