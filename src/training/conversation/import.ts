import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { platform } from '#platform';
import { InputError } from '../../common/errors.ts';
import { NETWORKS } from '../../models/manifest.ts';
import { loadModel } from '../../models/model.ts';
import { ARCHITECTURES } from '../networks/architectures.ts';
import type { Architecture } from '../networks/architecture.ts';
import { readOnnxWeights } from '../networks/onnx-weights.ts';
import type { Weights } from '../networks/weights.ts';

export interface ImportedModel {
  architecture: Architecture;
  weights: Weights;
  hash: string;
}

/** Reads the architecture, weights and hash of an exported model, for fine-tuning. The default is the bundled model. */
export async function importModel(directory = platform.getBundledModelDirectory()): Promise<ImportedModel> {
  const { manifest, hash } = await loadModel(directory);
  const architecture = ARCHITECTURES.find(({ name }) => name === manifest.architecture);
  if (!architecture)
    throw new InputError(directory, `this release cannot train the architecture ${manifest.architecture}`);
  const files = await Promise.all(NETWORKS.map((name) => readFile(join(directory, `${name}.onnx`))));
  return { architecture, hash, weights: new Map(files.flatMap((bytes) => [...readOnnxWeights(bytes)])) };
}
