// Preloaded with --import, it makes the command run its networks on the WebAssembly engine that the watch has.
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { platform } from '../../src/platform/web.ts';

const require = createRequire(import.meta.url);
platform.readFile = (name) => readFile(require.resolve(`onnxruntime-web/${name}`));
require.cache[require.resolve('onnxruntime-node')] = { loaded: true, exports: await platform.loadOnnxRuntime() };
