import { quantile } from '../dsp/arrays.ts';
import { SAMPLE_RATE } from '../dsp/grid.ts';
import type { Corpus } from './corpus.ts';
import { applyGainControl, applyNoiseGate, applyExpander, measureLevels } from './dynamics.ts';
import {
  cascadeResponses,
  drawResponse,
  FLAT,
  highPass,
  lowPass,
  normalizeResponse,
  scaleResponse,
  type FrequencyResponse,
} from './frequency-response.ts';
import { suppressNoise } from './noise-suppression.ts';
import { transcodeOpus } from './opus.ts';
import type { Random } from './random.ts';
import { withScratch } from './scratch.ts';
import { decibelsToGain, drawNoise, mixInto, scaleInPlace } from './signal.ts';

/** The range of the level of a recording's loud moments. It is drawn, so that it says nothing about the class. */
const LOUD_DBFS = [-42, -12] as const;
const NOISE_CHUNK_SAMPLES = 2 ** 19;

/** Draws the response of a microphone and its channel, which is at times a telephone's. */
export function drawMicrophone({ microphones }: Corpus, random: Random): FrequencyResponse {
  const measured = microphones.length > 0 && random.bernoulli(0.3) ? random.choice(microphones) : FLAT;
  const band = random.bernoulli(0.12)
    ? cascadeResponses(highPass(random.uniform(80, 300), 3), lowPass(random.uniform(3300, 3800), 30))
    : cascadeResponses(highPass(random.logUniform(30, 250), 2), lowPass(random.uniform(5500, 12_000), 8));
  return cascadeResponses(
    normalizeResponse(scaleResponse(measured, random.uniform(0.3, 1))),
    drawResponse(3, random),
    band,
  );
}

/** Applies a gain in place, and most often adds a converter's noise. */
export function amplify(samples: Float32Array, gain: number, random: Random): Float32Array {
  scaleInPlace(samples, gain);
  if (random.bernoulli(0.8)) addNoise(samples, decibelsToGain(random.uniform(-106, -90)), 0, random);
  return samples;
}

/** Adds noise with about this RMS in place. A `smoothing` of 0 gives white noise, and 0.9 a spectrum like speech's. */
export function addNoise(samples: Float32Array, noiseRms: number, smoothing: number, random: Random): void {
  for (let start = 0; start < samples.length; start += NOISE_CHUNK_SAMPLES) {
    const noise = drawNoise(Math.min(NOISE_CHUNK_SAMPLES, samples.length - start), random);
    if (smoothing > 0) for (let i = 1; i < noise.length; i++) noise[i] += smoothing * noise[i - 1];
    mixInto(samples, noise, start, noiseRms * Math.sqrt(1 - smoothing ** 2));
  }
}

/** Does in place what a device does to sound: any gain and, unless `isUnprocessed`, a random choice of processing. */
export async function applyDevice(samples: Float32Array, random: Random, isUnprocessed = false): Promise<void> {
  const isDrawn = (probability: number): boolean => !isUnprocessed && random.bernoulli(probability);
  const loudLevel = decibelsToGain(random.uniform(...LOUD_DBFS));
  const drawLevelBelowLoud = (minDb: number, maxDb: number): number =>
    loudLevel * decibelsToGain(-random.uniform(minDb, maxDb));

  withScratch(() => {
    amplify(samples, loudLevel / (quantile(measureLevels(samples), 0.98) + 1e-9), random);
    if (isDrawn(0.12)) addNoise(samples, drawLevelBelowLoud(12, 38), random.choice([0, 0, 0.7, 0.95]), random);
  });
  if (isDrawn(0.18)) await suppressNoise(samples, random.uniform(8, 25), random.uniform(2, 6));
  if (isDrawn(0.2)) {
    const [threshold, strength] = [drawLevelBelowLoud(5, 28), random.uniform(0.3, 0.9)];
    applyGainControl(samples, { threshold, strength, releaseSeconds: random.logUniform(0.04, 2) });
  }
  if (isDrawn(0.1)) {
    const [threshold, strength] = [drawLevelBelowLoud(20, 40), random.logUniform(0.5, 4)];
    applyExpander(samples, { threshold, strength, releaseSeconds: random.logUniform(0.02, 0.15) });
  }
  if (isDrawn(0.1)) {
    const aboveNoise = quantile(measureLevels(samples), 0.15) * decibelsToGain(random.uniform(3, 15));
    const threshold = Math.min(Math.max(aboveNoise, drawLevelBelowLoud(18, 45)), drawLevelBelowLoud(10, 20));
    applyNoiseGate(samples, threshold, random.logUniform(0.01, 0.3));
  }
  const limit = isDrawn(0.08) ? drawLevelBelowLoud(-8, 1) : 1;
  if (samples.length > 60 * SAMPLE_RATE && isDrawn(0.15)) {
    const gainDb = random.uniform(6, 20);
    const changeSample = Math.round(samples.length * random.uniform(0.15, 0.85));
    const quieter = random.bernoulli(0.5) ? samples.subarray(changeSample) : samples.subarray(0, changeSample);
    scaleInPlace(quieter, decibelsToGain(-gainDb));
  }
  for (let i = 0; i < samples.length; i++) if (Math.abs(samples[i]) > limit) samples[i] = Math.sign(samples[i]) * limit;
  if (isDrawn(0.05)) await transcodeOpus(samples, random.logUniform(8_000, 20_000));
}
