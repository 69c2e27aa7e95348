// Records deterministic calls into a WebAssembly module, so that another instance need not execute them.

export const WASM_PAGE_BYTES = 65_536;
const PAGE_BYTES = 4_096;
/** Pages are stored in files of 256 KiB, so that restoring them takes little memory besides the module's. */
const PAGES_PER_FILE = 64;
const CALLS_FILE = 'snapshot/calls.json';

/** Returns a file of the bundle, by its relative path. The caller may detach the buffer. */
export type FileReader = (path: string) => Promise<Uint8Array<ArrayBuffer>>;

/** The content of files of the bundle, by relative path. */
export type BundleFiles = Record<string, string | Uint8Array>;

/** Takes the place of a call to one of a module's functions. */
export type CallInterceptor = (
  memory: WebAssembly.Memory,
  call: (...args: number[]) => number,
  args: number[],
) => number | Promise<number>;

/** One call, and the pages of memory that it changed. */
interface RecordedCall {
  args: number[];
  result: number;
  memoryBytes: number;
  pageFiles: { path: string; pageIndices: number[] }[];
}

const getPage = (bytes: Uint8Array, index: number): Uint8Array =>
  bytes.subarray(index * PAGE_BYTES, (index + 1) * PAGE_BYTES);

/** Returns an interceptor that executes each call, and adds it to the snapshot in `files`. */
export function createRecorder(files: BundleFiles): CallInterceptor {
  const calls: RecordedCall[] = [];
  return (memory, call, args) => {
    const before = Buffer.from(new Uint8Array(memory.buffer));
    const result = call(...args);
    const after = Buffer.from(new Uint8Array(memory.buffer));
    // The first call also records what start-up wrote, which can depend on the environment.
    const baselines = [
      Buffer.concat([before], after.length),
      ...(calls.length === 0 ? [Buffer.alloc(after.length)] : []),
    ];
    const changedIndices = Array.from({ length: after.length / PAGE_BYTES }, (_, index) => index).filter((index) =>
      baselines.some((baseline) => Buffer.compare(getPage(baseline, index), getPage(after, index)) !== 0),
    );
    const pageFiles: RecordedCall['pageFiles'] = [];
    while (changedIndices.length > 0) {
      const path = `snapshot/${calls.length}-${pageFiles.length}.bin`;
      const pageIndices = changedIndices.splice(0, PAGES_PER_FILE);
      files[path] = Buffer.concat(pageIndices.map((index) => getPage(after, index)));
      pageFiles.push({ path, pageIndices });
    }
    calls.push({ args, result, memoryBytes: after.length, pageFiles });
    files[CALLS_FILE] = JSON.stringify(calls);
    return result;
  };
}

/** Returns an interceptor that applies each call's recorded effect. It rejects a call that was not recorded next. */
export async function createReplayer(readFile: FileReader): Promise<CallInterceptor> {
  const calls = JSON.parse(new TextDecoder().decode(await readFile(CALLS_FILE))) as RecordedCall[];
  return async (memory, _, args) => {
    const recorded = calls.shift();
    if (recorded?.args.join() !== args.join()) {
      throw new Error(`an engine call has the arguments ${args.join()}; the snapshot has ${recorded?.args.join()}`);
    }
    memory.grow(Math.max(0, recorded.memoryBytes - memory.buffer.byteLength) / WASM_PAGE_BYTES);
    for (const { path, pageIndices } of recorded.pageFiles) {
      const pages = await readFile(path);
      for (const [offset, pageIndex] of pageIndices.entries()) {
        getPage(new Uint8Array(memory.buffer), pageIndex).set(getPage(pages, offset));
      }
      pages.buffer.transfer(0);
    }
    return recorded.result;
  };
}
