import { loadFft } from '../dsp/fft.ts';
import { decibelsToGain } from './signal.ts';

const FFT_SAMPLES = 512;
const HOP_SAMPLES = FFT_SAMPLES / 2;
/** A sine window applied twice sums to 1 at half overlap. */
const WINDOW = Float32Array.from({ length: FFT_SAMPLES }, (_, i) => Math.sin((Math.PI * (i + 0.5)) / FFT_SAMPLES));
const POWER_SMOOTHING = 0.35;
/** The noise estimate follows each bin's minimum, and rises by this factor a hop: about 4 dB a second. */
const NOISE_RISE = 1.015;

/**
 * Applies spectral subtraction in place, as a device's noise suppressor does.
 *
 * @param maxSuppressionDb - The attenuation of a bin that holds only noise.
 * @param oversubtraction - Multiplies the noise estimate. Higher values erase more of faint speech.
 */
export async function suppressNoise(
  samples: Float32Array,
  maxSuppressionDb: number,
  oversubtraction: number,
): Promise<void> {
  const fft = await loadFft(FFT_SAMPLES);
  const { signal, spectrum } = fft;
  const minGain = decibelsToGain(-maxSuppressionDb);
  const [powers, noise] = [0, 1].map(() => new Float64Array(HOP_SAMPLES));
  const overlap = new Float32Array(HOP_SAMPLES);
  for (let start = 0; start + FFT_SAMPLES <= samples.length; start += HOP_SAMPLES) {
    for (let i = 0; i < FFT_SAMPLES; i++) signal[i] = samples[start + i] * WINDOW[i];
    fft.forward();
    const isWarmingUp = start < 8 * HOP_SAMPLES;
    for (let bin = 0; bin < HOP_SAMPLES; bin++) {
      const power = spectrum[2 * bin] ** 2 + spectrum[2 * bin + 1] ** 2 + 1e-14;
      powers[bin] += POWER_SMOOTHING * (power - powers[bin]);
      noise[bin] = isWarmingUp ? powers[bin] : Math.min(noise[bin] * NOISE_RISE, powers[bin]);
      const gain = Math.max(minGain, 1 - (oversubtraction * noise[bin]) / powers[bin]) / FFT_SAMPLES;
      spectrum[2 * bin] *= gain;
      spectrum[2 * bin + 1] *= gain;
    }
    fft.inverse();
    for (let i = 0; i < HOP_SAMPLES; i++) {
      samples[start + i] = overlap[i] + signal[i] * WINDOW[i];
      overlap[i] = signal[HOP_SAMPLES + i] * WINDOW[HOP_SAMPLES + i];
    }
  }
  scaleTail(samples, minGain);
}

/** The last hops are in no whole window. */
function scaleTail(samples: Float32Array, gain: number): void {
  const processed = Math.max(0, Math.floor(samples.length / HOP_SAMPLES) - 1) * HOP_SAMPLES;
  for (let i = processed; i < samples.length; i++) samples[i] *= gain;
}
