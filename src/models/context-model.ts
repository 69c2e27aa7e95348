import { platform } from '#platform';
import { argmax, concat, repeatToLength, round, sum } from '../dsp/arrays.ts';
import { SAMPLE_RATE } from '../dsp/grid.ts';
import { measureRowsDbfs } from '../dsp/spectrogram.ts';
import type { ContextEvent } from '../common/events.ts';
import { assertFields, assertSha256, computeModelHash, MANIFEST_FILE } from './manifest.ts';
import { loadNetwork, readModelFile, type Matrix, type Network } from './network.ts';

export const getBundledContextDirectory = (): string =>
  platform.joinPath(platform.getBundledModelDirectory(), 'context');
export const CONTEXT_NETWORK_FILE = 'context.onnx';

/** The spectrogram parameters. They equal the bundled conversation model's, so that one FFT serves both. */
export const CONTEXT_FEATURES = { fftSamples: 512, hopSamples: 400, bands: 64, lowHz: 60, highHz: 7600 };
export const CLIP_ROWS = SAMPLE_RATE / CONTEXT_FEATURES.hopSamples;

/** The weight of one second's posterior in the prior of the next. The rest of the prior is uniform. */
const PERSISTENCE = 0.6;
/** A clip below this level is `silence`: it holds only converter noise, or the DC offset left by a louder second. */
const INAUDIBLE_DBFS = -85;

export const CONTEXT_CONTRACT = { kind: 'context', format: 1, features: CONTEXT_FEATURES };

export type ContextManifest = typeof CONTEXT_CONTRACT & {
  /** In the order of the classifier's outputs. */
  labels: string[];
  /** The SHA-256 of the network's file. */
  weights: string;
  training?: Record<string, unknown>;
};

type Outputs = Record<'speech' | 'contexts', Matrix>;

export type ContextPrediction = Pick<ContextEvent, 'label' | 'score' | 'levelDbfs'>;

/** Classifies the spectrogram of each clip. A clip shorter than 1 s is repeated to that length. */
export type ContextClassifier = (clips: Float32Array[]) => Promise<ContextPrediction[]>;

/** A loaded context model, from {@link loadContextModel}. Pipelines may share one. */
export interface ContextModel {
  manifest: ContextManifest;
  /** Identifies the labels and the weights. */
  hash: string;
  /** Creates a stateful classifier for contiguous audio: each clip must follow the previous one. */
  createClassifier(): ContextClassifier;
}

export interface ContextModelOptions {
  /** From `loadContextModel`. The default is the bundled model. */
  contextModel?: ContextModel;
}

let bundledModel: Promise<ContextModel> | undefined;

export async function resolveContextModel({ contextModel }: ContextModelOptions): Promise<ContextModel> {
  return contextModel ?? (bundledModel ??= loadContextModel());
}

/**
 * Loads a context model.
 *
 * @param directory - A directory that `talkspan train --context` wrote. The default is the bundled model's.
 * @throws `InputError` if a file is missing or invalid, or the network does not match the manifest's checksum.
 */
export async function loadContextModel(directory = getBundledContextDirectory()): Promise<ContextModel> {
  const manifest = await readModelFile(directory, MANIFEST_FILE, (bytes) => {
    const parsed = JSON.parse(new TextDecoder().decode(bytes)) as ContextManifest;
    assertFields(parsed, CONTEXT_CONTRACT, '');
    return parsed;
  });
  const network = await readModelFile(directory, CONTEXT_NETWORK_FILE, (bytes) => {
    assertSha256(bytes, manifest.weights);
    return loadNetwork<Outputs>(bytes);
  });
  const hash = computeModelHash(manifest.labels, manifest.weights);
  return { manifest, hash, createClassifier: () => createClassifier(network, manifest.labels) };
}

function createClassifier(network: Network<Outputs>, labels: readonly string[]): ContextClassifier {
  const { bands } = CONTEXT_FEATURES;
  let posterior = labels.map(() => 1 / labels.length);
  return async (clips) => {
    const values = concat(clips.map((clip) => repeatToLength(clip, CLIP_ROWS * bands)));
    const { speech, contexts } = await network({ spectrogram: { values, columns: bands } });
    if (contexts.columns !== labels.length)
      throw new Error(
        `the context model's ${MANIFEST_FILE} lists ${labels.length} labels; expected ${contexts.columns}, one for each output`,
      );
    return clips.map((clip, i) => {
      const [speechScore, levelDbfs] = [speech.values[i], round(measureRowsDbfs(clip, CONTEXT_FEATURES), 1)];
      posterior = posterior.map((previous) => PERSISTENCE * previous + (1 - PERSISTENCE) / labels.length);
      if (levelDbfs < INAUDIBLE_DBFS && labels.includes('silence')) return { label: 'silence', score: 1, levelDbfs };
      if (speechScore >= 0.5) return { label: 'speech', score: round(speechScore, 3), levelDbfs };
      const joint = posterior.map((prior, label) => prior * contexts.values[i * labels.length + label]);
      const total = sum(joint);
      posterior = joint.map((value) => value / total);
      const bestIndex = argmax(posterior);
      return { label: labels[bestIndex], score: round((1 - speechScore) * posterior[bestIndex], 3), levelDbfs };
    });
  };
}
