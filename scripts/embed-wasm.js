// The Emscripten packages import Node modules and look for a .wasm file beside their script, and neither survives
// bundling. This script rewrites the compiled modules that use them, so that the library bundles with no configuration.
import { globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';

/** An esbuild plugin that embeds each Emscripten module's binary and license, and removes its branch for Node. */
export const embedWasmPlugin = {
  name: 'embed-wasm',
  setup({ onLoad }) {
    onLoad({ filter: /@echogarden.*\.wasm$/ }, ({ path }) => ({ contents: readFileSync(path), loader: 'binary' }));
    onLoad({ filter: /@echogarden.*\.js$/ }, ({ path }) => {
      const license = readFileSync(join(/.*@echogarden.[\w-]+/.exec(path)[0], 'COPYING'), 'utf8');
      const script = readFileSync(path, 'utf8');
      const [binaryUrl, binaryName] = /new URL\("([\w-]+\.wasm)",import\.meta\.url\)\.href/.exec(script);
      const portableScript = script
        .replace(/var ENVIRONMENT_IS_NODE=.*?;/, '')
        .replaceAll('ENVIRONMENT_IS_NODE', 'false')
        .replace(binaryUrl, `"${binaryName}"`)
        .replaceAll('import.meta.url', '""')
        .replace('Module["wasmBinary"]', 'embeddedBinary');
      const header = `/*!\n${license.replaceAll('*/', '')}*/\nimport embeddedBinary from './${binaryName}';`;
      return { contents: header + portableScript, resolveDir: dirname(path) };
    });
  },
};

if (import.meta.main) {
  await build({
    entryPoints: globSync('dist/dsp/*.js').filter((path) => readFileSync(path, 'utf8').includes('@echogarden/')),
    outdir: 'dist/dsp',
    allowOverwrite: true,
    bundle: true,
    external: ['*.js', '#platform'],
    plugins: [embedWasmPlugin],
    format: 'esm',
    target: 'es2023',
    minifySyntax: true,
    logLevel: 'warning',
  });
}
