import { concat } from '../dsp/arrays.ts';
import { SteadyNoiseCounter } from '../dsp/steady-noise.ts';
import type { FsdResult, Model } from '../models/model.ts';
import type { Matrix } from '../models/network.ts';
import { IDLE_TOKENS } from '../models/streaming-model.ts';

/** Takes the next part of the spectrogram of some contiguous audio. */
export type SpeechDetector = (spectrogram: Matrix) => Promise<FsdResult>;

/** Starts a model's FSD on some audio. A streaming one skips long runs of steady noise, whose results are zeros. */
export function createSpeechDetector(model: Model): SpeechDetector {
  const runFsd = model.createFsd();
  if (model.kind === 'window') return (spectrogram) => runFsd({ spectrogram });

  const { bands, hopSamples, tokenSamples } = model.manifest.features;
  const tokenValues = (bands * tokenSamples) / hopSamples;
  const steadyNoise = new SteadyNoiseCounter();
  // The first tokens are never skipped, so this is set before it is read.
  let shapes: Record<keyof FsdResult, { columns: number; tokenValues: number }>;

  return async (spectrogram) => {
    const tokens = Array.from({ length: spectrogram.values.length / tokenValues }, (_, index) =>
      spectrogram.values.subarray(index * tokenValues, (index + 1) * tokenValues),
    );
    const indices = tokens.flatMap((rows, index) => (steadyNoise.addToken(rows, bands) > IDLE_TOKENS ? [] : [index]));
    const isWhole = indices.length === tokens.length;
    const input = isWhole ? spectrogram : { values: concat(indices.map((index) => tokens[index])), columns: bands };
    const result = indices.length > 0 ? await runFsd({ spectrogram: input }) : undefined;
    if (result) {
      const measure = ({ values, columns }: Matrix): typeof shapes.scores => ({
        columns,
        tokenValues: values.length / indices.length,
      });
      shapes = { scores: measure(result.scores), embeddings: measure(result.embeddings) };
    }
    if (isWhole) return result!;

    const scatter = (name: keyof FsdResult): Matrix => {
      const { columns, tokenValues: size } = shapes[name];
      const values = new Float32Array(tokens.length * size);
      indices.forEach((index, row) =>
        values.set(result![name].values.subarray(row * size, (row + 1) * size), index * size),
      );
      return { values, columns };
    };
    return { scores: scatter('scores'), embeddings: scatter('embeddings') };
  };
}
