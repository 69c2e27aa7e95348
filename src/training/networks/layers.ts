import { CHANNELS, TIME, type Graph, type WindowGraph } from './graph.ts';

/** In tens of dB. */
export const DYNAMIC_RANGE = 7.5;
/** The size of the unit vector that stands for a voice. */
export const VOICE_WIDTH = 32;

/** Raises whatever is far below the loudest sound, so that digital silence reads like any other quiet. */
export function limitDynamicRange<T>(g: WindowGraph<T>, spectrogram: T): T {
  return g.maximum(spectrogram, g.sub(g.max(g.max(spectrogram, CHANNELS), TIME), DYNAMIC_RANGE));
}

/** A hidden layer and a layer of logits. */
export function addHead<T>(g: Graph<T>, name: string, input: T, width: number, units: number): T {
  return g.dense(`${name}.out`, g.relu(g.dense(`${name}.hidden`, input, width)), units, { gain: 0.1 });
}

export function normalizeToUnit<T>(g: Graph<T>, x: T): T {
  return g.mul(g.normalize(x), g.channels(x) ** -0.5);
}

/** Returns the logit, for each pair of tokens, that one person speaks in both. */
export function compareVoices<T>(g: WindowGraph<T>, voices: T): T {
  return g.sub(g.matMul(g.mul(voices, 8), g.transpose(voices)), 4);
}

/** Returns the delays of the last `length` time steps, the current one first. */
export const listDelays = (length: number): number[] => Array.from({ length }, (_, delay) => delay);
