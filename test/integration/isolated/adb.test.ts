import { tap } from 'rxjs';
import { concat } from '../../../src/dsp/arrays.ts';
import { detect } from '../../../src/index.ts';
import { adbWatch } from '../../../src/live.ts';
import {
  collectValues,
  demo,
  detectEvents,
  computeMaxDifference,
  filterByType,
  waitUntil,
} from '../../support/audio.ts';
import { startCommand, runCommand } from '../../support/command.ts';
import {
  ADB_SERIAL,
  createHostEnvironment,
  exposeToAdb,
  startAdbd,
  startJvmWatch,
  useAdb,
} from '../../support/devices.ts';

const env = createHostEnvironment();
const adbd = useAdb(env);
const readMicrophoneLog = () => watch.readLog('session');

let watch;
let appSocket;
const sessionLog = [];
beforeAll(async () => {
  watch = await startJvmWatch();
  await waitUntil(() => watch.readLog('detector').includes('open 16000'));
});
afterAll(() => appSocket.close());
beforeEach(async () => {
  await watch.waitForScreen('Detecting on this watch');
  sessionLog.push(...readMicrophoneLog());
  watch.clearLog('session');
});

test('devices reports whether the app is running', async () => {
  const listAdbDevices = async () =>
    JSON.parse((await runCommand(['devices', '--format', 'json'], { env })).stdout)[1].found;
  expect(await listAdbDevices()).toEqual([
    { source: `adb:${ADB_SERIAL}`, description: 'the talkspan app is not started on the watch' },
  ]);
  appSocket = await exposeToAdb(watch);
  expect(await listAdbDevices()).toEqual([{ source: `adb:${ADB_SERIAL}`, description: 'the talkspan app is ready' }]);
  expect(readMicrophoneLog()).toEqual([]);
});

test("obeys adb's environment variables, and reports why a connection failed", async () => {
  const getStatus = (name, variables) => runCommand(['watch', 'status', name], { env: { ...env, ...variables } });
  const selected = {
    ADB_SERVER_SOCKET: 'tcp:localhost:5037',
    ANDROID_ADB_SERVER_PORT: '5038',
    ANDROID_SERIAL: ADB_SERIAL,
  };
  expect((await getStatus('adb', selected)).stdout).toContain(watch.id);
  expect((await getStatus('adb', { ANDROID_SERIAL: 'other' })).logs()).toEqual([
    "error: adb: device 'other' not found",
  ]);
  expect((await getStatus('adb', { ADB_SERVER_SOCKET: '5037' })).stderr).toContain('expected tcp:[HOST:]PORT');
  expect((await getStatus('adb:127.0.0.1:5556')).stderr).toContain('Connection refused');
});

test("without a gate, the watch's audio arrives exactly and gives the events of its replay", async () => {
  const [stop, blocks] = [new AbortController(), []];
  const recordBlock = ({ samples }) => samples && blocks.push(samples) === 130 && stop.abort();
  const running = collectValues(adbWatch(undefined, { signal: stop.signal }).pipe(tap(recordBlock), detect()));
  await watch.waitForScreen('Streaming audio to a computer | Microphone open');
  const events = await running;
  const samples = concat(blocks);
  expect(computeMaxDifference(samples, demo.subarray(0, samples.length))).toBe(0);
  expect(events).toEqual((await detectEvents(samples)).map((event) => ({ ...event, source: 'adb' })));
  expect(filterByType(events, 'conversation')).toHaveLength(1);
  await waitUntil(() => readMicrophoneLog().at(-1) === 'close');
});

test('a rate change reaches the watch, its lease expires, and the link is restored', async () => {
  const args = ['listen', `adb:${ADB_SERIAL}`, '--gate-threshold', '-45'];
  const { child, done, logged, printed } = startCommand(args, { env });
  await waitUntil(() => readMicrophoneLog().includes('open 16000'));
  expect(readMicrophoneLog()).toEqual(['open 8000', 'close', 'open 16000']);

  // A frozen adbd leaves every socket open, so only the lease can close the microphone.
  await printed('"gated"');
  adbd.process.kill('SIGSTOP');
  await waitUntil(() => readMicrophoneLog().length === 4);
  expect(readMicrophoneLog().at(-1)).toBe('close');
  await logged(/waiting for a packet timed out after 5000 ms/);

  adbd.process.kill('SIGKILL');
  adbd.process = await startAdbd(env);
  await printed('"disconnected"');
  await waitUntil(() => readMicrophoneLog().length > 4);
  child.kill('SIGTERM');
  const run = await done;
  expect([run.code, run.logs().filter((line) => line.endsWith(': connected')).length]).toEqual([0, 2]);
  expect(Math.abs(Date.parse(run.events()[1].at) - Date.now())).toBeLessThan(120_000);
});

/** Starts to stream, and checks that the microphone stays closed until `openGate` is called. */
async function expectClosedUntil(openGate, ...flags) {
  const { child, done, logged } = startCommand(['listen', 'adb', '--no-gate', '--serve', '0', ...flags], { env });
  const [url] = await logged(/http:[^"]+/);
  const getState = async () => (await fetch(`${url}/state`)).json();
  await waitUntil(async () => (await getState()).signals.battery === 80);
  await new Promise((resolve) => setTimeout(resolve, 1_500));
  expect(readMicrophoneLog()).toEqual([]);
  await openGate();
  await waitUntil(async () => (await getState()).listening);
  child.kill('SIGINT');
  return done;
}

test('on a named network the microphone does not open until the watch leaves it', async () => {
  await watch.send('wifi Hjemme\u00a0"øverst"');
  const run = await expectClosedUntil(() => watch.send('wifi Work'), '--close-on-wifi', 'Hjemme "øverst"');
  expect(run.events()[1]).toMatchObject({ type: 'gap', start: 0, reason: 'gated' });
});

test('a gate whose sensor is unavailable keeps the microphone closed, and logs why', async () => {
  await watch.send('worn-error BODY_SENSORS is not granted');
  const run = await expectClosedUntil(() => watch.send('worn-error'), '--close-off-body');
  expect(run.logs()).toContain('warn: the off-body gate keeps the microphone closed: BODY_SENSORS is not granted');
});

test("the wearer's pause also stops streaming", async () => {
  await watch.send('pause');
  const run = await expectClosedUntil(() => watch.send('resume'));
  expect(run.logs()).toContain('warn: adb: the microphone is closed: the wearer has paused the watch');
});

test('a gate that is stored on the watch also stops streaming', async () => {
  await watch.send('wifi Home');
  expect((await runCommand(['watch', 'configure', 'adb', '--close-on-wifi', 'Home'], { env })).code).toBe(0);
  const run = await expectClosedUntil(() => watch.send('wifi'));
  expect(run.logs()).toContain('warn: adb: the microphone is closed: a gate that is stored on the watch is closed');
});

test('detection and streaming never had the microphone at the same time', () => {
  expect([...watch.readLog('detector'), ...sessionLog]).not.toContain('opened twice');
});
