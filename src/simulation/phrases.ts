import { quantile } from '../dsp/arrays.ts';
import { sumSquares, findRuns, secondsToSamples } from './signal.ts';

const HOP_SAMPLES = secondsToSamples(0.01);
/** Speech is whatever comes within 27 dB of the talker's loud moments. */
const SPEECH_POWER_RATIO = 10 ** -2.7;
const PAUSE_HOPS = 25;
const MIN_PHRASE_HOPS = 25;
const MARGIN_HOPS = 5;

/** Splits one person's recording at its pauses. */
export function findPhrases(samples: Float32Array): Float32Array[] {
  const levels = Array.from({ length: samples.length / HOP_SAMPLES }, (_, i) =>
    sumSquares(samples, i * HOP_SAMPLES, (i + 1) * HOP_SAMPLES),
  );
  const threshold = quantile(levels, 0.9) * SPEECH_POWER_RATIO;
  return findRuns(
    levels.map((level) => level > threshold),
    PAUSE_HOPS,
  )
    .filter(({ first, last }) => last - first >= MIN_PHRASE_HOPS)
    .map(({ first, last }) =>
      samples.subarray(Math.max(0, first - MARGIN_HOPS) * HOP_SAMPLES, (last + MARGIN_HOPS) * HOP_SAMPLES),
    );
}

/** The quietest sample within 120 ms of a position, where a cut sounds most like the edge of a word. */
export function findEnergyMinimum(phrase: Float32Array, position: number): number {
  let [best, minEnergy] = [Math.min(position, phrase.length), Infinity];
  const last = Math.min(phrase.length - 2 * HOP_SAMPLES, position + 12 * HOP_SAMPLES);
  for (let at = Math.max(0, position - 12 * HOP_SAMPLES); at <= last; at += HOP_SAMPLES) {
    const level = sumSquares(phrase, at, at + 2 * HOP_SAMPLES);
    if (level < minEnergy) [best, minEnergy] = [at + HOP_SAMPLES, level];
  }
  return best;
}
