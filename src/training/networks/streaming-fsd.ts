import { FRAMES_PER_TOKEN } from '../../dsp/grid.ts';
import type { FsdOutputs } from './architecture.ts';
import { CHANNELS, type StreamingGraph } from './graph.ts';
import { DYNAMIC_RANGE, listDelays, normalizeToUnit, VOICE_WIDTH } from './layers.ts';

const ROWS_PER_FRAME = 4;
const WIDTH = 128;
/** An embedding is a unit vector for the voice, then features of the sound, then the level. */
export const SOUND_WIDTH = 23;
/** Added to log10 power, it makes every level positive, so that a state of zeros reads as silence. */
const LEVEL_OFFSET = 13;
/** The input is relative to the peak of this many tokens. */
const REFERENCE_TOKENS = 12;

/**
 * Causal residual convolutions at 20 and 10 steps a second, with a receptive field of 1.2 s. Only differences of level
 * reach them, so gain cannot matter. The absolute level goes past them, for fusion to compare over minutes.
 */
export function streamingFsd<T>(g: StreamingGraph<T>, spectrogram: T): FsdOutputs<T> {
  const bands = g.channels(spectrogram);
  const levels = g.add(g.max(g.reshapeChannels(spectrogram, ROWS_PER_FRAME * bands), CHANNELS), LEVEL_OFFSET);
  const tokenLevels = g.max(g.reshapeChannels(levels, FRAMES_PER_TOKEN), CHANNELS);
  const floor = g.sub(
    g.max(g.delay(tokenLevels, listDelays(REFERENCE_TOKENS)), CHANNELS),
    LEVEL_OFFSET + DYNAMIC_RANGE,
  );
  const aboveFloor = g.relu(g.sub(g.reshapeChannels(spectrogram, FRAMES_PER_TOKEN * ROWS_PER_FRAME * bands), floor));
  const rowPairs = g.reshapeChannels(aboveFloor, 2 * bands);
  const centered = g.sub(rowPairs, g.add(g.mul(g.mean(rowPairs, CHANNELS), 0.6), 1.5));

  const addResidual = (name: string, x: T, delays: number[]): T =>
    g.add(x, g.relu(g.dense(name, g.delay(x, delays), WIDTH, { gain: 0.5 })));
  let x = addResidual('fsd.fine', g.relu(g.dense('fsd.rows', centered, WIDTH)), [0, 1]);
  x = g.relu(g.dense('fsd.halve', g.reshapeChannels(x, 2 * WIDTH), WIDTH));
  x = addResidual('fsd.frames1', x, [0, 1, 2]);
  x = addResidual('fsd.frames2', x, [0, 3]);
  x = addResidual('fsd.frames3', x, [0, 5]);

  const voices = normalizeToUnit(g, g.dense('fsd.voice', x, VOICE_WIDTH));
  return {
    scores: g.dense('fsd.scores', x, 2, { gain: 0.1 }),
    embeddings: g.concat(voices, g.dense('fsd.sound', x, SOUND_WIDTH, { gain: 0.4 }), levels),
  };
}

/** Returns each token's voice as a unit vector, from its frames' voices and speech probabilities side by side. */
export function poolVoices<T>(g: StreamingGraph<T>, voices: T, speech: T): T {
  return normalizeToUnit(g, g.matMulSteps(g.add(speech, 0.05), voices, FRAMES_PER_TOKEN));
}
