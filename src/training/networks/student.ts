import { CLIP_ROWS } from '../../models/context-model.ts';
import { CHANNELS, TIME, type WindowGraph } from './graph.ts';
import { addHead, limitDynamicRange } from './layers.ts';

const WIDTH = 96;
const WIDE = 128;

/** The context network's outputs, one row for each second. */
export interface StudentOutputs<T> {
  /** The logit that someone present is speaking. */
  speech: T;
  /** The logit of each context, conditional on no speech. */
  contexts: T;
  /** The embedding that is the input of both heads. */
  summary: T;
}

/** The context network: convolutions over each second alone, then a speech filter and a classifier side by side. */
export function student<T>(g: WindowGraph<T>, spectrogram: T, classes: number): StudentOutputs<T> {
  const summary = g.perClip(spectrogram, CLIP_ROWS, (clips) => computeEmbedding(g, clips));
  return {
    summary,
    speech: addHead(g, 'filter', summary, 32, 1),
    contexts: addHead(g, 'contexts', summary, 96, classes),
  };
}

function computeEmbedding<T>(g: WindowGraph<T>, clips: T): T {
  const floored = limitDynamicRange(g, clips);
  const peakLevel = g.max(g.max(floored, CHANNELS), TIME);
  const spectrum = g.mean(floored, TIME);
  const shape = g.sub(spectrum, g.mean(spectrum, CHANNELS));
  // The tanh saturates, so absolute level matters only for quiet clips, where it separates silence from a hum.
  const level = g.tanh(g.mul(g.add(peakLevel, 0.5), 0.5));
  const steady = g.dense('trunk.steady', g.concat(g.mul(shape, 0.5), g.mul(level, 3)), WIDTH, { gain: 0.5 });
  const residual = (x: T, name: string): T => g.relu(g.add(x, g.conv(name, x, g.channels(x), { width: 3, gain: 0.4 })));

  const rows = g.relu(g.add(g.conv('trunk.rows', g.sub(floored, spectrum), WIDTH, { width: 3, gain: 2 }), steady));
  const halved = g.relu(g.conv('trunk.halve', rows, WIDTH, { width: 2, strided: true }));
  const fine = ['trunk.fine1', 'trunk.fine2'].reduce(residual, halved);
  const quartered = g.relu(g.conv('trunk.quarter', fine, WIDE, { width: 2, strided: true }));
  const coarse = residual(quartered, 'trunk.coarse');
  const pooled = g.concat(g.mean(fine, TIME), g.mean(coarse, TIME), g.mul(g.max(coarse, TIME), 0.5));
  return g.relu(g.dense('trunk.summary', g.normalize(pooled), 256));
}
