import { sum } from '../../dsp/arrays.ts';
import { approximatePowerOf10 } from '../../dsp/level.ts';
import { CLIP_ROWS, CONTEXT_FEATURES } from '../../models/context-model.ts';
import type { Random } from '../../simulation/random.ts';

const { bands } = CONTEXT_FEATURES;

/** Returns whether the power of a clip's strongest row is within 4 dB of the mean, as in a stationary background. */
export function isSteady(spectrogram: Float32Array): boolean {
  const power = spectrogram.map(approximatePowerOf10);
  const rows = Array.from({ length: CLIP_ROWS }, (_, row) => sum(power.subarray(row * bands, (row + 1) * bands)));
  return Math.max(...rows) < (2.5 * sum(rows)) / CLIP_ROWS;
}

/**
 * Adds `background` at 7 to 28 dB SNR, and usually reverberation. The teacher's targets come from the clean clip, so
 * the student learns to ignore both.
 */
export function degradeClip(spectrogram: Float32Array, background: Float32Array, random: Random): Float32Array {
  const [power, noise] = [new Float32Array(spectrogram.length), new Float32Array(spectrogram.length)];
  for (let i = 0; i < power.length; i++) {
    power[i] = approximatePowerOf10(spectrogram[i]);
    noise[i] = approximatePowerOf10(background[i]);
  }
  const noiseGain = (10 ** -random.uniform(0.7, 2.8) * sum(power)) / sum(noise);
  const decay = 10 ** (-6 / CLIP_ROWS / random.logUniform(0.15, 1));
  const echoGain = random.bernoulli(0.6) ? (1 - decay) * 10 ** random.uniform(-1.2, 0.2) : 0;
  const echo = new Float32Array(bands);
  for (let i = 0; i < power.length; i++) {
    const direct = power[i];
    const band = i % bands;
    power[i] = direct + echoGain * echo[band] + noiseGain * noise[i];
    echo[band] = decay * echo[band] + direct;
  }
  return power.map(Math.log10);
}
