// Runs the watch's pipeline on Node, in place of the bundle's main.mjs, because Bare has no build for 32-bit ARM Linux.
// Usage: node run-bundle.js BUNDLE_DIRECTORY
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';

const { arch, argv, stdin, stdout, stderr } = process;
stderr.write(`${arch}\n`);
const { runDetector } = await import(join(argv[2], 'pipeline.mjs'));
const link = { incoming: stdin, send: (bytes) => stdout.write(bytes) };
await runDetector(link, async (path) => new Uint8Array(await readFile(join(argv[2], path))));
stdin.destroy();
