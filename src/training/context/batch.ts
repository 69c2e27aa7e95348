import type { Tensor } from '@tensorflow/tfjs-core';
import { CLIP_ROWS, CONTEXT_FEATURES } from '../../models/context-model.ts';
import { perturbSpectrum } from '../conversation/augmentation.ts';
import type { TfjsGraph } from '../networks/tfjs-graph.ts';
import type { Random } from '../../simulation/random.ts';

export const BATCH_CLIPS = 128;

const { bands } = CONTEXT_FEATURES;

/** Concatenates the clips, each with a random shift of up to 2 bands and a random frequency response. */
export function augmentClips(spectrograms: readonly Float32Array[], random: Random): Float32Array {
  const batch = new Float32Array(spectrograms.length * CLIP_ROWS * bands);
  spectrograms.forEach((spectrogram, i) => {
    const clip = batch.subarray(i * spectrogram.length, (i + 1) * spectrogram.length);
    const shift = random.integer(-2, 2);
    for (let row = 0; row < clip.length; row += bands) {
      for (let band = 0; band < bands; band++) {
        clip[row + band] = spectrogram[row + Math.max(0, Math.min(bands - 1, band + shift))];
      }
    }
    perturbSpectrum(clip, bands, random);
  });
  return batch;
}

export const toRowTensor = ({ tf }: TfjsGraph, batch: Float32Array): Tensor =>
  tf.reshape(tf.tensor1d(batch), [1, -1, bands]);
