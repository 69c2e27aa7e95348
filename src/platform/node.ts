import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type * as Ort from 'onnxruntime-common';
import type { Platform } from './platform.ts';

// `import.meta` is empty in a CommonJS bundle.
const require = createRequire(import.meta.url ?? __filename);

/** The directory of the installed package. It is resolved by name, so that it is also right inside a bundle. */
export const getPackageDirectory = (): string => dirname(require.resolve('talkspan/package.json'));

let onnxRuntime: typeof Ort | undefined;

/** Bundlers do not follow this call, so the native add-on is always the one that was installed with the package. */
const requireOnnxRuntime = (): typeof Ort =>
  createRequire(require.resolve('talkspan/package.json'))('onnxruntime-node') as typeof Ort;

/** The platform of Node. */
export const platform: Platform = {
  getBundledModelDirectory: () => join(getPackageDirectory(), 'models'),
  joinPath: join,
  readFile: (path) => readFile(path),
  computeSha256: (data) => hash('sha256', data),
  loadOnnxRuntime: () => Promise.resolve((onnxRuntime ??= requireOnnxRuntime())),
  yieldToEventLoop: () => setImmediate(),
};
