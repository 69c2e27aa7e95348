import { repeatToLength } from '../../../src/dsp/arrays.ts';
import { SAMPLE_RATE, WINDOW_SAMPLES } from '../../../src/dsp/grid.ts';
import { loadFeatures } from '../../../src/models/features.ts';
import type { Model } from '../../../src/models/model.ts';
import { LOOKAHEAD_TOKENS, MARKERS } from '../../../src/models/streaming-model.ts';

/** Runs both networks on each length of input, up to a window and its lookahead. */
export async function exerciseModel(model: Model): Promise<void> {
  const { features } = model.manifest;
  const computeFeatures = await loadFeatures(features);
  const chirp = Float32Array.from({ length: SAMPLE_RATE }, (_, index) => Math.sin(index ** 2 / SAMPLE_RATE));
  const maxTokenCount = WINDOW_SAMPLES / features.tokenSamples + (model.kind === 'streaming' ? LOOKAHEAD_TOKENS : 0);
  for (let tokenCount = 1; tokenCount <= maxTokenCount; tokenCount++) {
    const values = computeFeatures(repeatToLength(chirp, tokenCount * features.tokenSamples));
    const spectrogram = { values, columns: features.bands };
    const markers = { values: new Float32Array(tokenCount * MARKERS.length).fill(1), columns: MARKERS.length };
    const result = await model.createFsd()({ spectrogram });
    await (model.kind === 'streaming'
      ? model.createFusion()({ ...result, markers })
      : model.runFusion({ ...result, spectrogram }));
  }
}
