import { secondsToSamples, sumSquares } from './signal.ts';

/** Levels are measured, and gains set, once in this many samples. */
const CONTROL_SAMPLES = secondsToSamples(0.01);

export interface DynamicsOptions {
  /** An RMS level. */
  threshold: number;
  /** The change of gain in dB, for each dB of level past the threshold. */
  strength: number;
  releaseSeconds: number;
}

/** Returns the RMS of each 10 ms. */
export function measureLevels(samples: Float32Array): Float32Array {
  const levels = new Float32Array(Math.floor(samples.length / CONTROL_SAMPLES));
  for (let i = 0; i < levels.length; i++) {
    levels[i] = Math.sqrt(sumSquares(samples, i * CONTROL_SAMPLES, (i + 1) * CONTROL_SAMPLES) / CONTROL_SAMPLES);
  }
  return levels;
}

/** Attenuates what is above the threshold, in place. The make-up gain restores a level 15 dB above it. */
export function applyGainControl(
  samples: Float32Array,
  { threshold, strength, releaseSeconds }: DynamicsOptions,
): void {
  applyGains(
    samples,
    trackEnvelope(samples, releaseSeconds).map((level) => (Math.max(1, level / threshold) / 5.6) ** -strength),
  );
}

/** Attenuates what is below the threshold, in place. */
export function applyExpander(samples: Float32Array, { threshold, strength, releaseSeconds }: DynamicsOptions): void {
  applyGains(
    samples,
    trackEnvelope(samples, releaseSeconds).map((level) => Math.min(1, level / threshold) ** strength),
  );
}

/** Replaces the signal with digital silence, in place, once its RMS has been below `threshold` for `holdSeconds`. */
export function applyNoiseGate(samples: Float32Array, threshold: number, holdSeconds: number): void {
  const holdCount = secondsToSamples(holdSeconds) / CONTROL_SAMPLES;
  let lastOpenIndex = -Infinity;
  const gains = measureLevels(samples).map((level, index) => {
    if (level > threshold) lastOpenIndex = index;
    return Number(index - lastOpenIndex <= holdCount);
  });
  applyGains(samples, gains);
}

/** The envelope rises at once, and decays with the time constant `releaseSeconds`. */
function trackEnvelope(samples: Float32Array, releaseSeconds: number): Float32Array {
  const decay = Math.exp(-CONTROL_SAMPLES / secondsToSamples(releaseSeconds));
  let envelope = 0;
  return measureLevels(samples).map((level) => (envelope = Math.max(envelope * decay, level)));
}

/** Ramps linearly to each gain over its 10 ms. */
function applyGains(samples: Float32Array, gains: Float32Array): void {
  for (let index = 0; index < gains.length; index++) {
    const previous = gains[Math.max(0, index - 1)];
    const slope = (gains[index] - previous) / CONTROL_SAMPLES;
    for (let i = 0; i < CONTROL_SAMPLES; i++) samples[index * CONTROL_SAMPLES + i] *= previous + slope * i;
  }
}
