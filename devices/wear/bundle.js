// Writes everything that Bare needs into one directory: the scripts, the inference engine, the model and its snapshot.
// Usage: node bundle.js OUTPUT_DIRECTORY
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'esbuild';

const outputDirectory = resolve(process.argv[2]);
const packageDirectory = resolve(import.meta.dirname, '../..');
const ENGINE_FILE = 'ort-wasm-simd-threaded.wasm';

/** Takes the library from dist/, which an installed package has too, and the engine from this directory's packages. */
const libraryPlugin = {
  name: 'library',
  setup({ onResolve, resolve: resolveImport }) {
    onResolve({ filter: /^(\.\.\/)+src\/.*\.ts$/ }, ({ path, resolveDir }) => {
      const modulePath = relative(join(packageDirectory, 'src'), join(resolveDir, path));
      return { path: join(packageDirectory, 'dist', modulePath.replace(/\.ts$/, '.js')) };
    });
    onResolve({ filter: /^onnxruntime-web/ }, ({ path, kind, resolveDir }) =>
      resolveDir === import.meta.dirname ? undefined : resolveImport(path, { kind, resolveDir: import.meta.dirname }),
    );
  },
};

/** Binds bare-pipe to the native module that is linked into Bare, and keeps the pipeline in its own file. */
const barePlugin = {
  name: 'bare',
  setup({ onLoad, onResolve }) {
    onLoad({ filter: /bare-pipe.binding\.js$/ }, ({ path }) => {
      const { name, version } = JSON.parse(readFileSync(join(dirname(path), 'package.json'), 'utf8'));
      return { contents: `module.exports = new Bare.Addon(new URL('builtin:${name}@${version}')).exports;` };
    });
    onResolve({ filter: /^\.\/pipeline\.ts$/ }, () => ({ path: './pipeline.mjs', external: true }));
  },
};

const buildScript = (entryPoint, outputName, options) =>
  build({
    entryPoints: [join(import.meta.dirname, 'runtime', entryPoint)],
    outfile: join(outputDirectory, outputName),
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2023',
    logLevel: 'warning',
    ...options,
  });

await buildScript('main.ts', 'main.mjs', { plugins: [barePlugin], conditions: ['bare'], target: 'esnext' });
await buildScript('pipeline.ts', 'pipeline.mjs', {
  plugins: [libraryPlugin],
  conditions: ['es2015', 'onnxruntime-web-use-extern-wasm'],
  // Disables Emscripten's branch for Node, so that the snapshot is recorded by the code that Bare runs.
  define: { 'globalThis.process': 'undefined' },
  external: ['module', 'worker_threads'],
});

cpSync(fileURLToPath(import.meta.resolve(`onnxruntime-web/${ENGINE_FILE}`)), join(outputDirectory, ENGINE_FILE));
cpSync(join(packageDirectory, 'models'), join(outputDirectory, 'models'), {
  recursive: true,
  filter: (path) => !/(\.md|[\\/]context)$/.test(path),
});

// ONNX Runtime starts only once, so each step imports its own instance of the pipeline.
for (const step of ['recordSnapshot', 'pruneEngine']) {
  const pipeline = await import(`${pathToFileURL(join(outputDirectory, 'pipeline.mjs'))}?${step}`);
  const files = await pipeline[step](async (path) => new Uint8Array(readFileSync(join(outputDirectory, path))));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(outputDirectory, name)), { recursive: true });
    writeFileSync(join(outputDirectory, name), content);
  }
}
