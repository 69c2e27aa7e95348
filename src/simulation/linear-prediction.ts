import { allocateScratch } from './scratch.ts';
import { changeSpeed, rms, scaleInPlace } from './signal.ts';

const ORDER = 16;
export const LPC_HOP_SAMPLES = 256;
const WINDOW_SAMPLES = 384;
const WINDOW = Float32Array.from(
  { length: WINDOW_SAMPLES },
  (_, i) => Math.sin((Math.PI * (i + 0.5)) / WINDOW_SAMPLES) ** 2,
);
/** Widens each resonance by about 70 Hz, so that the filter follows formants and not single harmonics. */
const LAG_WINDOW = Float64Array.from({ length: ORDER + 1 }, (_, lag) => Math.exp(-0.5 * (0.0275 * lag) ** 2));

/** Speech as an excitation, which carries the pitch, and one all-pole filter a hop, which carries the formants. */
export interface SourceFilter {
  excitation: Float32Array;
  filters: Float64Array[];
}

export function separateSourceFilter(samples: Float32Array): SourceFilter {
  const excitation = allocateScratch(samples.length);
  const windowed = new Float32Array(WINDOW_SAMPLES);
  const filters: Float64Array[] = [];
  for (let start = 0; start < samples.length; start += LPC_HOP_SAMPLES) {
    const from = Math.max(0, start - (WINDOW_SAMPLES - LPC_HOP_SAMPLES) / 2);
    windowed.fill(0).set(samples.subarray(from, from + WINDOW_SAMPLES));
    for (let i = 0; i < WINDOW_SAMPLES; i++) windowed[i] *= WINDOW[i];
    const filter = fitPredictor(windowed);
    filters.push(filter);
    for (let i = Math.max(ORDER, start), end = Math.min(samples.length, start + LPC_HOP_SAMPLES); i < end; i++) {
      excitation[i] = samples[i] - predictSample(filter, samples, i);
    }
  }
  return { excitation, filters };
}

/** Filters an excitation in place, going through the filters at `speed` times their original pace. */
export function applyFilters(excitation: Float32Array, filters: Float64Array[], speed: number): Float32Array {
  for (let i = ORDER; i < excitation.length; i++) {
    excitation[i] += predictSample(
      filters[Math.min(filters.length - 1, ((i * speed) / LPC_HOP_SAMPLES) | 0)],
      excitation,
      i,
    );
  }
  return excitation;
}

/** Multiplies the pitch and the pace of speech by `factor`, and keeps its formants, as a talker's own variation does. */
export function shiftPitch(samples: Float32Array, factor: number): Float32Array {
  const { excitation, filters } = separateSourceFilter(samples);
  const shifted = applyFilters(changeSpeed(excitation, factor), filters, factor);
  return scaleInPlace(shifted, rms(samples) / rms(shifted));
}

function predictSample(filter: Float64Array, samples: Float32Array, index: number): number {
  let even = 0;
  let odd = 0;
  for (let lag = ORDER; lag > 0; lag -= 2) {
    even += filter[lag] * samples[index - lag];
    odd += filter[lag - 1] * samples[index - lag + 1];
  }
  return even + odd;
}

/** The Levinson-Durbin recursion. Index `lag` of the result weights the sample that many steps back. */
function fitPredictor(windowed: Float32Array): Float64Array {
  const correlation = LAG_WINDOW.map((weight, lag) => {
    let total = 0;
    for (let i = lag; i < WINDOW_SAMPLES; i++) total += windowed[i] * windowed[i - lag];
    return weight * total;
  });
  const filter = new Float64Array(ORDER + 1);
  // The added noise floor, 40 dB down, keeps the filter stable.
  let error = correlation[0] * 1.0001 + 1e-12;
  for (let order = 1; order <= ORDER; order++) {
    let residual = correlation[order];
    for (let lag = 1; lag < order; lag++) residual -= filter[lag] * correlation[order - lag];
    const reflection = residual / error;
    for (let low = 1, high = order - 1; low <= high; low++, high--) {
      const lowValue = filter[low];
      filter[low] -= reflection * filter[high];
      if (low < high) filter[high] -= reflection * lowValue;
    }
    filter[order] = reflection;
    error *= 1 - reflection ** 2;
  }
  return filter;
}
