import type { Features } from '../../models/manifest.ts';
import type { Random } from '../../simulation/random.ts';

/** The corner frequency of the mel scale. */
const MEL_CORNER_HZ = 700;
/** The largest natural logarithms of the factors that `warpFrequencies` applies. */
const MAX_PITCH_WARP = 0.15;
const MAX_FORMANT_WARP = 0.1;
/** Bands below the first index get the pitch's factor, and bands from the second the formants'. */
const WARP_CROSSOVER_BANDS = [12, 28];

/** Adds a smooth random curve of a few dB to every row, in place, so that no example is seen the same way twice. */
export function perturbSpectrum(spectrogram: Float32Array, bands: number, random: Random): void {
  const ripples = [1, 2, 3, 5].map((cycles) => ({
    cycles,
    amplitude: random.normal(0.12),
    phase: random.uniform(0, 7),
  }));
  const curve = Float32Array.from({ length: bands }, (_, band) =>
    ripples.reduce(
      (total, { cycles, amplitude, phase }) => total + amplitude * Math.cos((3 * cycles * band) / bands + phase),
      0,
    ),
  );
  for (let row = 0; row < spectrogram.length; row += bands) {
    for (let band = 0; band < bands; band++) spectrogram[row + band] += curve[band];
  }
}

/** Scales low and high frequencies by two random factors, in place, which turns every voice into another. */
export function warpFrequencies(spectrogram: Float32Array, { bands, lowHz, highHz }: Features, random: Random): void {
  const [pitch, formants] = [MAX_PITCH_WARP, MAX_FORMANT_WARP].map((limit) => random.uniform(-limit, limit));
  const logBandRatio = Math.log((highHz + MEL_CORNER_HZ) / (lowHz + MEL_CORNER_HZ)) / (bands + 1);
  const [fromBand, toBand] = WARP_CROSSOVER_BANDS;
  const positions = Array.from({ length: bands }, (_, band) => {
    const mix = Math.min(1, Math.max(0, (band - fromBand) / (toBand - fromBand)));
    const offsetHz = (lowHz + MEL_CORNER_HZ) * Math.exp((band + 1) * logBandRatio);
    const shift = ((pitch + mix * (formants - pitch)) * (1 - MEL_CORNER_HZ / offsetHz)) / logBandRatio;
    return Math.min(bands - 1.001, Math.max(0, band + shift));
  });
  const row = new Float32Array(bands);
  for (let offset = 0; offset < spectrogram.length; offset += bands) {
    row.set(spectrogram.subarray(offset, offset + bands));
    for (let band = 0; band < bands; band++) {
      const below = Math.floor(positions[band]);
      spectrogram[offset + band] = row[below] + (positions[band] - below) * (row[below + 1] - row[below]);
    }
  }
}
