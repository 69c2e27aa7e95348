import { FRAMES_PER_TOKEN } from '../../dsp/grid.ts';
import { CHANNELS, type StreamingGraph } from './graph.ts';
import { VOICE_WIDTH } from './layers.ts';

/** The frames of each token, side by side. */
export interface TokenFrames<T> {
  voices: T;
  /** The same, with one row for each dimension of a voice. */
  transposedVoices: T;
  /** The features of the sound that are remembered. */
  sounds: T;
  levels: T;
  /** The probability that anyone speaks. */
  speech: T;
}

export const REMEMBERED_SOUND_WIDTH = 6;
/** A slot holds sums of a voice, features of the sound and a level, and last the weight of the frames in those sums. */
const SLOT_WIDTH = VOICE_WIDTH + REMEMBERED_SOUND_WIDTH + 2;

/**
 * How fast each slot forgets, as time constants in tokens: of speech that is written to it, and of any input. The
 * first two can keep a wearer through long silences; the others follow whoever has spoken lately.
 */
const SLOTS = [
  { writtenTokens: 160, elapsedTokens: 4_000 },
  { writtenTokens: 50, elapsedTokens: 1_200 },
  { writtenTokens: 40, elapsedTokens: 160 },
  { writtenTokens: 16, elapsedTokens: 40 },
];
/** The weight, in tokens, at which a slot's means count half. It keeps an empty slot finite. */
const PRIOR_WEIGHT = 0.3;

/** Gated running means of the voices and levels so far. A learned gate chooses the frames for each slot. */
export function writeMemory<T>(g: StreamingGraph<T>, name: string, x: T, frames: TokenFrames<T>): T {
  const logits = g.dense(`${name}.gates`, x, SLOTS.length * FRAMES_PER_TOKEN, { gain: 0.5 });
  const gates = g.mul(g.sigmoid(logits), g.concat(...SLOTS.map(() => g.mul(frames.speech, 1 / FRAMES_PER_TOKEN))));
  const levels = g.reshapeChannels(frames.levels, 1);
  const content = g.concat(
    g.reshapeChannels(frames.voices, VOICE_WIDTH),
    g.reshapeChannels(frames.sounds, REMEMBERED_SOUND_WIDTH),
    levels,
    createOnes(g, levels),
  );
  const written = g.matMulSteps(gates, g.reshapeChannels(content, FRAMES_PER_TOKEN * SLOT_WIDTH), FRAMES_PER_TOKEN);

  const meanGates = g.reshapeChannels(g.mean(g.reshapeChannels(gates, FRAMES_PER_TOKEN), CHANNELS), SLOTS.length);
  const decay = g.add(
    g.mul(meanGates, g.constant(SLOTS.map(({ writtenTokens }) => -FRAMES_PER_TOKEN / writtenTokens))),
    g.constant(SLOTS.map(({ elapsedTokens }) => 1 - 1 / elapsedTokens)),
  );
  const repeated = g.mul(g.reshapeChannels(decay, 1), g.constant(Array<number>(SLOT_WIDTH).fill(1)));
  const sums = g.reshapeChannels(g.scan(g.reshapeChannels(repeated, SLOTS.length * SLOT_WIDTH), written), SLOT_WIDTH);

  const weights = g.slice(sums, SLOT_WIDTH - 1, SLOT_WIDTH);
  return g.concat(g.div(sums, g.add(weights, PRIOR_WEIGHT)), g.div(weights, g.add(weights, 12)));
}

/** Compares each frame's voice and level with each slot, and the slots with each other. Gain cancels out of all of it. */
export function readMemory<T>(
  g: StreamingGraph<T>,
  memory: T,
  frames: Pick<TokenFrames<T>, 'transposedVoices' | 'levels'>,
): T {
  const readField = (from: number, to: number): T =>
    g.reshapeChannels(g.slice(memory, from, to), SLOTS.length * (to - from));
  const voices = readField(0, VOICE_WIDTH);
  const levelsAndWeights = readField(SLOT_WIDTH - 2, SLOT_WIDTH);
  const levelDifferences = g.matMulSteps(
    levelsAndWeights,
    g.concat(createOnes(g, frames.levels), g.mul(frames.levels, -1)),
    2,
  );
  return g.concat(
    g.mul(g.matMulSteps(voices, frames.transposedVoices, VOICE_WIDTH), 2),
    g.mul(g.matMulSteps(voices, g.transposeSteps(voices, VOICE_WIDTH), VOICE_WIDTH), 2),
    g.mul(levelDifferences, 0.5),
    readField(VOICE_WIDTH, SLOT_WIDTH - 2),
    readField(SLOT_WIDTH - 1, SLOT_WIDTH + 1),
  );
}

const createOnes = <T>(g: StreamingGraph<T>, like: T): T => g.add(g.mul(like, 0), 1);
