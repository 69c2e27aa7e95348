// Adds to dist/web/app what makes it a complete static site: the models, the engine, the demo, a font and licenses.
import { hash } from 'node:crypto';
import { cpSync, existsSync, globSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';

const APP_DIRECTORY = 'dist/web/app';
const FONT_PACKAGE = 'node_modules/@fontsource-variable/inter';
const LICENSES_HEADER = `${readFileSync('LICENSE', 'utf8')}
The app includes these npm packages, where their source is.`;

/** Compresses a file once, and returns the path of the result. It takes longer than the rest of the build. */
function compressCached(path) {
  const bytes = readFileSync(path);
  const cachePath = `node_modules/.cache/talkspan/${hash('sha256', bytes)}.gz`;
  if (!existsSync(cachePath)) {
    mkdirSync(dirname(cachePath), { recursive: true });
    writeFileSync(`${cachePath}.${process.pid}`, gzipSync(bytes, { level: 9 }));
    renameSync(`${cachePath}.${process.pid}`, cachePath);
  }
  return cachePath;
}

function formatLicense(packageDirectory) {
  const { name, version, license } = JSON.parse(readFileSync(join(packageDirectory, 'package.json'), 'utf8'));
  const texts = globSync('{LICENSE,COPYING}*', { cwd: packageDirectory }).map((file) =>
    readFileSync(join(packageDirectory, file), 'utf8'),
  );
  return [`${name} ${version} (${license})`, ...texts].join('\n\n');
}

/** @param bundledPaths - The source files of the app's scripts, whose packages' licenses are listed. */
export function buildAppAssets(bundledPaths) {
  const sources = {
    'engine.bin': compressCached('node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.wasm'),
    'conversation.wav': 'demo/conversation.wav',
    'inter.woff2': `${FONT_PACKAGE}/files/inter-latin-opsz-normal.woff2`,
    models: 'models',
  };
  for (const [name, source] of Object.entries(sources)) {
    cpSync(source, join(APP_DIRECTORY, name), { recursive: true, filter: (path) => !path.endsWith('.md') });
  }
  const bundledPackages = bundledPaths.flatMap((path) => /^[^:]*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
  const licenses = [...new Set([FONT_PACKAGE, ...bundledPackages])].map(formatLicense);
  writeFileSync(join(APP_DIRECTORY, 'licenses.txt'), [LICENSES_HEADER, ...licenses].join(`\n\n${'='.repeat(80)}\n\n`));
}
