import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const MAIN = join(ROOT, 'dist/cli/main.js');

const [directories, children] = [[], []];
afterAll(() => {
  for (const child of children) child.kill('SIGKILL');
  for (const path of directories) rmSync(path, { recursive: true });
});

/** A temporary directory that holds these files. */
export function createTemporaryDirectory(files = {}) {
  const directory = mkdtempSync(join(tmpdir(), 'talkspan-test-'));
  directories.push(directory);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
  return directory;
}

const parseLines = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** Starts a program that is ended with the tests. */
export function spawnDaemon(command, args, options) {
  children.push(spawn(command, args, { stdio: 'ignore', ...options }));
  return children.at(-1);
}

/** Starts the built command. `done` resolves when it has exited. */
export function startCommand(args, options = {}) {
  const child = spawnDaemon(process.execPath, [MAIN, ...args], { stdio: 'pipe', ...options });
  let [stdout, stderr] = ['', ''];
  child.stdout?.setEncoding('utf8').on('data', (text) => (stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (stderr += text));
  child.stdin?.on('error', () => {});
  const done = once(child, 'close').then(([code]) => ({
    code,
    stdout,
    stderr,
    events: () => parseLines(stdout),
    logs: () => parseLines(stderr).map(({ level, msg }) => `${level}: ${msg}`),
  }));
  const printed = async (text) => {
    while (!stdout.includes(text)) await once(child.stdout, 'data');
    return stdout;
  };
  const logged = async (pattern) => {
    while (!pattern.test(stderr)) await once(child.stderr, 'data');
    return pattern.exec(stderr);
  };
  return { child, done, printed, logged };
}

export function runCommand(args, { input, ...options } = {}) {
  const { child, done } = startCommand(args, options);
  child.stdin?.end(input);
  return done;
}
