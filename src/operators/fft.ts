import type { OperatorFunction } from 'rxjs';
import { freeBuffer } from '../dsp/arrays.ts';
import { loadFeatures } from '../models/features.ts';
import { resolveModel, type ModelOptions } from '../models/model.ts';
import { stage, type StageOptions } from '../streams/stage.ts';
import type { Marker, SpectrogramStep, Step } from './messages.ts';

/** The options of {@link fft}. */
export interface FftOptions extends ModelOptions, StageOptions {
  /** @internal Whether nothing else can read the samples. Steps come in order, so a buffer is then freed with its last. */
  ownsSamples?: boolean;
}

/** Converts each step's samples to a log-mel spectrogram, with the parameters in the model's manifest. */
export function fft(options: FftOptions = {}): OperatorFunction<Step | Marker, SpectrogramStep | Marker> {
  return stage<Step | Marker, SpectrogramStep | Marker>(
    'fft',
    async () => {
      const { features } = (await resolveModel(options)).manifest;
      const computeFeatures = await loadFeatures(features);
      return {
        receive(message) {
          if (message.type !== 'step') return [message];
          const { samples, ...step } = message;
          const values = computeFeatures(samples);
          if (options.ownsSamples) freeBuffer(samples);
          return [{ ...step, spectrogram: { values, columns: features.bands } }];
        },
      };
    },
    options,
  );
}
