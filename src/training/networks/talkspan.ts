import { LABELS, SETTINGS, SPEAKERS } from '../../common/events.ts';
import { CONTEXT_FEATURES } from '../../models/context-model.ts';
import type { FsdOutputs, Phase, WindowArchitecture, WindowOutputs } from './architecture.ts';
import { CHANNELS, TIME, type WindowGraph } from './graph.ts';
import { addHead, compareVoices, limitDynamicRange, normalizeToUnit, VOICE_WIDTH } from './layers.ts';

const ROWS_PER_FRAME = 4;
const FRAMES_PER_TOKEN = 3;

const FSD_WIDTH = 96;
const FUSION_WIDTH = 64;

const PHASE: Phase = { losses: ['labels', 'settings', 'speakers', 'speech', 'pairs', 'identity'], trainable: /./ };

/** The windowed network of releases up to 0.2.0. Models and checkpoints store its name. */
export const talkspan: WindowArchitecture = {
  kind: 'window',
  name: 'talkspan',
  features: { ...CONTEXT_FEATURES, tokenSamples: 4800 },
  learningRate: 0.004,
  steps: 15_000,
  phases: [PHASE, { ...PHASE, fractions: { steps: 2 / 3, learningRate: 0.5 } }],
  fsd,
  fusion,
};

/**
 * Applies residual convolutions at 40, 20 and 10 rows a second. The input is relative to its own level, so gain has no
 * effect.
 */
function fsd<T>(g: WindowGraph<T>, spectrogram: T): FsdOutputs<T> {
  const floored = limitDynamicRange(g, spectrogram);
  const level = g.mean(floored, CHANNELS);
  const input = g.sub(floored, g.mul(g.add(level, g.max(level, TIME)), 0.5));
  const context = g.dense('fsd.context', g.concat(g.mean(input, TIME), g.min(input, TIME)), FSD_WIDTH, { gain: 0.5 });
  const residual = (x: T, name: string): T => g.relu(g.add(x, g.conv(name, x, FSD_WIDTH, { width: 3, gain: 0.4 })));

  const rows = g.relu(g.add(g.conv('fsd.rows', input, FSD_WIDTH, { width: 3 }), context));
  const halved = g.relu(g.conv('fsd.halve', rows, FSD_WIDTH, { width: 2, strided: true }));
  const fine = ['fsd.fine1', 'fsd.fine2', 'fsd.fine3'].reduce(residual, halved);
  const frames = ['fsd.frames1', 'fsd.frames2'].reduce(residual, g.pool(fine, 2));
  const tokens = g.relu(g.conv('fsd.tokens', frames, FSD_WIDTH, { width: FRAMES_PER_TOKEN, strided: true }));

  const voice = normalizeToUnit(g, g.conv('fsd.voice', tokens, VOICE_WIDTH, { width: 3 }));
  return {
    scores: g.dense('fsd.scores', frames, 2, { gain: 0.1 }),
    embeddings: g.concat(voice, g.dense('fsd.sound', tokens, FUSION_WIDTH, { gain: 0.5 })),
  };
}

/**
 * Refines each token's speaker embedding with the whole window. Each attention layer then combines learned attention
 * with attention by speaker similarity, so that a token has its speaker's overall level, distance and amount of speech.
 */
