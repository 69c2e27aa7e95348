import { platform } from '#platform';
import type { Platform } from './platform.ts';

/** Replacements for what the core takes from its runtime. */
export interface RuntimeOptions {
  /**
   * Returns the bytes of a model file, such as `models/manifest.json`. Outside Node it also reads the inference engine,
   * `ort-wasm-simd-threaded.wasm`. The default is `fs.readFile` in Node, and `fetch` elsewhere.
   */
  readFile?: (path: string) => Promise<Uint8Array>;
  /**
   * Returns an object with ONNX Runtime's `InferenceSession` and `Tensor`. It may be called many times. The default
   * is onnxruntime-node in Node, and onnxruntime-web elsewhere.
   */
  loadOnnxRuntime?: () => Promise<{ InferenceSession: unknown; Tensor: unknown }>;
}

/**
 * Sets how the core reads files and runs networks, for the whole program. Call it before the first model is loaded.
 *
 * @param options - An omitted field keeps its current value.
 */
export function configureRuntime({ readFile, loadOnnxRuntime }: RuntimeOptions): void {
  if (readFile) platform.readFile = readFile;
  if (loadOnnxRuntime) platform.loadOnnxRuntime = loadOnnxRuntime as Platform['loadOnnxRuntime'];
}
