// The script that Bare runs: it supplies the globals that Bare lacks, stdin, stdout and files. Everything else is in
// pipeline.mjs, which runs on any V8.
import AbortController from 'bare-abort-controller';
import { TextDecoder, TextEncoder } from 'bare-encoding';
import Pipe from 'bare-pipe';

// Stages read this clock only for metrics, and for when to yield.
const performance = { now: Date.now, timeOrigin: 0 };
Object.assign(globalThis, { AbortController, TextDecoder, TextEncoder, performance });

// V8 sizes its heap for speed, and Bare takes no flag but --expose-gc to change that. Garbage is proportional to the
// input, of which a second at the full rate is 32 kB.
const MINOR_GC_BYTES = 60_000;
const MINOR_GCS_PER_MAJOR = 15;
const collectAllGarbage = (): void => void gc!({ type: 'major', flavor: 'last-resort' });

/** Bare has no file system module built in, but it imports any file as bytes. */
async function readFile(path: string): Promise<Uint8Array<ArrayBuffer>> {
  if (!path.startsWith('snapshot/')) collectAllGarbage();
  const { href } = new URL(path, import.meta.url);
  const module = (await import(href, { with: { type: 'binary' } })) as { default: Uint8Array<ArrayBuffer> };
  return module.default;
}

async function* readWithGarbageCollection(input: Pipe): AsyncGenerator<Buffer> {
  let [byteCount, collectionCount] = [0, 0];
  for await (const chunk of input) {
    yield chunk;
    if ((byteCount += chunk.length) < MINOR_GC_BYTES) continue;
    byteCount = 0;
    if (collectionCount++ % MINOR_GCS_PER_MAJOR === 0) collectAllGarbage();
    else gc!({ type: 'minor' });
  }
}

const stdout = new Pipe(1);
const link = { incoming: readWithGarbageCollection(new Pipe(0)), send: (bytes: Buffer) => void stdout.write(bytes) };
const { runDetector } = await import('./pipeline.ts');
const isSuccess = await runDetector(link, readFile);
stdout.on('finish', () => Bare.exit(isSuccess ? 0 : 1)).end();
