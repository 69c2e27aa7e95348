import { execFileSync, spawn } from 'node:child_process';
import { chmodSync, globSync, mkdtempDisposableSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { parseDuration } from '../src/cli/options/parsers.ts';
import { formatColumns } from '../src/cli/output/columns.ts';
import { resolvePackagePath } from '../src/io/package.ts';

const WARM_UP_SECONDS = 60;
/** The unit of CPU times in /proc. */
const TICKS_PER_SECOND = 100;

const command = new Command()
  .description(
    "Measures the memory and CPU time of the watch's runtime: the APK's bundle on Bare x64, driven by the app's core " +
      'on a JVM. It needs Linux, and devices/wear/build.sh first.',
  )
  .argument('[wav]', '16 kHz mono s16 with a 44-byte header, which is looped (default: the demo)')
  .option(
    '--duration <time>',
    `the audio that is measured, after ${WARM_UP_SECONDS} s of warm-up`,
    parseDuration,
    3_600,
  )
  .option('--realtime', 'pace the audio, which includes the cost of waking up with cold caches')
  .parse();
const [wavPath = resolvePackagePath('demo/conversation.wav')] = command.args;
const { duration, realtime } = command.opts<{ duration: number; realtime?: true }>();

using directory = mkdtempDisposableSync(join(tmpdir(), 'talkspan-watch-'));
const sources = globSync(resolvePackagePath('{devices/wear/core,test/integration/isolated}/**/*.java'));
execFileSync('javac', ['-d', directory.path, ...sources]);
const apkPath = resolvePackagePath('devices/wear/build/talkspan.apk');
execFileSync('jar', ['xf', apkPath, 'assets/runtime'], { cwd: directory.path });
const barePath = resolvePackagePath('devices/wear/node_modules/bare-runtime-linux-x64/bin/bare');
chmodSync(barePath, 0o755);

const watchArguments = [directory.path, wavPath, realtime ? 'now' : new Date().toISOString(), String(2 ** 26)];
const runtimeCommand = [barePath, '--expose-gc', join(directory.path, 'assets/runtime/main.mjs')];
const watch = spawn('java', ['-cp', directory.path, 'JvmWatch', ...watchArguments, ...runtimeCommand], {
  stdio: ['pipe', 'pipe', 'inherit'],
});
const replies = createInterface({ input: watch.stdout })[Symbol.asyncIterator]();
await replies.next();

async function sendCommand(line: string): Promise<string> {
  watch.stdin.write(`${line}\n`);
  return String((await replies.next()).value);
}

/** Lets `seconds` of audio pass, which ends at `endSeconds`, and returns the runtime's process ID and CPU time. */
async function advance(seconds: number, endSeconds: number): Promise<{ pid: string; cpuSeconds: number }> {
  await (realtime ? sleep(1000 * seconds) : sendCommand(`run ${Math.round(endSeconds)}`));
  const pid = await sendCommand('get-pid');
  const [userTicks, systemTicks] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(13, 15).map(Number);
  return { pid, cpuSeconds: (userTicks + systemTicks) / TICKS_PER_SECOND };
}

const warm = await advance(WARM_UP_SECONDS, WARM_UP_SECONDS);
const final = await advance(duration, WARM_UP_SECONDS + duration);
const status = readFileSync(`/proc/${final.pid}/status`, 'utf8');
const eventBytes = readFileSync(join(directory.path, 'published.log')).length;
watch.stdin.end();
if (final.pid !== warm.pid) throw new Error('the runtime restarted during the measurement');

const readMegabytes = (field: string): string =>
  ((1_024 * Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)![1])) / 1e6).toFixed(0);
console.log(
  formatColumns([
    ['peak resident MB', readMegabytes('VmHWM')],
    ['final resident MB', readMegabytes('VmRSS')],
    ['of which anonymous', readMegabytes('RssAnon')],
    ['CPU s for start and warm-up', warm.cpuSeconds.toFixed(1)],
    ['% of one core after warm-up', ((100 * (final.cpuSeconds - warm.cpuSeconds)) / duration).toFixed(2)],
    ['kB of events an hour', ((3.6 * eventBytes) / (WARM_UP_SECONDS + duration)).toFixed(0)],
  ]),
);
