import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, globSync, readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { DEMO, waitUntil } from './audio.ts';
import { createTemporaryDirectory, ROOT, spawnDaemon } from './command.ts';

if (!process.env.TALKSPAN_TOOLS) throw new Error('set TALKSPAN_TOOLS, and run .ci/install-tools');
// adbd is a root shell for anyone who can reach it.
if (Object.keys(networkInterfaces()).join() !== 'lo') throw new Error('run these tests with "npm run test:isolated"');
export const DEVICE_TOOLS = join(process.env.TALKSPAN_TOOLS, 'devices');
export const ADB_SERIAL = '127.0.0.1:5555';
export const APK = join(ROOT, 'devices/wear/build/talkspan.apk');
const BARE = join(ROOT, 'devices/wear/node_modules/bare-runtime-linux-x64/bin/bare');

/** Returns the environment of a host with its own home directory, and so its own pairing keys and cursors. */
export function createHostEnvironment() {
  const home = createTemporaryDirectory();
  return { ...process.env, HOME: home, XDG_CONFIG_HOME: '', TMPDIR: home, ADB_MDNS: '0', ADB_EMU: '0' };
}

let buildDirectory;

/** Compiles the app's core for this JVM, and extracts the bundle from the APK. It returns the bundle's directory. */
export function prepareWatchBuild() {
  if (!buildDirectory) {
    if (!existsSync(APK)) throw new Error(`${APK} is missing; run devices/wear/build.sh`);
    buildDirectory = createTemporaryDirectory();
    const sources = globSync(join(ROOT, '{devices/wear/core,test/integration/isolated}/**/*.java'));
    execFileSync('javac', ['-J-XX:TieredStopAtLevel=1', '-d', buildDirectory, ...sources]);
    execFileSync('jar', ['xf', APK, 'assets/runtime'], { cwd: buildDirectory });
    chmodSync(BARE, 0o755);
  }
  return join(buildDirectory, 'assets/runtime');
}

/** Starts JvmWatch.java, which documents the options and the commands. */
export async function startJvmWatch(options = {}) {
  const bundle = prepareWatchBuild();
  const { wav = DEMO, start = 'now', storeBytes = 2 ** 26, directory = createTemporaryDirectory() } = options;
  const runtime = options.runtime ?? [BARE, '--expose-gc', join(bundle, 'main.mjs')];
  const args = ['-XX:TieredStopAtLevel=1', '-cp', buildDirectory, 'JvmWatch', directory, wav, start, storeBytes];
  const child = spawnDaemon('java', [...args, ...runtime], { stdio: ['pipe', 'pipe', 'inherit'] });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const [adbPort, bluetoothPort, id] = (await lines.next()).value.split(' ');
  const getLogPath = (name) => join(directory, `${name}.log`);
  const readLog = (name) =>
    existsSync(getLogPath(name)) ? readFileSync(getLogPath(name), 'utf8').split('\n').slice(0, -1) : [];
  async function send(command) {
    child.stdin.write(`${command}\n`);
    return (await lines.next()).value;
  }
  return {
    ...{ id, directory, adbPort: Number(adbPort), bluetoothPort: Number(bluetoothPort), send, readLog },
    clearLog: (name) => writeFileSync(getLogPath(name), ''),
    /** The events that the watch has stored and offered to other apps. */
    readPublishedEvents: () => readLog('published').map((line) => JSON.parse(line)),
    waitForScreen: (text) => waitUntil(async () => (await send('get-screen')).includes(text)),
    kill: () => (child.kill('SIGKILL'), once(child, 'exit')),
  };
}

/** Starts a real adbd, confined to this network namespace. */
export async function startAdbd(env) {
  const libraries = join(DEVICE_TOOLS, 'usr/lib/x86_64-linux-gnu');
  const adbd = spawnDaemon(join(DEVICE_TOOLS, 'usr/sbin/adbd'), [], {
    env: {
      ...env,
      LD_PRELOAD: join(DEVICE_TOOLS, 'no-vsock.so'),
      LD_LIBRARY_PATH: `${libraries}/android:${libraries}`,
    },
  });
  await waitUntil(() => {
    const socket = connect(5_555, '127.0.0.1');
    return once(socket, 'connect').then(
      () => socket.destroy(),
      () => false,
    );
  });
  return adbd;
}

/** Starts adb's server and adbd for the tests of a file. The result's `process` is adbd. */
export function useAdb(env) {
  const adbd = {};
  beforeAll(async () => {
    execFileSync('adb', ['start-server'], { env, stdio: 'ignore' });
    adbd.process = await startAdbd(env);
    execFileSync('adb', ['connect', ADB_SERIAL], { env });
    execFileSync('adb', ['wait-for-device'], { env });
  });
  afterAll(() => execFileSync('adb', ['kill-server'], { env }));
  return adbd;
}

/**
 * Forwards the app's abstract socket to a watch, until it is disposed. `captures` has what the watch sent on each
 * connection, and each number in `cutOffsets` ends one connection after that many of the watch's bytes.
 */
export async function exposeToAdb(watch) {
  const [captures, cutOffsets] = [[], []];
  const server = createServer((host) => {
    const app = connect({ port: watch.adbPort, host: '127.0.0.1', noDelay: true });
    const chunks = captures[captures.push([]) - 1];
    let remainingBytes = cutOffsets.shift() ?? Infinity;
    host.pipe(app);
    app.on('data', (bytes) => {
      host.write(chunks[chunks.push(bytes.subarray(0, remainingBytes)) - 1]);
      if ((remainingBytes -= bytes.length) <= 0) app.destroy();
    });
    app.on('error', () => {}).on('close', () => host.end());
    host.on('error', () => {}).on('close', () => app.destroy());
  });
  await once(server.listen('\0talkspan').unref(), 'listening');
  return { captures, cutOffsets, close: () => void server.close() };
}
