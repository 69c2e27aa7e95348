import type * as Ort from 'onnxruntime-common';

/** What the portable code needs from its runtime. The import `#platform` selects the implementation. */
export interface Platform {
  /** The directory of the bundled models, as a path or URL that `joinPath` accepts. */
  getBundledModelDirectory(): string;
  joinPath(directory: string, name: string): string;
  readFile(path: string): Promise<Uint8Array>;
  /** Returns the SHA-256 digest in hexadecimal. A string is encoded as UTF-8. */
  computeSha256(data: Uint8Array | string): string;
  loadOnnxRuntime(): Promise<typeof Ort>;
  /** Resolves after pending timers and I/O callbacks have had a chance to run. */
  yieldToEventLoop(): Promise<void>;
}