function fusion<T>(
  g: WindowGraph<T>,
  { spectrogram, scores, embeddings }: FsdOutputs<T> & { spectrogram: T },
): WindowOutputs<T> {
  const stepVoices = g.slice(embeddings, 0, VOICE_WIDTH);
  const sounds = g.slice(embeddings, VOICE_WIDTH, g.channels(embeddings));
  const activity = g.add(g.pool(scores, FRAMES_PER_TOKEN), 0.01);
  const activityWeights = g.div(activity, g.sum(activity, TIME));
  const speechWeights = g.transpose(g.slice(activityWeights, 1, 2));
  const silence = g.sub(g.slice(activity, 1, 2), 1.05);
  const silenceWeights = g.transpose(g.div(silence, g.sum(silence, TIME)));
  const local = (name: string, x: T, width: number, units: number): T => {
    const hidden = g.relu(g.conv(`${name}.local`, g.normalize(x), units, { width }));
    return g.add(x, g.dense(`${name}.mix`, hidden, FUSION_WIDTH, { gain: 0.3 }));
  };

  const { spectra, levels, noiseFloor } = computeRelativeSpectra(g, spectrogram, speechWeights);
  const frameScores = g.reshapeChannels(scores, FRAMES_PER_TOKEN * g.channels(scores));
  const voiceDeviation = g.mul(g.sub(stepVoices, g.matMul(speechWeights, stepVoices)), g.slice(activity, 1, 2));
  const cues = g.concat(spectra, g.mul(g.concat(levels, frameScores, g.mul(voiceDeviation, 3)), 2));
  let tokens = local('fusion.0', g.add(sounds, g.dense('fusion.cues', cues, FUSION_WIDTH)), 5, 64);

  const voices = normalizeToUnit(
    g,
    g.add(stepVoices, g.dense('fusion.voice', g.normalize(tokens), VOICE_WIDTH, { gain: 0.03 })),
  );
  const similarity = g.sigmoid(compareVoices(g, voices));
  const sameVoiceActivity = g.matMul(similarity, activityWeights);
  const sameVoiceWeights = g.div(g.mul(similarity, speechWeights), g.slice(sameVoiceActivity, 1, 2));
  const voiceAffinity = g.matMul(voices, g.matMul(g.transpose(voices), activityWeights));
  tokens = g.add(
    tokens,
    g.dense('fusion.kin', g.mul(g.sub(g.concat(sameVoiceActivity, voiceAffinity), 0.6), 4), FUSION_WIDTH),
  );

  for (const layer of [1, 2, 3]) {
    const name = `fusion.${layer}`;
    const x = g.normalize(tokens);
    const [queries, keys] = ['queries', 'keys'].map((part) => g.dense(`${name}.${part}`, x, 32, { gain: 0.5 }));
    const weights = g.softmax(g.matMul(g.mul(queries, 32 ** -0.5), g.transpose(keys)));
    const gathered = g.concat(g.matMul(weights, x), g.matMul(sameVoiceWeights, x));
    tokens = g.add(tokens, g.dense(`${name}.gather`, gathered, FUSION_WIDTH, { gain: 0.3 }));
    if (layer < 3) tokens = local(name, tokens, 3, 80);
  }

  const x = g.normalize(tokens);
  const perToken = g.dense('fusion.speakers', x, FRAMES_PER_TOKEN * SPEAKERS.length, { gain: 0.1 });
  const speakers = g.reshapeChannels(perToken, SPEAKERS.length);
  const logSpeechDuration = g.log(g.add(g.mul(g.sum(g.sigmoid(speakers), TIME), 0.1), 0.3));
  return {
    voices,
    speakers,
    labels: addHead(
      g,
      'fusion.labels',
      g.concat(g.mean(x, TIME), g.mul(g.max(x, TIME), 0.5), logSpeechDuration),
      48,
      LABELS.length,
    ),
    settings: addHead(
      g,
      'fusion.settings',
      g.concat(g.mean(x, TIME), g.matMul(silenceWeights, sounds), noiseFloor),
      32,
      SETTINGS.length,
    ),
  };
}

/**
 * Computes the level and spectrum relative to the speech of the whole window, which the FSD cannot do from one step.
 */
function computeRelativeSpectra<T>(
  g: WindowGraph<T>,
  spectrogram: T,
  speechWeights: T,
): Record<'spectra' | 'levels' | 'noiseFloor', T> {
  const frames = limitDynamicRange(g, g.pool(spectrogram, ROWS_PER_FRAME));
  const averageOverSpeech = (x: T): T => g.matMul(speechWeights, x);
  const peaks = g.reshapeChannels(g.max(frames, CHANNELS), FRAMES_PER_TOKEN);
  const tokens = g.pool(frames, FRAMES_PER_TOKEN);
  const speechSpectrum = averageOverSpeech(tokens);
  const noiseFloor = g.min(tokens, TIME);
  return {
    spectra: g.mul(g.sub(tokens, speechSpectrum), 0.5),
    levels: g.sub(peaks, averageOverSpeech(g.max(peaks, CHANNELS))),
    noiseFloor: g.sub(noiseFloor, g.mean(noiseFloor, CHANNELS)),
  };
}
