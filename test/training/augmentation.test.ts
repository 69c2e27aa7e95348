import { argmax } from '../../src/dsp/arrays.ts';
import { loadFeatures } from '../../src/models/features.ts';
import { warpFrequencies } from '../../src/training/conversation/augmentation.ts';
import { streaming } from '../../src/training/networks/streaming.ts';
import { createTone } from '../support/audio.ts';

test.each([300, 1_500, 4_000])('a warp moves a tone of %i Hz to the band of a lower tone', async (hz) => {
  const { features } = streaming;
  const computeFeatures = await loadFeatures(features);
  const findPeakBand = (spectrogram) => argmax(spectrogram.subarray(5 * features.bands, 6 * features.bands));
  const spectrogram = computeFeatures(createTone(hz, 0.5));
  const originalBand = findPeakBand(spectrogram);
  warpFrequencies(spectrogram, features, { uniform: () => 0.2 });
  expect(findPeakBand(spectrogram)).toBeLessThan(originalBand);
  const expectedBand = findPeakBand(computeFeatures(createTone(hz * Math.exp(-0.2), 0.5)));
  expect(Math.abs(findPeakBand(spectrogram) - expectedBand)).toBeLessThanOrEqual(1);
});
