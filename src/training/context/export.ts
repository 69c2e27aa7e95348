import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  CONTEXT_CONTRACT,
  CONTEXT_FEATURES,
  CONTEXT_NETWORK_FILE,
  loadContextModel,
  getBundledContextDirectory,
  type ContextManifest,
} from '../../models/context-model.ts';
import { writeModelDirectory } from '../model-directory.ts';
import type { ExportOptions } from '../conversation/export.ts';
import { OnnxWindowGraph } from '../networks/onnx-window-graph.ts';
import { readOnnxWeights } from '../networks/onnx-weights.ts';
import { student } from '../networks/student.ts';
import type { Weights } from '../networks/weights.ts';

/** Writes a directory that `--context-model` accepts. */
export function exportContextModel(
  directory: string,
  { labels, weights, precision, training }: Omit<ExportOptions, 'architecture'> & { labels: readonly string[] },
): void {
  const g = new OnnxWindowGraph(weights, precision);
  const { speech, contexts } = student(g, g.input('spectrogram', CONTEXT_FEATURES.bands), labels.length);
  const bytes = g.encode('talkspan contexts', { speech: g.sigmoid(speech), contexts: g.softmax(contexts) });
  const manifest: ContextManifest = {
    ...CONTEXT_CONTRACT,
    labels: [...labels],
    weights: hash('sha256', bytes),
    training: { ...training, precision },
  };
  writeModelDirectory(directory, { [CONTEXT_NETWORK_FILE]: bytes }, manifest);
}

/** Reads the weights and hash of an exported context model, for fine-tuning. The default is the bundled model. */
export async function importContextModel(
  directory = getBundledContextDirectory(),
): Promise<{ weights: Weights; hash: string }> {
  const { hash } = await loadContextModel(directory);
  return { hash, weights: readOnnxWeights(await readFile(join(directory, CONTEXT_NETWORK_FILE))) };
}
