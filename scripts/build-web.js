// Builds each page of web/ into dist/web/PAGE: main.ts, worker.ts and worklet.ts are bundled, and other files are copied.
import { cpSync, globSync } from 'node:fs';
import { build } from 'esbuild';
import { buildAppAssets } from './build-app-assets.js';
import { embedWasmPlugin } from './embed-wasm.js';

const APP_WORKER = 'web/app/worker.ts';

const options = {
  outbase: 'web',
  outdir: 'dist/web',
  bundle: true,
  minify: true,
  format: 'esm',
  target: 'es2023',
  conditions: ['talkspan-source'],
  plugins: [embedWasmPlugin],
  logLevel: 'warning',
};

cpSync('web', 'dist/web', { recursive: true, filter: (path) => !/(\.ts|tsconfig\.json)$/.test(path) });
await build({ ...options, entryPoints: globSync('web/*/{main,worker,worklet}.ts', { exclude: [APP_WORKER] }) });
const { metafile } = await build({
  ...options,
  entryPoints: [APP_WORKER],
  inject: ['web/app/buffer-global.ts'],
  metafile: true,
});
buildAppAssets(Object.keys(metafile.inputs));
