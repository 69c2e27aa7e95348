// The loops around the FFT. See kernels.ts for the conventions.

import { addPairs, square, VECTOR_BYTES } from './vector';

/** Far below the noise of 16-bit audio. It only keeps digital silence finite. */
const POWER_FLOOR: f32 = 1e-12;

/** Returns the mean of `length` samples. Short runs are summed in 32 bits, and their totals in 64. */
export function computeMean(samples: usize, length: i32): f64 {
  let total: f64 = 0;
  for (const end = samples + 4 * <usize>length; samples < end;) {
    let partial = f32x4.splat(0);
    for (const runEnd = min(end, samples + 16 * VECTOR_BYTES); samples < runEnd; samples += VECTOR_BYTES) {
      partial = f32x4.add(partial, v128.load(samples));
    }
    total += <f64>f32x4.extract_lane(partial, 0) + <f64>f32x4.extract_lane(partial, 1);
    total += <f64>f32x4.extract_lane(partial, 2) + <f64>f32x4.extract_lane(partial, 3);
  }
  return total / length;
}

/** Writes `(samples - offset) * taper` to `output`. */
export function applyTaper(samples: usize, offset: f32, taper: usize, output: usize, length: i32): void {
  const offsets = f32x4.splat(offset);
  for (let i: usize = 0; i < 4 * <usize>length; i += VECTOR_BYTES) {
    v128.store(output + i, f32x4.mul(f32x4.sub(v128.load(samples + i), offsets), v128.load(taper + i)));
  }
}

/**
 * Writes the log10 power of each band to `output`, rounded up to a multiple of 4 bands. `spectrum` holds a real and an
 * imaginary part for each bin, and is overwritten. Each band of `filters` is its first bin and its number of weights,
 * as 32-bit integers, and then those weights.
 */
export function computeLogMel(spectrum: usize, binCount: i32, filters: usize, output: usize, bandCount: i32): void {
  for (let i: usize = 0; i < 4 * <usize>binCount; i += VECTOR_BYTES) {
    const first = square(v128.load(spectrum + 2 * i));
    const second = square(v128.load(spectrum + 2 * i, VECTOR_BYTES));
    v128.store(spectrum + i, addPairs(first, second));
  }
  for (let band = 0; band < bandCount; band++) {
    let power = spectrum + 4 * <usize>load<i32>(filters);
    const end = filters + 8 + 4 * <usize>load<i32>(filters, 4);
    let total = f32x4.splat(0);
    for (filters += 8; filters < end; filters += VECTOR_BYTES, power += VECTOR_BYTES) {
      total = f32x4.add(total, f32x4.mul(v128.load(power), v128.load(filters)));
    }
    total = f32x4.add(total, v128.shuffle<f32>(total, total, 2, 3, 0, 1));
    store<f32>(output + 4 * <usize>band, f32x4.extract_lane(total, 0) + f32x4.extract_lane(total, 1));
  }
  for (let i: usize = 0; i < 4 * <usize>bandCount; i += VECTOR_BYTES) {
    v128.store(output + i, computeLog10(f32x4.add(v128.load(output + i), f32x4.splat(POWER_FLOOR))));
  }
}

/** Splits x into 2^exponent * m, with m near 1, and sums the series of ln m = 2 atanh((m - 1) / (m + 1)). */
function computeLog10(x: v128): v128 {
  const sqrtHalfBits = i32x4.splat(0x3f3504f3);
  const exponent = i32x4.shr_s(i32x4.sub(x, sqrtHalfBits), 23);
  const mantissa = i32x4.sub(x, i32x4.shl(exponent, 23));
  const ratio = f32x4.div(f32x4.sub(mantissa, f32x4.splat(1)), f32x4.add(mantissa, f32x4.splat(1)));
  const squared = square(ratio);
  let series = f32x4.add(f32x4.mul(squared, f32x4.splat(1.0 / 7)), f32x4.splat(1.0 / 5));
  series = f32x4.add(f32x4.mul(squared, series), f32x4.splat(1.0 / 3));
  series = f32x4.add(f32x4.mul(squared, series), f32x4.splat(1));
  return f32x4.add(
    f32x4.mul(f32x4.convert_i32x4_s(exponent), f32x4.splat(<f32>(Math.LN2 * Math.LOG10E))),
    f32x4.mul(f32x4.mul(ratio, series), f32x4.splat(<f32>(2 * Math.LOG10E))),
  );
}
