import { FRAMES_PER_SECOND } from '../../dsp/grid.ts';
import { LABELS, SETTINGS } from '../../common/events.ts';
import type { FsdOutputs, Phase, WindowArchitecture, WindowOutputs } from './architecture.ts';
import { CHANNELS, TIME, type WindowGraph } from './graph.ts';
import { addHead, limitDynamicRange } from './layers.ts';

// The four models of Liang et al. (2023), section 3.3, as baselines. docs/training.md lists where they differ.

/** 128 bands by 120 rows a window. */
const features = { fftSamples: 8000, hopSamples: 4000, bands: 128, lowHz: 20, highHz: 7990, tokenSamples: 16_000 };
const ROWS_PER_SECOND = 4;
const WIDTH = 128;

const CLASSIFY: Phase = { losses: ['labels', 'settings'], trainable: /^fusion\./ };
const PRETRAIN: Phase = { losses: ['speech'], trainable: /^fsd\./ };

/** The foreground speech detector's convolutions, on the whole window. */
export const liangFsd: WindowArchitecture = {
  kind: 'window',
  name: 'liang-fsd',
  features,
  learningRate: 0.01,
  steps: 15_000,
  phases: [CLASSIFY],
  fsd: applyEmptyFsd,
  fusion(g, { spectrogram, scores }) {
    const summary = g.mean(applyConvolutions(g, 'fusion', standardize(g, spectrogram)), TIME);
    const hidden = g.relu(g.normalize(g.dense('fusion.dense', summary, 2 * WIDTH)));
    return createOutputs(g, addHead(g, 'fusion.labels', hidden, 64, LABELS.length), hidden, scores);
  },
};

/** The speaker change detector. */
export const liangScd: WindowArchitecture = {
  kind: 'window',
  name: 'liang-scd',
  features,
  learningRate: 0.01,
  steps: 15_000,
  phases: [CLASSIFY],
  fsd: applyEmptyFsd,
  fusion(g, { spectrogram, scores }) {
    const summary = applyLstms(g, 'fusion', standardize(g, spectrogram));
    return createOutputs(g, applyClassifier(g, 'fusion', summary), summary, scores);
  },
};

/** The model that the paper proposes: a frozen FSD's embeddings and the spectrogram, joined in time for the LSTMs. */
export const liangFusion: WindowArchitecture = {
  kind: 'window',
  name: 'liang-fusion',
  features,
  learningRate: 0.01,
  steps: 15_000,
  phases: [PRETRAIN, CLASSIFY],
  fsd: applyForegroundFsd,
  fusion(g, { spectrogram, scores, embeddings }) {
    const foreground = g.conv('fusion.foreground', embeddings, WIDTH, { width: 3 });
    const general = g.conv('fusion.general', standardize(g, spectrogram), WIDTH, {
      width: ROWS_PER_SECOND,
      strided: true,
    });
    const summary = applyLstms(g, 'fusion', g.relu(g.append(foreground, general)));
    return createOutputs(g, applyClassifier(g, 'fusion', summary), summary, scores);
  },
};

/** Decision fusion: each input has its own LSTMs and classifier, and their probabilities are averaged. */
export const liangDecision: WindowArchitecture = {
  kind: 'window',
  name: 'liang-decision',
  features,
  learningRate: 0.01,
  steps: 15_000,
  phases: [PRETRAIN, CLASSIFY],
  fsd: applyForegroundFsd,
  fusion(g, { spectrogram, scores, embeddings }) {
    const foreground = applyLstms(g, 'fusion.foreground', embeddings);
    const general = applyLstms(g, 'fusion.general', standardize(g, spectrogram));
    const branchLogits = [
      applyClassifier(g, 'fusion.foreground', foreground),
      applyClassifier(g, 'fusion.general', general),
    ];
    return createOutputs(
      g,
      g.log(g.add(g.add(g.softmax(branchLogits[0]), g.softmax(branchLogits[1])), 1e-6)),
      general,
      scores,
    );
  },
};

/**
 * Subtracts each window's mean level. The paper subtracts one global mean, which leaves the input dependent on gain.
 */
function standardize<T>(g: WindowGraph<T>, spectrogram: T): T {
  const floored = limitDynamicRange(g, spectrogram);
  return g.mul(g.sub(floored, g.mean(g.mean(floored, CHANNELS), TIME)), 0.7);
}

function applyConvolutions<T>(g: WindowGraph<T>, name: string, input: T): T {
  const depths = [1, 64, WIDTH, WIDTH];
  return [1, 2, 3].reduce(
    (x, layer) => g.convPool2d(`${name}.conv${layer}`, x, depths[layer - 1], depths[layer]),
    input,
  );
}

function applyLstms<T>(g: WindowGraph<T>, name: string, input: T): T {
  const states = g.biLstm(`${name}.lstm2`, g.biLstm(`${name}.lstm1`, input, WIDTH), WIDTH);
  return g.mean(g.tanh(g.dense(`${name}.dense2`, g.tanh(g.dense(`${name}.dense1`, states, WIDTH)), 64)), TIME);
}

function applyClassifier<T>(g: WindowGraph<T>, name: string, summary: T): T {
  return g.dense(`${name}.labels.out`, summary, LABELS.length);
}

/** Processes each second independently. Its embedding is the output of the first fully connected layer. */
function applyForegroundFsd<T>(g: WindowGraph<T>, spectrogram: T): FsdOutputs<T> {
  const seconds = g.perClip(standardize(g, spectrogram), ROWS_PER_SECOND, (clips) =>
    applyConvolutions(g, 'fsd', clips),
  );
  const embeddings = g.relu(g.normalize(g.dense('fsd.dense', seconds, WIDTH)));
  return { embeddings, scores: repeatPerFrame(g, addHead(g, 'fsd.scores', embeddings, 64, 2)) };
}

/** The first stage of a model that has none. Its scores indicate no speech, so the model runs once for each window. */
function applyEmptyFsd<T>(g: WindowGraph<T>, spectrogram: T): FsdOutputs<T> {
  const zeros = g.mul(g.pool(g.slice(spectrogram, 0, 2), ROWS_PER_SECOND), 0);
  return { embeddings: zeros, scores: repeatPerFrame(g, g.sub(zeros, 10)) };
}

function repeatPerFrame<T>(g: WindowGraph<T>, perSecond: T): T {
  return g.reshapeChannels(g.concat(...Array<T>(FRAMES_PER_SECOND).fill(perSecond)), g.channels(perSecond));
}

/**
 * Assembles the outputs. These models do not predict turns, so each frame gets the speakers that the window's class
 * implies.
 */
function createOutputs<T>(g: WindowGraph<T>, labels: T, summary: T, scores: T): WindowOutputs<T> {
  const [conversation, otherSpeech] = [0, 1].map((label) => g.slice(g.softmax(labels), label, label + 1));
  const present = g.concat(g.add(conversation, otherSpeech), conversation, g.mul(conversation, 0));
  return {
    labels,
    speakers: g.add(g.mul(g.sub(present, 0.5), 20), g.mul(g.slice(scores, 0, 1), 0)),
    settings: g.dense('fusion.settings', summary, SETTINGS.length, { gain: 0.1 }),
  };
}
