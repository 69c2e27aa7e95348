import { LABELS, SETTINGS } from '../../common/events.ts';
import { FRAMES_PER_TOKEN, TOKEN_SAMPLES } from '../../dsp/grid.ts';
import { CONTEXT_FEATURES } from '../../models/context-model.ts';
import { FRAME_OUTPUTS, LOOKAHEAD_TOKENS, PROVISIONAL_SPEAKERS } from '../../models/streaming-model.ts';
import type { FsdOutputs, StreamingArchitecture, StreamingOutputs } from './architecture.ts';
import { CHANNELS, type StreamingGraph } from './graph.ts';
import { addHead, listDelays, VOICE_WIDTH } from './layers.ts';
import { readMemory, REMEMBERED_SOUND_WIDTH, writeMemory, type TokenFrames } from './speaker-memory.ts';
import { poolVoices, SOUND_WIDTH, streamingFsd } from './streaming-fsd.ts';

const WIDTH = 112;
const LSTM_UNITS = 80;
/** Attention, and the peak that levels are relative to, cover this many tokens. */
const HISTORY_TOKENS = 60;

export const streaming: StreamingArchitecture = {
  kind: 'streaming',
  name: 'streaming',
  features: { ...CONTEXT_FEATURES, tokenSamples: TOKEN_SAMPLES },
  learningRate: 0.003,
  steps: 30_000,
  phases: [
    {
      losses: ['speech', 'identity'],
      trainable: /^(fsd|identity)\./,
      isVoicePretraining: true,
      fractions: { steps: 0.5, learningRate: 4 / 3 },
    },
    {
      losses: ['labels', 'settings', 'speakers', 'conversation', 'loudspeaker', 'speech', 'pairs', 'identity'],
      trainable: /./,
    },
  ],
  fsd: streamingFsd,
  fusion,
};

/** One row for each token. A padding token is all zeros. */
interface Tokens<T> {
  frames: TokenFrames<T>;
  /** The voice of the token's speech, as a unit vector. */
  voice: T;
  level: T;
  isPresent: T;
}

/**
 * Two rounds of an LSTM and a speaker memory, the second informed by the first, give the provisional speakers at once.
 * The final outputs are for the token `LOOKAHEAD_TOKENS` back, which is compared with the memory as it is now.
 */
function fusion<T>(g: StreamingGraph<T>, inputs: FsdOutputs<T> & { markers: T }): StreamingOutputs<T> {
  const { tokens, cues } = splitTokens(g, inputs);
  const { frames } = tokens;
  const addBlock = (name: string, x: T, ...extra: T[]): T => {
    const hidden = g.relu(g.dense(`${name}.hidden`, g.concat(g.normalize(x), ...extra), WIDTH));
    return g.add(x, g.dense(`${name}.out`, hidden, WIDTH, { gain: 0.4 }));
  };
  const addLstm = (name: string, x: T): T =>
    g.add(x, g.dense(`${name}.out`, g.lstm(`${name}.lstm`, g.normalize(x), LSTM_UNITS), WIDTH));

  let x = addLstm('fusion.first', addBlock('fusion.local', g.dense('fusion.cues', cues, WIDTH)));
  const firstMemory = writeMemory(g, 'fusion.first', g.normalize(x), frames);
  const similar = attendByVoice(g, 'fusion.similar', { ...tokens, x }, { ...tokens, x });
  x = addLstm('fusion.second', addBlock('fusion.firstRead', x, readMemory(g, firstMemory, frames), similar));
  const memory = writeMemory(g, 'fusion.second', g.normalize(x), frames);
  x = addBlock('fusion.secondRead', x, readMemory(g, memory, frames));
  const current = g.normalize(x);

  const delay = (value: T): T => g.delay(value, [LOOKAHEAD_TOKENS]);
  const neighborDelays = [0, LOOKAHEAD_TOKENS / 2, LOOKAHEAD_TOKENS - 2, LOOKAHEAD_TOKENS - 1, LOOKAHEAD_TOKENS];
  const neighbors = g.delay(current, neighborDelays);
  let y = g.add(
    g.slice(neighbors, g.channels(neighbors) - WIDTH, g.channels(neighbors)),
    g.dense('fusion.neighbors', neighbors, WIDTH, { gain: 0.5 }),
  );
  const [delayedFrames, isPresent] = [
    { transposedVoices: delay(frames.transposedVoices), levels: delay(frames.levels) },
    delay(tokens.isPresent),
  ];
  const query = { x: y, voice: delay(tokens.voice), level: g.max(delayedFrames.levels, CHANNELS), isPresent };
  const hindsight = g.concat(
    readMemory(g, memory, delayedFrames),
    attendByVoice(g, 'fusion.hindsight', query, { ...tokens, x }),
  );
  y = g.normalize(addBlock('fusion.final', addBlock('fusion.finalRead', y, g.mul(hindsight, isPresent))));

  const frameLogits = g.dense('fusion.frames', y, FRAMES_PER_TOKEN * FRAME_OUTPUTS.length, { gain: 0.1 });
  const provisional = g.dense('fusion.provisional', current, FRAMES_PER_TOKEN * PROVISIONAL_SPEAKERS.length, {
    gain: 0.1,
  });
  return {
    provisional: g.reshapeChannels(provisional, PROVISIONAL_SPEAKERS.length),
    frames: g.reshapeChannels(frameLogits, FRAME_OUTPUTS.length),
    labels: classifyWindow(g, y, g.sigmoid(frameLogits), isPresent, delay(g.slice(inputs.markers, 1, 2))),
    settings: addHead(g, 'fusion.settings', y, 24, SETTINGS.length),
    voices: tokens.voice,
  };
}

