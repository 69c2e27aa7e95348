// Compiles the library, then bundles the command and its worker. Node takes longer to load their few hundred modules,
// most of them RxJS's, than to analyze ten minutes of audio. The library is not bundled, to share RxJS with its users.
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

const { dependencies, peerDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

rmSync('dist', { recursive: true, force: true });
execFileSync(process.execPath, ['node_modules/typescript-7/bin/tsc'], { stdio: 'inherit' });
const options = {
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  conditions: ['talkspan-source'],
  format: 'esm',
  platform: 'node',
  target: 'node26',
  // Only this build of RxJS lets the bundler drop unused operators.
  alias: { rxjs: './node_modules/rxjs/dist/esm/index.js' },
  external: Object.keys({ ...dependencies, ...peerDependencies }).filter(
    (name) => !['rxjs', '@bufbuild/protobuf'].includes(name),
  ),
  logLevel: 'warning',
};

// Bundled with the other commands, `detect` would load some 60 small shared chunks.
const detectPlugin = {
  name: 'detect',
  setup({ onResolve }) {
    onResolve({ filter: /^\.\/commands\/detect\/command\.ts$/ }, () => ({ path: './detect.js', external: true }));
  },
};
await build({ ...options, entryPoints: ['src/cli/main.ts', 'src/batch/job-process.ts'], plugins: [detectPlugin] });
await build({ ...options, entryPoints: { 'cli/detect': 'src/cli/commands/detect/command.ts' } });
