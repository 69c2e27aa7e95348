// The parts of Bare and of untyped modules that are used. Declaring them here lets the project be type-checked and linted
// without installing the watch app's dependencies.

declare const Bare: { exit(code: number): never };

declare module 'bare-pipe' {
  export default class Pipe {
    constructor(fileDescriptor: number);
    write(bytes: Buffer): boolean;
    end(): void;
    on(name: 'finish', listener: () => void): this;
    [Symbol.asyncIterator](): AsyncIterator<Buffer>;
  }
}

declare module 'bare-abort-controller' {
  export default AbortController;
}

declare module 'bare-encoding' {
  export { TextDecoder, TextEncoder } from 'node:util';
}

declare module 'onnxruntime-web/ort-wasm-simd-threaded.mjs' {
  export default function createEmscriptenModule(options: {
    instantiateWasm(
      imports: WebAssembly.Imports,
      onInstance: (instance: WebAssembly.Instance, module: WebAssembly.Module) => void,
    ): void;
  }): Promise<Record<string, (...args: number[]) => number>>;
}
