import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { compileFunction } from 'node:vm';
import type * as LiteRt from '@litertjs/core';
import { InputError } from '../../common/errors.ts';
import { readTable } from '../../io/table.ts';

export const YAMNET_SAMPLES = 15_600;

export interface Yamnet {
  /** For each output, the name of its AudioSet class, and the context to which that maps or `ignored`. */
  names: string[];
  contexts: string[];
  /** The logit of each class, from the first `YAMNET_SAMPLES` of a clip. */
  computeLogits(samples: Float32Array): Promise<Float32Array>;
}

/** Loads YAMNet from a directory that holds Google's `yamnet.tflite` and a `class_map.tsv`. */
export async function loadYamnet(directory: string): Promise<Yamnet> {
  const classes = await readTable(join(directory, 'class_map.tsv'), ['name', 'context']);
  const { loadAndCompile, Tensor } = await loadLiteRt();
  const path = join(directory, 'yamnet.tflite');
  const model = await readModelWithoutSigmoid(path)
    .then((bytes) => loadAndCompile(bytes, { accelerator: 'wasm' }))
    .catch((error: unknown) => Promise.reject(new InputError(path, error)));
  return {
    names: classes.map((row) => row.getText('name')),
    contexts: classes.map((row) => row.getText('context')),
    async computeLogits(samples) {
      const clip = new Tensor(samples.slice(0, YAMNET_SAMPLES), [YAMNET_SAMPLES]);
      const [output] = await model.run(clip);
      const logits = Float32Array.from(output.toTypedArray());
      clip.delete();
      output.delete();
      return logits;
    },
  };
}

/**
 * Reads the model, and bypasses its sigmoid. The scores are quantized in steps of 1/256, so nearly all are 0. The last
 * two operators are the sigmoid and a dequantization; giving the second the input of the first yields logits.
 */
async function readModelWithoutSigmoid(path: string): Promise<Uint8Array> {
  const { ByteBuffer } = await import('flatbuffers');
  const file = new ByteBuffer(readFileSync(path));
  const [SUBGRAPHS, OPERATORS, INPUTS] = [2, 3, 1];
  const getElementOffset = (table: number, field: number, index: number): number => {
    const vector = table + file.__offset(table, 4 + 2 * field);
    return file.__vector(vector) + 4 * (index < 0 ? file.__vector_len(vector) + index : index);
  };
  const graph = file.__indirect(getElementOffset(file.__indirect(0), SUBGRAPHS, 0));
  const [sigmoid, last] = [-2, -1].map((index) =>
    getElementOffset(file.__indirect(getElementOffset(graph, OPERATORS, index)), INPUTS, 0),
  );
  file.writeInt32(last, file.readInt32(sigmoid));
  return file.bytes();
}

/** Loads LiteRT.js, after defining the web worker globals that it requires. */
async function loadLiteRt(): Promise<typeof LiteRt> {
  const require = createRequire(import.meta.url);
  const importScripts = (path: string): void => {
    const source = `${readFileSync(path, 'utf8')}; return ModuleFactory;`;
    const evaluate = compileFunction(source, ['require', '__dirname', '__filename']);
    Object.assign(globalThis, { ModuleFactory: evaluate.call(globalThis, require, dirname(path), path) as unknown });
  };
  Object.assign(globalThis, { self: globalThis, importScripts }, 'navigator' in globalThis ? {} : { navigator: {} });
  const liteRt = await import('@litertjs/core').catch((cause: unknown) => {
    throw new Error('the teacher needs "npm install @litertjs/core flatbuffers"', { cause });
  });
  await liteRt.loadLiteRt(join(dirname(require.resolve('@litertjs/core')), '../wasm/'));
  return liteRt;
}
