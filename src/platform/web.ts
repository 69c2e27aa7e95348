import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import type * as Ort from 'onnxruntime-common';
import type { Platform } from './platform.ts';

/** The WebAssembly binary of onnxruntime-web. */
export const ENGINE_FILE = 'ort-wasm-simd-threaded.wasm';

let onnxRuntime: Promise<typeof Ort> | undefined;

/** The platform of every runtime but Node. Paths are URLs, relative to the page or the worker's script. */
export const platform: Platform = {
  getBundledModelDirectory: () => 'models',
  joinPath: (directory, name) => `${directory.replace(/\/$/, '')}/${name}`,
  readFile: fetchFile,
  // `crypto.subtle` is asynchronous, and missing outside secure contexts.
  computeSha256: (data) => bytesToHex(sha256(typeof data === 'string' ? utf8ToBytes(data) : data)),
  loadOnnxRuntime: () => (onnxRuntime ??= loadOnnxRuntimeWeb()),
  yieldToEventLoop: () => new Promise((resolve) => setTimeout(resolve, 0)),
};

/** Downloads a file. It fails with the HTTP status if that is not a success. */
export async function fetchFile(url: string): Promise<Uint8Array<ArrayBuffer>> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`GET ${response.url} returned HTTP status ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

async function loadOnnxRuntimeWeb(): Promise<typeof Ort> {
  const { env, InferenceSession, Tensor } = await import('onnxruntime-web/wasm');
  env.wasm.numThreads = 1;
  if (!env.wasm.wasmPaths) env.wasm.wasmBinary ??= await platform.readFile(ENGINE_FILE);

  // All sessions share one WebAssembly stack, so no two calls into the engine may overlap.
  let lastCall: Promise<unknown> = Promise.resolve();
  const enqueueCall = <Result>(call: () => Promise<Result>): Promise<Result> => (lastCall = lastCall.then(call, call));

  async function create(model: Uint8Array, options?: object): Promise<object> {
    const session = await enqueueCall(() => InferenceSession.create(model, options));
    const run = session.run.bind(session);
    return Object.assign(session, { run: (...args: Parameters<typeof run>) => enqueueCall(() => run(...args)) });
  }
  return { InferenceSession: { create }, Tensor } as unknown as typeof Ort;
}
