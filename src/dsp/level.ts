/** Decimates by averaging consecutive samples, which is the low-cost filter that a watch would use. */
export function decimate(samples: Float32Array, factor: number): Float32Array {
  if (factor === 1) return samples;
  const output = new Float32Array(Math.floor(samples.length / factor));
  for (let i = 0, start = 0; i < output.length; i++) {
    const end = ((i + 1) * factor) | 0;
    const scale = 1 / (end - start);
    let total = 0;
    while (start < end) total += samples[start++];
    output[i] = total * scale;
  }
  return output;
}

/** Keeps digital silence finite, at -120 dBFS. */
const POWER_FLOOR = 1e-12;

const convertSumsToDbfs = (total: number, squares: number, count: number): number =>
  10 * Math.log10(Math.max(POWER_FLOOR, squares / count - (total / count) ** 2));

/** The power about the mean, in dB against full scale. */
export function measureLevelDbfs(samples: Float32Array): number {
  let total = 0;
  let squares = 0;
  for (let i = 0; i < samples.length; i++) {
    total += samples[i];
    squares += samples[i] * samples[i];
  }
  return convertSumsToDbfs(total, squares, samples.length);
}

/** The level of the first difference, a high-pass filter that attenuates low-frequency noise more than speech. */
export function measureDifferenceDbfs(samples: Float32Array): number {
  let squares = 0;
  for (let i = 1; i < samples.length; i++) squares += (samples[i] - samples[i - 1]) ** 2;
  return convertSumsToDbfs(samples[samples.length - 1] - samples[0], squares, samples.length - 1);
}

const POWER_STEPS = 64;
const MIN_EXPONENT = -13;
/** A table is far faster than `**`. */
const POWERS = Float64Array.from(
  { length: 40 * POWER_STEPS },
  (_, i) => 10 ** (MIN_EXPONENT + (i + 0.5) / POWER_STEPS),
);

/** Returns 10 to a power from -13 to 27, within 2%, which is enough for a sum of many. */
export const approximatePowerOf10 = (exponent: number): number => POWERS[((exponent - MIN_EXPONENT) * POWER_STEPS) | 0];
