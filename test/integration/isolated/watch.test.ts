// The app's core on a JVM drives the bundle from the APK on Bare. The watch's clock is simulated unless noted.
import { once } from 'node:events';
import { appendFileSync, globSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { inflateSync } from 'node:zlib';
import { concat, repeatToLength, sum } from '../../../src/dsp/arrays.ts';
import { demo, filterByType, sliceSeconds, waitUntil } from '../../support/audio.ts';
import { createTemporaryDirectory, ROOT, runCommand, startCommand } from '../../support/command.ts';
import { createHostEnvironment, exposeToAdb, prepareWatchBuild, startJvmWatch, useAdb } from '../../support/devices.ts';
import { encodeChunk, encodeFmtChunk, encodeRiff } from '../../support/wav.ts';

const START = '2027-03-01T08:00:00Z';
const env = createHostEnvironment();
useAdb(env);

/**
 * Writes a recording in which the demo recurs at varying gains, between varying lengths of its room noise. Samples are
 * multiples of 4, so that the 16-bit probe of the JVM equals the floating-point probe of a replay.
 */
function writeRecording(seconds) {
  const samples = new Int16Array(seconds * 16_000);
  for (let offset = 0, index = 0; offset < samples.length; index++) {
    const noise = repeatToLength(sliceSeconds(demo, 28, 38), Math.round((7.3 + ((index * 83) % 240)) * 16_000));
    const gain = [1, 0.4, 0.7][index % 3];
    const scene = concat([noise, demo]).map((value) => 4 * Math.round(8_192 * gain * value));
    samples.set(scene.subarray(0, samples.length - offset), offset);
    offset += scene.length;
  }
  const path = join(createTemporaryDirectory(), 'recording.wav');
  writeFileSync(path, encodeRiff(encodeFmtChunk({}), encodeChunk('data', Buffer.from(samples.buffer))));
  return path;
}
const shortRecording = writeRecording(240);

let watch;
let link;
let cwd;
async function startWatch(options) {
  await watch?.kill();
  link?.close();
  watch = await startJvmWatch({ wav: shortRecording, start: START, ...options });
  link = await exposeToAdb(watch);
}
beforeEach(() => void (cwd = createTemporaryDirectory()));
afterAll(() => link.close());

const runHostCommand = (...args) => runCommand(args, { env, cwd });
const runSync = (...sinks) => runHostCommand('sync', 'adb', ...sinks.flatMap((sink) => ['--sink', sink]));
const readJsonLines = (name) => readFileSync(join(cwd, name), 'utf8').trim().split('\n').map(JSON.parse);
const numberEvents = (events) => events.map((event, index) => ({ ...event, sequence: index + 1 }));

async function runAndPause(seconds) {
  await watch.send(`run ${seconds}`);
  await watch.send('pause');
}

const listTurnFrames = (events) =>
  new Set(
    filterByType(events, 'turn').flatMap(({ start, end, speaker }) =>
      Array.from(
        { length: Math.round(10 * (end - start)) },
        (_, index) => `${speaker} ${Math.round(10 * start) + index}`,
      ),
    ),
  );

/**
 * Compares with `detect` twice. On the watch's engine every field is equal. On the native engine, rounding changes
 * scores by up to 0.02, and so can change a turn whose frames are at the threshold.
 */
async function expectEventsOfDetect(events, wav, ...flags) {
  const runDetect = async (NODE_OPTIONS) => {
    const args = ['detect', wav, '--start', START, '--timezone', 'Europe/Oslo', ...flags];
    const run = await runCommand(args, { env: { ...env, NODE_OPTIONS }, cwd });
    return run.events().map((event) => ({ ...event, source: `watch:${watch.id}` }));
  };
  const [sameEngine, native] = await Promise.all([`--import=${ROOT}/test/support/wasm-engine.ts`, ''].map(runDetect));
  for (const type of ['window', 'turn', 'conversation_start', 'conversation']) {
    expect(filterByType(sameEngine, type)).not.toEqual([]);
    expect(filterByType(events, type)).toEqual(filterByType(sameEngine, type));
  }

  const allowError = (expected, maxError) => ({ asymmetricMatch: (actual) => Math.abs(actual - expected) <= maxError });
  expect(filterByType(events, 'window')).toEqual(
    filterByType(native, 'window').map((window) => ({
      ...window,
      scores: Object.fromEntries(
        Object.entries(window.scores).map(([label, score]) => [label, allowError(score, 0.02)]),
      ),
    })),
  );
  expect(filterByType(events, 'conversation')).toMatchObject(
    filterByType(native, 'conversation').map(({ id, start, end, turns }) => ({
      id,
      start: allowError(start, 0.35),
      end: allowError(end, 0.35),
      turns: allowError(turns, 1),
    })),
  );
  const [actualFrames, nativeFrames] = [events, native].map(listTurnFrames);
  expect(actualFrames.symmetricDifference(nativeFrames).size).toBeLessThan(0.03 * nativeFrames.size);
}

/** Checks that each 100 ms from START is analyzed or in a gap, and not both or twice. */
function expectEachMomentOnce(events, totalSeconds) {
  const toFrames = ({ at, start, end }) => {
    const first = Math.round((Date.parse(at) - Date.parse(START)) / 100);
    return Array.from({ length: Math.round(10 * (end - start)) }, (_, index) => first + index);
  };
  const counts = Array(10 * totalSeconds).fill(0);
  const gapFrames = filterByType(events, 'gap').flatMap(toFrames);
  for (const frame of gapFrames) counts[frame]++;
  const isInGap = counts.map(Boolean);
  for (const window of filterByType(events, 'window')) {
    const analyzedFrames = toFrames(window).filter((frame) => !isInGap[frame]);
    expect(analyzedFrames.length).toBe(Math.round(10 * window.heardSeconds));
    for (const frame of analyzedFrames) counts[frame]++;
  }
  // The pipeline emits no window for less than 1 s of audio.
  const violations = [...counts.join('').matchAll(/0{10,}|[2-9]+/g)];
  expect(
    violations.map(({ 0: run, index }) => `${run[0]} times from ${index / 10} s for ${run.length / 10} s`),
  ).toEqual([]);
  // The last wait with the microphone closed can pass the limit of the simulated clock by up to 1 s.
  expect(counts.length).toBeLessThan(10 * (totalSeconds + 1));
}

test('an hour gives the events of detect --gate, and they cross a broken link once each, with no audio', async () => {
  const wav = writeRecording(3_600);
  await startWatch({ wav });
  await runAndPause(3_600);
  link.cutOffsets.push(4_000, 4_000);
  const run = await runSync('diary.jsonl');
  const events = readJsonLines('diary.jsonl');
  expect([run.code, run.stdout]).toEqual([0, `watch:${watch.id}: fetched ${events.length} events\n`]);
  expect(link.captures).toHaveLength(3);
  expect(events).toEqual(numberEvents(watch.readPublishedEvents()));
  expectEachMomentOnce(events, 3_600);
  await expectEventsOfDetect(watch.readPublishedEvents(), wav, '--gate');

  // Every frame on the link is signals, status, the end of the backlog, or lines that are the events themselves.
  const eventLines = new Set(watch.readLog('published').map((json, index) => `${index + 1} ${json}`));
  for (let bytes of link.captures.map((chunks) => Buffer.concat(chunks))) {
    for (let end; bytes.length >= 3 && (end = 3 + bytes.readUInt16LE(1)) <= bytes.length; bytes = bytes.subarray(end)) {
      expect([2, 6, 9, 10]).toContain(bytes[0]);
      const lines = bytes[0] === 6 ? inflateSync(bytes.subarray(3, end)).toString().trim().split('\n') : [];
      expect(lines.filter((line) => !eventLines.has(line))).toEqual([]);
    }
  }
  expect(sum(link.captures.flat().map(({ length }) => length))).toBeLessThan(100_000);

  const seconds = sum(filterByType(events, 'conversation').map(({ start, end }) => end - start));
  expect(await watch.send('get-screen')).toBe(
    `Paused | Microphone closed | No conversation | Today: ${Math.round(seconds / 60)} min`,
  );
});

test('the bundle gives the same events on 32-bit ARM', async () => {
  const root = join(process.env.TALKSPAN_TOOLS, 'armhf');
  const node = ['qemu-arm', join(root, 'usr/lib/ld-linux-armhf.so.3'), join(root, 'usr/bin/node')];
  const wav = writeRecording(60);
  const script = [join(ROOT, 'test/integration/isolated/run-bundle.js'), prepareWatchBuild()];
  const libraries = `LD_LIBRARY_PATH=${root}/usr/lib/arm-linux-gnueabihf`;
  await startWatch({ wav, runtime: [node[0], '-L', root, '-E', libraries, ...node.slice(1), ...script] });
  await runAndPause(60);
  expect(watch.readLog('warnings')).toEqual(['runtime: arm']);
  await expectEventsOfDetect(watch.readPublishedEvents(), wav, '--gate');
});

test('after a crash of the runtime and one of the app, each moment is analyzed or in a gap exactly once', async () => {
  await startWatch();
  await watch.send('run 40');
  await watch.waitForScreen('In a conversation');
  expect((await runHostCommand('sync', 'adb', '--sink', 'diary.db', '--participant', 'P01')).code).toBe(0);
  process.kill(Number(await watch.send('get-pid')), 'SIGKILL');
  await watch.send('run 160');
  expect(watch.readLog('warnings')).toEqual([expect.stringContaining('detection stopped and will restart')]);

  // The app dies in the middle of a write, and starts again 20 s later.
  await watch.kill();
  const { directory } = watch;
  watch = undefined;
  appendFileSync(globSync(join(directory, 'data/events/*'))[0], '999 {"type":"tur');
  await startWatch({ directory, start: '2027-03-01T08:03:00Z' });
  await runAndPause(60);

  expect((await runHostCommand('sync', 'adb', '--sink', 'diary.db', '--participant', 'P01')).code).toBe(0);
  using database = new DatabaseSync(join(cwd, 'diary.db'));
  const rows = database.prepare('SELECT run, json FROM events ORDER BY id').all();
  const events = rows.map(({ json }) => JSON.parse(json));
  expect(events.map(({ sequence }) => sequence)).toEqual(events.map((_, index) => index + 1));
  expect(filterByType(events, 'end').map(({ interrupted }) => interrupted)).toEqual([true, true, undefined]);
  expect(new Set(rows.map(({ run }) => run)).size).toBe(3);
  expect(filterByType(events, 'gap').filter(({ reason }) => reason === 'dropped').length).toBeGreaterThanOrEqual(2);
  expectEachMomentOnce(events, 240);

  const report = await runHostCommand('report', 'diary.db');
  expect([report.code, report.stderr]).toEqual([0, '']);
  expect(readFileSync(join(cwd, 'report/daily.csv'), 'utf8').trim().split('\n').slice(1)).toEqual([
    expect.stringMatching(/^P01,2027-03-01,/),
  ]);
});

test('the microphone closes while the runtime hangs', async () => {
  await startWatch({ directory: createTemporaryDirectory({ 'data/settings.json': '{"gate":false}' }) });
  await watch.send('run 1');
  const pid = Number(await watch.send('get-pid'));
  process.kill(pid, 'SIGSTOP');
  const resumed = watch.send('run 2');
  await waitUntil(() => watch.readLog('detector').includes('close'));
  process.kill(pid, 'SIGCONT');
  await resumed;
  expect(watch.readLog('detector')).toEqual(['open 16000', 'close', 'open 16000']);
});

test('gates that a host sets persist across a restart of the app', async () => {
  const flags = ['--no-gate', '--sample', '50/120', '--quiet-hours', '09:03-09:04'];
  const directory = createTemporaryDirectory({ 'data/paused': '' });
  await startWatch({ directory });
  expect((await runHostCommand('watch', 'configure', 'adb', ...flags)).code).toBe(0);
  await startWatch({ directory });
  const status = await runHostCommand('watch', 'status', 'adb');
  expect(status.stdout).toMatch(/Mode +paused\n.*Gates +--no-gate --quiet-hours 09:03-09:04 --sample 50\/120\n$/s);

  await watch.send('resume');
  await runAndPause(240);
  expect(watch.readLog('detector')).toEqual(['open 16000', 'close', 'open 16000', 'close']);
  await expectEventsOfDetect(watch.readPublishedEvents(), shortRecording, ...flags.slice(1));
});

test('a stored gate whose sensor is unavailable records nothing, and the screen says why', async () => {
  const directory = createTemporaryDirectory({ 'data/paused': '', 'data/settings.json': '{"closeOffBody":true}' });
  await startWatch({ directory });
  await watch.send('worn-error BODY_SENSORS is not granted');
  await watch.send('resume');
  await watch.send('run 40');
  await watch.waitForScreen(
    'Not listening: the off-body gate keeps the microphone closed: BODY_SENSORS is not granted',
  );
  expect(watch.readLog('detector')).toEqual([]);
  await watch.send('worn-error');
  await watch.send('run 50');
  await watch.waitForScreen('Detecting on this watch');
  expect(watch.readLog('detector')).not.toEqual([]);
});

test('a signal closes the microphone within a block, in the middle of a request', async () => {
  const settings = '{"gate":false,"closeOffBody":true}';
  await startWatch({ directory: createTemporaryDirectory({ 'data/settings.json': settings }) });
  await watch.send('run 2.3');
  await watch.send('worn-error the sensor failed');
  await runAndPause(5);
  expect(filterByType(watch.readPublishedEvents(), 'gap')[0]).toMatchObject({ start: 2.3, reason: 'gated' });
  expect(watch.readLog('detector')).toEqual(['open 16000', 'close']);
});

test('a pause is a gap, and a step of the clock starts a run at the new time', async () => {
  await startWatch();
  await runAndPause(60);
  await watch.send('run 100');
  await watch.send('resume');
  await watch.send('run 150');
  await watch.send('step-clock 600');
  await runAndPause(200);
  const events = watch.readPublishedEvents();
  expect(filterByType(events, 'begin')).toHaveLength(3);
  expectEachMomentOnce(events, 800);
});

test('a full store drops its oldest events, Delete drops all, and sync reports both', async () => {
  const settings = { 'data/settings.json': '{"quietHours":["00:00-24:00"]}' };
  await startWatch({ directory: createTemporaryDirectory(settings), storeBytes: 2 ** 14 });
  await runAndPause(5_000);
  const listSegments = () => globSync(join(watch.directory, 'data/events/*'));
  expect(sum(listSegments().map((path) => statSync(path).size))).toBeLessThanOrEqual(2 ** 14);

  const run = await runSync('diary.jsonl');
  const [events, stored] = [readJsonLines('diary.jsonl'), numberEvents(watch.readPublishedEvents())];
  expect(events).toEqual([stored[0], ...stored.slice(1 - events.length)]);
  expect(run.logs()).toContain(
    `warn: ${stored.length - events.length} events had been deleted or overwritten on the watch before this sync`,
  );

  await watch.send('delete');
  expect(listSegments().map((path) => statSync(path).size)).toEqual([0]);
  expect((await runSync('empty.jsonl')).stdout).toContain('fetched 0 events');
  await watch.send('resume');
  await runAndPause(5_040);
  await runSync('diary.jsonl');
  expect(readJsonLines('diary.jsonl')[events.length]).toMatchObject({ type: 'begin', sequence: stored.length + 1 });
});

test('each sink continues from its own last event, after a truncated line or an outage', async () => {
  await startWatch();
  await runAndPause(120);
  const stored = numberEvents(watch.readPublishedEvents());
  const posted = [];
  let acceptedCount = 5;
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await Array.fromAsync(request));
    if (posted.length < acceptedCount) posted.push(JSON.parse(body));
    else response.statusCode = 400;
    response.end();
  }).listen(0, '127.0.0.1');
  await once(server.unref(), 'listening');
  const sinks = ['diary.jsonl', `http://127.0.0.1:${server.address().port}/events`];

  const failed = await runSync(...sinks);
  expect([failed.code, failed.logs().at(-1)]).toEqual([1, expect.stringContaining('400')]);
  const path = join(cwd, 'diary.jsonl');
  truncateSync(path, statSync(path).size - 10);
  acceptedCount = Infinity;
  expect((await runSync(...sinks)).code).toBe(0);
  expect((await runSync(...sinks)).stdout).toContain('fetched 0 events');
  const completeLines = readFileSync(path, 'utf8').match(/^.*"sequence":\d+\}$/gm);
  expect([completeLines.map(JSON.parse), posted]).toEqual([stored, stored]);
});

test('listen --on-watch follows the events live, across a broken link', async () => {
  await startWatch();
  await watch.send('run 40');
  await watch.waitForScreen('In a conversation');
  link.cutOffsets.push(1_500);
  const { child, done, printed, logged } = startCommand(['listen', 'adb', '--on-watch'], { env });
  await printed('conversation_start');
  const before = watch.readPublishedEvents();
  await watch.send('run 180');
  await logged(/closed the connection/);
  await watch.send('pause');
  await printed('"type":"end"');
  child.kill('SIGINT');
  const run = await done;
  const opening = before.filter(({ type }) => type === 'begin' || type === 'conversation_start');
  const events = run.events();
  expect([run.code, events.slice(0, 2)]).toEqual([0, opening]);
  expect(events.slice(2)).toEqual(watch.readPublishedEvents().slice(2 - events.length));
  expect(events.length).toBeGreaterThan(watch.readPublishedEvents().length - before.length - 3);
  expect(watch.readLog('session')).toEqual([]);
});
