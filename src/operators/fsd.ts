import type { OperatorFunction } from 'rxjs';
import { resolveModel, type ModelOptions } from '../models/model.ts';
import { stage, type StageOptions } from '../streams/stage.ts';
import { createSpeechDetector } from './speech-detector.ts';
import type { FsdStep, Marker, SpectrogramStep } from './messages.ts';

/**
 * The foreground speech detector. It adds `scores` and `embeddings` to each step. A streaming model is not run on
 * steady noise, whose scores are 0.
 */
export function fsd(
  options: ModelOptions & StageOptions = {},
): OperatorFunction<SpectrogramStep | Marker, FsdStep | Marker> {
  return stage<SpectrogramStep | Marker, FsdStep | Marker>(
    'fsd',
    async () => {
      const model = await resolveModel(options);
      let detectSpeech = createSpeechDetector(model);
      return {
        receive(message) {
          if (message.type === 'gap') detectSpeech = createSpeechDetector(model);
          if (message.type !== 'step') return [message];
          return detectSpeech(message.spectrogram).then((result) => [{ ...message, ...result }]);
        },
      };
    },
    options,
  );
}
