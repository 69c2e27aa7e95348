import { SAMPLE_RATE } from '../dsp/grid.ts';
import { loadSpectrogram } from '../dsp/spectrogram.ts';
import type { Random } from './random.ts';

/** A frequency response in dB, at points evenly spaced on the mel scale from 0 Hz to the Nyquist frequency. */
export type FrequencyResponse = readonly number[];

const POINTS = 66;
const TOP_MEL = Math.log1p(SAMPLE_RATE / 2 / 700);
const POINT_HZ = Array.from({ length: POINTS }, (_, i) => 700 * Math.expm1((TOP_MEL * i) / (POINTS - 1)));

export const FLAT: FrequencyResponse = POINT_HZ.map(() => 0);

/** Returns the fractional index of a frequency among a response's points. */
export const getPointIndex = (hz: number): number => (Math.log1p(hz / 700) / TOP_MEL) * (POINTS - 1);

export const cascadeResponses = (...responses: FrequencyResponse[]): FrequencyResponse =>
  FLAT.map((_, i) => responses.reduce((total, response) => total + response[i], 0));

export const scaleResponse = (response: FrequencyResponse, factor: number): FrequencyResponse =>
  response.map((decibels) => decibels * factor);

export const highPass = (cornerHz: number, order: number): FrequencyResponse =>
  POINT_HZ.map((hz) => -10 * Math.log10(1 + (cornerHz / (hz + 5)) ** (2 * order)));

export const lowPass = (cornerHz: number, order: number): FrequencyResponse =>
  POINT_HZ.map((hz) => -10 * Math.log10(1 + (hz / cornerHz) ** (2 * order)));

export const spectralTilt = (decibelsPerOctave: number): FrequencyResponse =>
  POINT_HZ.map((hz) => decibelsPerOctave * Math.log2((hz + 100) / 600));

export const peakFilter = (centerHz: number, octaves: number, decibels: number): FrequencyResponse =>
  POINT_HZ.map((hz) => decibels * Math.exp(-((Math.log2((hz + 5) / centerHz) / octaves) ** 2)));

/** A few broad bumps and a tilt, each of about this size. */
export function drawResponse(decibels: number, random: Random): FrequencyResponse {
  const drawPeak = (): FrequencyResponse =>
    peakFilter(random.logUniform(120, 7000), random.uniform(0.3, 1.3), random.normal(decibels));
  return normalizeResponse(
    cascadeResponses(spectralTilt(random.normal(decibels / 3)), drawPeak(), drawPeak(), drawPeak()),
  );
}

/** Shifted so that it leaves the level of speech, most of which is from 200 Hz to 1.5 kHz, about unchanged. */
export function normalizeResponse(response: FrequencyResponse): FrequencyResponse {
  const band = response.slice(Math.round(getPointIndex(200)), Math.round(getPointIndex(1500)));
  const level = 10 * Math.log10(band.reduce((total, decibels) => total + 10 ** (decibels / 10), 0) / band.length);
  return response.map((decibels) => decibels - level);
}

/** Measures a sound's long-term spectrum, smoothed so that a voice's harmonics do not show in it. */
export async function loadSpectrumMeter(): Promise<(samples: Float32Array) => FrequencyResponse> {
  const bands = POINTS - 2;
  const computeSpectrogram = await loadSpectrogram({
    fftSamples: 512,
    hopSamples: 800,
    bands,
    lowHz: 0,
    highHz: 7_990,
  });
  return (samples) => {
    const power = new Float64Array(bands);
    computeSpectrogram(samples).forEach((value, i) => (power[i % bands] += Math.exp(value * Math.LN10)));
    const density = [...power].map((total, i) => 10 * Math.log10(total / (POINT_HZ[i + 2] - POINT_HZ[i])));
    return normalizeResponse(
      FLAT.map((_, point) => {
        const neighbors = density.slice(Math.max(0, point - 4), point + 3);
        return neighbors.reduce((total, decibels) => total + decibels) / neighbors.length;
      }),
    );
  };
}

/** Draws the response of a loudspeaker: a limited band with a few resonances. */
export function drawLoudspeaker(random: Random): FrequencyResponse {
  const resonances = Array.from({ length: random.integer(1, 4) }, () =>
    peakFilter(random.logUniform(150, 6000), random.uniform(0.1, 0.5), random.uniform(-12, 10)),
  );
  const band = cascadeResponses(highPass(random.logUniform(60, 400), 2), lowPass(random.logUniform(3500, 12_000), 3));
  return normalizeResponse(cascadeResponses(band, ...resonances));
}
