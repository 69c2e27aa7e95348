import { platform } from '#platform';
import {
  checkNetwork,
  computeModelHash,
  MANIFEST_FILE,
  parseManifest,
  type Manifest,
  type NetworkName,
} from './manifest.ts';
import { loadNetwork, readModelFile, type Matrix, type Network } from './network.ts';
import { createStreamFactory } from './stateful-network.ts';
import type { StreamingFusionInputs, StreamingFusionResult } from './streaming-model.ts';

/** What the foreground speech detector gives for some audio. */
export interface FsdResult {
  /** For each 100 ms, the probability that someone as near as a wearer speaks, and that anyone speaks. */
  scores: Matrix;
  /** Features for fusion, whose layout is the model's own. */
  embeddings: Matrix;
}

/** What a windowed model's fusion gives for up to 30 s. All are probabilities, in the order of the manifest's lists. */
export interface WindowFusionResult {
  /** One row. */
  labels: Matrix;
  /** One row for each 100 ms. */
  speakers: Matrix;
  /** One row. */
  settings: Matrix;
}

/** What every conversation model has. */
export interface BaseModel {
  manifest: Manifest;
  /** Identifies the weights and features, in 16 hexadecimal digits. */
  hash: string;
  /** Starts the foreground speech detector on a stream. The result takes its spectrogram, piece by piece. */
  createFsd(): (inputs: { spectrogram: Matrix }) => Promise<FsdResult>;
}

/** A model that classifies each window alone, as those of releases up to 0.2.0 and the paper's do. */
export interface WindowModel extends BaseModel {
  kind: 'window';
  /** Runs fusion on up to 30 s. */
  runFusion(inputs: FsdResult & { spectrogram: Matrix }): Promise<WindowFusionResult>;
}

/** A model that carries a memory of the wearer through a stream. */
export interface StreamingModel extends BaseModel {
  kind: 'streaming';
  /** Starts fusion on a stream, with an empty memory. */
  createFusion(): (inputs: StreamingFusionInputs) => Promise<StreamingFusionResult>;
}

/** Loaded weights. A model holds no state of any stream, so any number of streams may share one. */
export type Model = WindowModel | StreamingModel;

/** The options of whatever runs a conversation model. */
export interface ModelOptions {
  /** From `loadModel`. The default is the bundled model. */
  model?: Model;
}

let bundledModel: Promise<Model> | undefined;

/** Returns the model of some options, or else the bundled one, which is loaded once. */
export async function resolveModel({ model }: ModelOptions): Promise<Model> {
  return model ?? (bundledModel ??= loadModel());
}

/**
 * Loads a conversation model.
 *
 * @param directory - A directory that `talkspan train` wrote. The default is the bundled model's.
 * @throws {@link InputError} that names the file, and the field or digest that does not match.
 */
export async function loadModel(directory = platform.getBundledModelDirectory()): Promise<Model> {
  const manifest = await readModelFile(directory, MANIFEST_FILE, (bytes) =>
    parseManifest(new TextDecoder().decode(bytes)),
  );
  const { stateSizes } = manifest;
  const readNetwork = <Result>(name: NetworkName): Promise<Network<Result>> =>
    readModelFile(directory, `${name}.onnx`, (bytes) => {
      checkNetwork(manifest, name, bytes);
      return loadNetwork<Result>(bytes, stateSizes ? 2 : 3);
    });
  const base = { manifest, hash: computeModelHash(manifest.features, manifest.weights) };
  if (stateSizes) {
    return {
      ...base,
      kind: 'streaming',
      createFsd: createStreamFactory(await readNetwork('fsd'), stateSizes.fsd),
      createFusion: createStreamFactory(await readNetwork('fusion'), stateSizes.fusion),
    };
  }
  const runFsd = await readNetwork<FsdResult>('fsd');
  return { ...base, kind: 'window', createFsd: () => runFsd, runFusion: await readNetwork('fusion') };
}
