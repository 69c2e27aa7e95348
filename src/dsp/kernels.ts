import { KERNEL_BYTES } from './kernels.generated.ts';

/** The exports of assembly/kernels.ts. Addresses are in bytes. */
interface Kernels {
  memory: { buffer: ArrayBuffer; grow(pages: number): void };
  computeMean(samples: number, length: number): number;
  applyTaper(samples: number, offset: number, taper: number, output: number, length: number): void;
  computeLogMel(spectrum: number, binCount: number, filters: number, output: number, bandCount: number): void;
  convertInt16(input: number, output: number, length: number): void;
  zeroInvalidSamples(samples: number, length: number, limit: number): void;
}

/** Node's types leave this global to the DOM's. */
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object) => { exports: Kernels };
};

const PAGE_BYTES = 2 ** 16;
export const FLOAT_BYTES = Float32Array.BYTES_PER_ELEMENT;

let compiledModule: object | undefined;

/** The SIMD kernels, with a memory of their own. */
export class KernelInstance {
  readonly kernels = new WebAssembly.Instance((compiledModule ??= new WebAssembly.Module(KERNEL_BYTES))).exports;
  private heap = new Float32Array(this.kernels.memory.buffer);

  /** Returns the memory, grown to at least `floatCount` values. Growth detaches every earlier view of it. */
  reserveFloats(floatCount: number): Float32Array {
    if (floatCount <= this.heap.length) return this.heap;
    this.kernels.memory.grow(Math.ceil((FLOAT_BYTES * (floatCount - this.heap.length)) / PAGE_BYTES));
    return (this.heap = new Float32Array(this.kernels.memory.buffer));
  }
}

let scratchInstance: KernelInstance | undefined;

/** Returns a shared instance, for functions that keep nothing in its memory between calls. */
export const getScratchInstance = (): KernelInstance => (scratchInstance ??= new KernelInstance());
