// Loading a model makes V8 compile most of ONNX Runtime, which takes more memory than everything else together, and
// inference needs little of that code. So the build loads the model once and records the engine's memory, and the
// watch restores it. V8 also keeps the whole binary in memory, so the build removes the code that is then unused.
import createEmscriptenModule from 'onnxruntime-web/ort-wasm-simd-threaded.mjs';
import { env } from 'onnxruntime-web/wasm';
import { loadModel, type Model } from '../../../src/models/model.ts';
import { configureRuntime } from '../../../src/platform/configure.ts';
import { ENGINE_FILE } from '../../../src/platform/web.ts';
import { instrumentFunctions, pruneFunctions } from './prune.ts';
import {
  createRecorder,
  createReplayer,
  WASM_PAGE_BYTES,
  type BundleFiles,
  type CallInterceptor,
  type FileReader,
} from './snapshot.ts';
import { exerciseModel } from './workload.ts';

const THREAD_COUNT = 1;
const LOG_LEVEL_WARNING = 2;
/** Where the instrumented engine marks its functions: at 256 MiB, far above its heap. */
const MARK_ADDRESS = 2 ** 28;

interface EngineHooks {
  intercept: CallInterceptor;
  /** Called before the engine starts. */
  onMemory?: (memory: WebAssembly.Memory) => void;
}

let engine: EngineHooks & { module: WebAssembly.Module };

/** Loads the model from the snapshot. */
export async function restoreModel(readFile: FileReader, onMemory?: EngineHooks['onMemory']): Promise<Model> {
  return loadInterceptedModel(readFile, { intercept: await createReplayer(readFile), onMemory });
}

/** Loads the model normally, and returns the files of the snapshot. */
export async function recordSnapshot(readFile: FileReader): Promise<BundleFiles> {
  const files: BundleFiles = {};
  await loadInterceptedModel(readFile, { intercept: createRecorder(files) });
  return files;
}

/** Restores and runs the model, and returns the engine's binary without the functions that this does not need. */
export async function pruneEngine(readFile: FileReader): Promise<BundleFiles> {
  const binary = await readFile(ENGINE_FILE);
  const readInstrumented: FileReader = async (path) =>
    path === ENGINE_FILE ? instrumentFunctions(binary, MARK_ADDRESS) : readFile(path);
  let marks = new Uint8Array();
  const model = await restoreModel(readInstrumented, (memory) => {
    memory.grow(MARK_ADDRESS / WASM_PAGE_BYTES);
    marks = new Uint8Array(memory.buffer, MARK_ADDRESS);
  });
  await exerciseModel(model);
  return { [ENGINE_FILE]: pruneFunctions(binary, marks) };
}

/** ONNX Runtime calls this in place of its Emscripten factory, as the default export of pipeline.mjs. */
export async function createEngine(options: object): Promise<object> {
  let memory!: WebAssembly.Memory;
  const exports = await createEmscriptenModule({
    ...options,
    instantiateWasm(imports, onInstance) {
      const importedValues = Object.values(imports).flatMap((namespace) => Object.values(namespace));
      memory = importedValues.find((value) => value instanceof WebAssembly.Memory)!;
      engine.onMemory?.(memory);
      onInstance(new WebAssembly.Instance(engine.module, imports), engine.module);
    },
  });
  const { _OrtInit: initialize, _OrtCreateSession: createSession } = exports;
  // ONNX Runtime awaits only the second of these, so the first is made in advance.
  const errorCode = await engine.intercept(memory, initialize, [THREAD_COUNT, LOG_LEVEL_WARNING]);
  return Object.assign(exports, {
    _OrtInit: () => errorCode,
    _OrtCreateSession: (...args: number[]) => engine.intercept(memory, createSession, args),
  });
}

async function loadInterceptedModel(readFile: FileReader, hooks: EngineHooks): Promise<Model> {
  const binary = await readFile(ENGINE_FILE);
  engine = { ...hooks, module: new WebAssembly.Module(binary) };
  // V8 keeps its own copy.
  binary.buffer.transfer(0);
  env.wasm.wasmPaths = { mjs: import.meta.url };
  configureRuntime({ readFile });
  return loadModel();
}
