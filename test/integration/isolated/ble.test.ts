import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import OpusScript from 'opusscript';
import { demo, filterByType, sliceSeconds, splitValues, waitUntil } from '../../support/audio.ts';
import { spawnDaemon, createTemporaryDirectory, ROOT, startCommand, runCommand } from '../../support/command.ts';
import { createHostEnvironment, DEVICE_TOOLS, startJvmWatch } from '../../support/devices.ts';
import { encodePcm } from '../../support/wav.ts';

/** Starts peripheral.py, and returns the options with which a command of `hostEnvironment` uses its adapter. */
async function startPeripherals(hostEnvironment, ...args) {
  const pty = join(createTemporaryDirectory(), 'adapter');
  const script = join(ROOT, 'test/integration/isolated/peripheral.py');
  const child = spawnDaemon('/usr/bin/python3', [script, pty, ...args], {
    env: { ...process.env, PYTHONPATH: join(DEVICE_TOOLS, 'usr/lib/python3/dist-packages') },
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  let output = '';
  child.stdout.on('data', (text) => (output += text));
  await waitUntil(() => output.includes('ready'));
  return {
    env: { ...hostEnvironment, BLUETOOTH_HCI_SOCKET_UART_PORT: pty },
    dropLinks: () => child.stdin.write('\n'),
    countAddresses: () => new Set(output.match(/^(\w\w:){5}\w\w/gm)).size,
    stop: () => child.kill(),
  };
}

describe("a watch, with another person's watch in range", () => {
  const hostEnvironment = createHostEnvironment();
  const capturePath = join(createTemporaryDirectory(), 'capture');
  let watch;
  let otherWatch;
  let radio;

  /** Each command gets a new adapter, because noble leaves the virtual one unusable when it exits. */
  async function startBleCommand(args, environment = hostEnvironment) {
    radio?.stop();
    radio = await startPeripherals(environment, 'watch', capturePath, otherWatch.bluetoothPort, watch.bluetoothPort);
    return startCommand(args, { env: radio.env, cwd: environment.HOME });
  }
  const runBleCommand = async (...args) => (await startBleCommand(...args)).done;

  async function answerPairing(answer, args) {
    await watch.send('pair');
    const { done, logged } = await startBleCommand(args);
    const [, code] = await logged(/if the watch shows (\d{6})/);
    await waitUntil(async () => (await watch.send('get-code')) === code);
    await watch.send(`${answer} ${code}`);
    return done;
  }

  beforeAll(async () => {
    [watch, otherWatch] = [await startJvmWatch(), await startJvmWatch({ runtime: ['sleep', '600'] })];
  });
  afterAll(() => radio.stop());

  test('is not paired unless the wearer presses Pair and then Allow', async () => {
    const unprompted = await runBleCommand(['watch', 'pair']);
    expect(unprompted.logs()).toEqual(['error: ble: no watch in range is ready to pair; press Pair on it']);
    const denied = await answerPairing('deny', ['watch', 'pair']);
    expect([denied.code, denied.logs().at(-1)]).toEqual([1, 'error: ble: the pairing was not allowed on the watch']);
    expect(await watch.send('get-screen')).not.toContain('Ready to pair');
  });

  test('pairs on the first sync, and sends its events encrypted', async () => {
    const run = await answerPairing('allow', ['sync', 'ble', '--sink', 'diary.jsonl']);
    expect(run.code).toBe(0);
    const [begin] = readFileSync(join(hostEnvironment.HOME, 'diary.jsonl'), 'utf8').split('\n');
    expect(JSON.parse(begin)).toMatchObject({ type: 'begin', source: `watch:${watch.id}`, sequence: 1 });
    expect(statSync(join(hostEnvironment.HOME, `.config/talkspan/watches/${watch.id}.key`)).mode & 0o777).toBe(0o600);
    const capture = readFileSync(capturePath, 'latin1');
    expect([capture.length > 500, capture.includes('battery'), capture.includes(watch.id)]).toEqual([
      true,
      false,
      false,
    ]);
  });

  test('changes rate, closes its microphone when the link drops, and is found at its new address', async () => {
    const { child, done, printed } = await startBleCommand(['listen', `ble:${watch.id}`, '--gate-threshold', '-45']);
    await printed('conversation_start');
    expect(watch.readLog('session')).toEqual(['open 8000', 'close', 'open 16000']);
    const addressCount = radio.countAddresses();
    radio.dropLinks();
    await printed('"disconnected"');
    await waitUntil(() => watch.readLog('session').length > 4);
    expect([watch.readLog('session')[3], radio.countAddresses() > addressCount]).toEqual(['close', true]);
    child.kill('SIGTERM');
    expect([(await done).code, otherWatch.readLog('session')]).toEqual([0, []]);
  });

  test('is listed by its ID, and the other as not paired', async () => {
    const { found } = JSON.parse((await runBleCommand(['devices', '--format', 'json'])).stdout)[2];
    expect(found).toHaveLength(2);
    expect(found).toContainEqual({ source: `ble:${watch.id}`, description: 'the talkspan watch app' });
    expect(found.map(({ description }) => description).join()).toContain('not paired');
  });

  test('gives nothing to a host that is not paired, or no longer is', async () => {
    watch.clearLog('session');
    const stranger = await runBleCommand(['listen', 'ble'], createHostEnvironment());
    await watch.send('unpair');
    const former = await runBleCommand(['sync', 'ble', '--sink', 'diary.jsonl']);
    for (const { code, stdout, stderr } of [stranger, former]) {
      expect([code, stdout, stderr]).toEqual([1, '', expect.stringContaining('not paired with this computer')]);
    }
    expect(watch.readLog('session')).toEqual([]);
  });
});

test("a pendant's Opus is decoded, and lost notifications are a gap of their length", async () => {
  const encoder = new OpusScript(16_000, 1, OpusScript.Application.VOIP);
  const lines = splitValues(sliceSeconds(demo, 3, 20), [320]).map((frame, i) =>
    Buffer.concat([Buffer.of(i & 255, i >> 8, 0), encoder.encode(encodePcm(frame), 320)]).toString('hex'),
  );
  const path = join(createTemporaryDirectory(), 'notifications');
  writeFileSync(path, lines.toSpliced(10, 25).join('\n'));
  const startPendant = async () => ({ env: (await startPeripherals(createHostEnvironment(), 'omi', path)).env });

  const listed = JSON.parse((await runCommand(['devices', '--format', 'json'], await startPendant())).stdout);
  expect(listed[2].found).toEqual([{ source: 'ble:f0f1f2f3f4f5', description: 'an Omi pendant' }]);

  const { child, done, printed } = startCommand(['listen', 'ble:F0:F1:F2:F3:F4:F5'], await startPendant());
  await printed('conversation_start');
  child.kill('SIGTERM');
  const run = await done;
  const [{ start, end, reason }] = filterByType(run.events(), 'gap').filter((gap) => gap.reason !== 'muted');
  expect([run.code, reason, (end - start).toFixed(2)]).toEqual([0, 'dropped', '0.50']);
});
