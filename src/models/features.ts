import { repeatToLength } from '../dsp/arrays.ts';
import { STEP_SAMPLES, TOKEN_SAMPLES } from '../dsp/grid.ts';
import { loadSpectrogram } from '../dsp/spectrogram.ts';
import type { Features } from './manifest.ts';

/**
 * Returns the function that computes a model's input from contiguous audio. Each segment is analyzed alone: a token for
 * a streaming model, and a step for a windowed one. A last, partial token is filled up by repeating its segment.
 */
export async function loadFeatures(features: Features): Promise<(samples: Float32Array) => Float32Array> {
  const computeSpectrogram = await loadSpectrogram(features);
  const { tokenSamples, hopSamples, bands } = features;
  const segmentSamples = tokenSamples === TOKEN_SAMPLES ? TOKEN_SAMPLES : STEP_SAMPLES;
  return (samples) => {
    const paddedLength = Math.ceil(samples.length / tokenSamples) * tokenSamples;
    const rows = new Float32Array((paddedLength / hopSamples) * bands);
    for (let start = 0; start < samples.length; start += segmentSamples) {
      const segment = samples.subarray(start, start + segmentSamples);
      const padded = repeatToLength(segment, Math.min(segmentSamples, paddedLength - start));
      computeSpectrogram(padded, rows.subarray((start / hopSamples) * bands));
    }
    return rows;
  };
}
