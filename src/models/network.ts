import type * as Ort from 'onnxruntime-common';
import { platform } from '#platform';
import { InputError } from '../common/errors.ts';
import { prepareQuantizedWeights } from './quantized-weights.ts';

/** A row-major matrix with one row for each time step. */
export interface Matrix {
  values: Float32Array;
  /** The number of values in a row. */
  columns: number;
}

export type Network<Result> = (inputs: object) => Promise<Result>;

/** Reads and parses one file of a model. Any failure becomes an `InputError` that names the file. */
export async function readModelFile<T>(
  directory: string,
  name: string,
  parse: (bytes: Uint8Array) => T | Promise<T>,
): Promise<T> {
  const path = platform.joinPath(directory, name);
  try {
    return await parse(await platform.readFile(path));
  } catch (error) {
    throw new InputError(path, error);
  }
}

/** Creates a function that runs an ONNX model on named matrices. With `rank` 3, each gets a batch axis of size 1. */
export async function loadNetwork<Result>(bytes: Uint8Array, rank: 2 | 3 = 3): Promise<Network<Result>> {
  // The exporter writes graphs that are already fused, so the optimizer would only slow the start.
  const session = await createSession(prepareQuantizedWeights(bytes), { graphOptimizationLevel: 'disabled' });
  const { Tensor } = await platform.loadOnnxRuntime();
  return async (inputs) => {
    const feeds: Record<string, Ort.Tensor> = {};
    for (const name of session.inputNames) {
      const { values, columns } = (inputs as Record<string, Matrix>)[name];
      feeds[name] = new Tensor('float32', values, [1, values.length / columns, columns].slice(-rank));
    }
    const outputs = Object.entries(await session.run(feeds));
    return Object.fromEntries(
      outputs.map(([name, { data, dims }]) => [name, { values: data, columns: dims[rank - 1] }]),
    ) as Result;
  };
}

/**
 * Creates a session on one thread. The networks are so small that a thread pool would cost more than it saves.
 *
 * @internal ONNX Runtime's types need the DOM's, so they stay out of the published declarations.
 */
export async function createSession(
  bytes: Uint8Array,
  options?: Ort.InferenceSession.SessionOptions,
): Promise<Ort.InferenceSession> {
  const { InferenceSession } = await platform.loadOnnxRuntime();
  return InferenceSession.create(bytes, {
    intraOpNumThreads: 1,
    interOpNumThreads: 1,
    logSeverityLevel: 3,
    ...options,
  });
}
