import type { Random } from './random.ts';
import type { Corpus } from './corpus.ts';
import { RESPONSE_SAMPLES } from './mixer.ts';
import { allocateScratch } from './scratch.ts';
import { sumSquares, fadeEnds, decibelsToGain, drawNoise, secondsToSamples, scaleInPlace } from './signal.ts';

/**
 * Returns the response from a new position in one room, at a direct-to-reverberant ratio. It has unit energy, less
 * what `shadowDb` takes from the direct path's high frequencies.
 */
export type Room = (drrDb: number, shadowDb?: number) => Float32Array;

/** Sound that arrives within this time of the first counts as direct. */
const DIRECT_SAMPLES = secondsToSamples(0.0025);
/** The corpus's responses start this long before their direct sound. */
const MEASURED_LEAD_SAMPLES = secondsToSamples(0.002);

/** The corpus has few measured rooms, so half are synthetic. Outdoors and in vehicles the echo is short. */
export function drawRoom({ rooms }: Corpus, isOutdoors: boolean, random: Random): Room {
  const measured = !isOutdoors && rooms.length > 0 && random.bernoulli(0.5) ? random.choice(rooms) : undefined;
  const decaySeconds = isOutdoors ? random.logUniform(0.06, 0.3) : random.logUniform(0.15, 1.1);
  const damping = random.uniform(0.35, 0.9);
  return (drrDb, shadowDb = 0) => {
    const response = measured
      ? extractMeasuredTail(random.choice(measured))
      : synthesizeTail(decaySeconds, damping, random);
    fadeEnds(response, 0, secondsToSamples(0.1)).fill(0, 0, DIRECT_SAMPLES);
    scaleInPlace(response, decibelsToGain(-drrDb) / Math.sqrt(sumSquares(response) + 1e-12));
    response[0] = 1;
    // A table or the body reflects too soon to count as reverberation, and combs the spectrum.
    if (random.bernoulli(0.5)) response[random.integer(4, DIRECT_SAMPLES)] += random.uniform(0, 0.45);
    return shadowDirectPath(scaleInPlace(response, 1 / Math.sqrt(sumSquares(response))), shadowDb);
  };
}

/** Applies a high shelf, with its corner near 1 kHz, to the direct sound and its early reflection. */
function shadowDirectPath(response: Float32Array, shadowDb: number): Float32Array {
  const highGain = decibelsToGain(-shadowDb);
  for (let i = 0, low = 0; i <= DIRECT_SAMPLES; i++) {
    low += 0.3 * (response[i] - low);
    response[i] = low + highGain * (response[i] - low);
  }
  return response;
}

function extractMeasuredTail(measured: Float32Array): Float32Array {
  const tail = allocateScratch(RESPONSE_SAMPLES);
  tail.set(measured.subarray(MEASURED_LEAD_SAMPLES, MEASURED_LEAD_SAMPLES + RESPONSE_SAMPLES));
  return tail;
}

/** Decaying noise whose highs die sooner, by the factor `damping`, with a few distinct early reflections. */
function synthesizeTail(decaySeconds: number, damping: number, random: Random): Float32Array {
  const tail = drawNoise(RESPONSE_SAMPLES, random);
  const [lowDecay, highDecay] = [1, damping].map((factor) =>
    decibelsToGain(-60 / secondsToSamples(decaySeconds * factor)),
  );
  const buildUp = secondsToSamples(random.uniform(0.005, 0.025));
  for (let i = 0, low = 0, lowGain = 1, highGain = 1; i < tail.length; i++) {
    low += 0.4 * (tail[i] - low);
    tail[i] = (low * (lowGain *= lowDecay) + (tail[i] - low) * (highGain *= highDecay)) * Math.min(1, i / buildUp);
  }
  for (let remaining = random.integer(2, 8); remaining > 0; remaining--) {
    tail[secondsToSamples(random.logUniform(0.003, 0.04))] += random.uniform(2, 9);
  }
  return tail;
}