function splitTokens<T>(
  g: StreamingGraph<T>,
  { scores, embeddings, markers }: FsdOutputs<T> & { markers: T },
): { tokens: Tokens<T>; cues: T } {
  const isPresent = g.slice(markers, 0, 1);
  const gatherFrames = (x: T, from: number, to: number): T =>
    g.mul(g.reshapeChannels(g.slice(x, from, to), FRAMES_PER_TOKEN * (to - from)), isPresent);
  const voices = gatherFrames(embeddings, 0, VOICE_WIDTH);
  const levels = gatherFrames(embeddings, VOICE_WIDTH + SOUND_WIDTH, VOICE_WIDTH + SOUND_WIDTH + 1);
  const frames: TokenFrames<T> = {
    voices,
    transposedVoices: g.transposeSteps(voices, VOICE_WIDTH),
    sounds: gatherFrames(embeddings, VOICE_WIDTH, VOICE_WIDTH + REMEMBERED_SOUND_WIDTH),
    levels,
    speech: gatherFrames(scores, 1, 2),
  };
  const voice = poolVoices(g, voices, frames.speech);
  const level = g.max(levels, CHANNELS);
  const peak = g.max(g.delay(level, listDelays(HISTORY_TOKENS)), CHANNELS);
  const cues = g.concat(
    gatherFrames(embeddings, VOICE_WIDTH, VOICE_WIDTH + SOUND_WIDTH),
    g.mul(g.concat(gatherFrames(scores, 0, 1), frames.speech), 2),
    g.mul(g.mul(g.sub(levels, peak), 0.5), isPresent),
    g.mul(g.matMulSteps(g.delay(voice, [1, 2, 4]), frames.transposedVoices, VOICE_WIDTH), 2),
    g.mul(voice, 2),
    g.mul(isPresent, 2),
  );
  return { tokens: { frames, voice, level, isPresent }, cues };
}

type AttentionSide<T> = Omit<Tokens<T>, 'frames'> & { x: T };

/** Gathers what is known of the recent tokens that have a voice like the query's, and how much louder they were. */
function attendByVoice<T>(g: StreamingGraph<T>, name: string, query: AttentionSide<T>, source: AttentionSide<T>): T {
  const [keyWidth, valueWidth] = [16, 24];
  const projected = g.dense(`${name}.source`, g.normalize(source.x), keyWidth + valueWidth, { gain: 0.5 });
  const gathered = g.attend(
    g.concat(g.mul(query.voice, 6), g.dense(`${name}.query`, g.normalize(query.x), keyWidth, { gain: 0.3 })),
    g.concat(source.voice, g.slice(projected, 0, keyWidth)),
    g.concat(source.voice, g.slice(projected, keyWidth, keyWidth + valueWidth), source.level, source.isPresent),
    HISTORY_TOKENS,
  );
  const levelIndex = VOICE_WIDTH + valueWidth;
  const [level, weight] = [levelIndex, levelIndex + 1].map((index) => g.slice(gathered, index, index + 1));
  return g.concat(
    g.mul(g.matMulSteps(g.slice(gathered, 0, VOICE_WIDTH), query.voice, VOICE_WIDTH), 2),
    g.mul(g.slice(gathered, VOICE_WIDTH, levelIndex), 2),
    g.mul(g.sub(level, g.mul(query.level, weight)), query.isPresent),
  );
}

/** Gives the class of the window so far, from sums over its tokens. */
function classifyWindow<T>(g: StreamingGraph<T>, y: T, frameScores: T, isPresent: T, isWindowStart: T): T {
  const meanScores = g.mean(
    g.reshapeChannels(g.transposeSteps(frameScores, FRAME_OUTPUTS.length), FRAMES_PER_TOKEN),
    CHANNELS,
  );
  const evidence = g.sigmoid(g.sub(g.dense('fusion.labels.evidence', y, 18), 2));
  const terms = g.mul(g.concat(g.reshapeChannels(meanScores, FRAME_OUTPUTS.length), evidence, isPresent), isPresent);
  const sums = g.scan(g.mul(g.sub(isWindowStart, 1), g.constant(Array<number>(g.channels(terms)).fill(-1))), terms);
  const saturated = [2, 16].map((half) => g.div(sums, g.add(sums, half)));
  return addHead(g, 'fusion.labels', g.concat(g.mul(g.sub(g.concat(...saturated), 0.4), 4), y), 48, LABELS.length);
}
