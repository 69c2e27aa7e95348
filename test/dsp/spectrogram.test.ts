import * as fc from 'fast-check';
import { loadSpectrogram } from '../../src/dsp/spectrogram.ts';
import { SteadyNoiseCounter } from '../../src/dsp/steady-noise.ts';
import { CONTEXT_FEATURES } from '../../src/models/context-model.ts';
import { Random } from '../../src/simulation/random.ts';
import { computeMaxDifference, demo, sliceSeconds } from '../support/audio.ts';

/** One row from the definition: a DFT, triangular filters and `Math.log10`, in 64 bits. */
function computeReferenceRow(samples, { fftSamples, bands, lowHz, highHz }) {
  const mean = samples.reduce((total, sample) => total + sample) / fftSamples;
  const powers = Array.from({ length: fftSamples / 2 }, (_, bin) => {
    let [real, imaginary] = [0, 0];
    samples.forEach((sample, i) => {
      const tapered = (sample - mean) * Math.sin((Math.PI * (i + 0.5)) / fftSamples);
      real += tapered * Math.cos((2 * Math.PI * bin * i) / fftSamples);
      imaginary += tapered * Math.sin((2 * Math.PI * bin * i) / fftSamples);
    });
    return real ** 2 + imaginary ** 2;
  });
  const [low, high] = [lowHz, highHz].map((hz) => Math.log1p(hz / 700));
  return Array.from({ length: bands }, (_, band) => {
    const [left, center, right] = [0, 1, 2].map(
      (offset) => 700 * Math.expm1(low + ((high - low) * (band + offset)) / (bands + 1)),
    );
    const getWeight = (hz) => Math.max(0, Math.min((hz - left) / (center - left), (right - hz) / (right - center)));
    return Math.log10(
      powers.reduce((total, power, bin) => total + power * getWeight((bin * 16_000) / fftSamples), 1e-12),
    );
  });
}

test('the SIMD kernels are as exact as floats, at any level and number of bands', async () => {
  const property = fc.asyncProperty(
    fc.integer({ min: -8, max: 3 }),
    fc.constantFrom(30, 64),
    fc.nat(),
    async (exponent, bands, seed) => {
      const shape = { ...CONTEXT_FEATURES, hopSamples: 512, bands };
      const random = new Random(seed);
      const samples = Float32Array.from({ length: 512 }, () => random.normal(10 ** exponent));
      const actual = (await loadSpectrogram(shape))(samples);
      expect(actual).toHaveLength(bands);
      expect(computeMaxDifference(actual, computeReferenceRow(samples, shape))).toBeLessThan(1e-5);
    },
  );
  await fc.assert(property, { numRuns: 20 });
});

test('noise is steady, and speech 5 dB below it is not', async () => {
  const computeSpectrogram = await loadSpectrogram(CONTEXT_FEATURES);
  const random = new Random('noise');
  const counter = new SteadyNoiseCounter();
  const addToken = (signal = []) =>
    counter.addToken(
      computeSpectrogram(Float32Array.from({ length: 8_000 }, (_, i) => random.normal(0.01) + (signal[i] ?? 0))),
      64,
    );
  const runLengths = Array.from({ length: 400 }, () => addToken());
  expect(runLengths.filter((length) => length > 12).length).toBeGreaterThan(0.8 * 400);

  const speech = sliceSeconds(demo, 8, 8.5);
  const rms = Math.sqrt(speech.reduce((total, sample) => total + sample ** 2, 0) / speech.length);
  expect(addToken(speech.map((sample) => (0.0056 * sample) / rms))).toBe(0);
});
