import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { openSink } from '../../../src/live.ts';
import { DEMO, waitUntil } from '../../support/audio.ts';
import { spawnDaemon, createTemporaryDirectory, startCommand, runCommand } from '../../support/command.ts';
import { encodeWav } from '../../support/wav.ts';

const createTurn = (start) => ({ type: 'turn', source: 'watch', start, end: start + 2, speaker: 'wearer' });

const brokerDirectory = createTemporaryDirectory({
  config: 'listener 18830 127.0.0.1\nallow_anonymous true\nuser root\npersistence true\n',
});

async function startBroker() {
  const child = spawnDaemon('/usr/sbin/mosquitto', ['-c', 'config'], { cwd: brokerDirectory });
  await waitUntil(() => spawnSync('mosquitto_pub', ['-p', '18830', '-t', 'ping', '-n']).status === 0);
  return child;
}

let broker;
beforeAll(async () => void (broker = await startBroker()));

/** Waits until the retained state, as a new subscriber gets it, has these fields, and returns it. */
async function waitForState(topic, fields) {
  let state;
  await waitUntil(() => {
    const args = ['-p', '18830', '-t', `${topic}/state`, '-C', '1', '-W', '1'];
    state = JSON.parse(spawnSync('mosquitto_sub', args).stdout.toString() || '{}');
    return Object.entries(fields).every(([key, value]) => state[key] === value);
  });
  return state;
}

test('MQTT delivers in order to Mosquitto, across a restart of the broker', async () => {
  // The broker keeps this subscriber's messages for it while it is away.
  const subscribe = (...args) =>
    spawnSync('mosquitto_sub', [
      '-p',
      '18830',
      '-c',
      '-i',
      'reader',
      '-q',
      '1',
      '-v',
      '-t',
      'study/p1/#',
      ...args,
    ]).stdout.toString();

  subscribe('-E');
  const warnings = [];
  const sink = await openSink('mqtt://127.0.0.1:18830/study/p1', {
    firstRetryMs: 100,
    onWarning: (cause) => warnings.push(cause),
  });
  const formatLine = (start) => `study/p1/turn ${JSON.stringify(createTurn(start))}`;
  sink.write(createTurn(0));
  await waitUntil(() => subscribe('-W', '1').includes(formatLine(0)));
  broker.kill();
  await once(broker, 'exit');

  [1, 2].forEach((start) => sink.write(createTurn(start)));
  await waitUntil(() => warnings.length > 0);
  broker = await startBroker();
  await sink.close();
  let received = '';
  await waitUntil(() => (received += subscribe('-W', '1')).includes(formatLine(2)));
  expect(
    received.split('\n').filter((line) => line && !line.startsWith('study/p1/state ') && line !== formatLine(0)),
  ).toEqual([formatLine(1), formatLine(2)]);
});

test('MQTT retains the current state, and marks it finished at the end', async () => {
  const sink = await openSink('mqtt://127.0.0.1:18830/study/p2');
  const conversation = { type: 'conversation_start', source: 'watch', id: 1, start: 3 };
  sink.write(conversation);
  sink.write({ type: 'speech_start', source: 'watch', start: 5, speaker: 'other' });
  const state = { source: 'watch', online: true, finished: false, speaking: 'other', conversation };
  expect(await waitForState('study/p2', { speaking: 'other' })).toEqual(state);
  sink.write({ type: 'end', source: 'watch', duration: 6 });
  await sink.close();
  expect(await waitForState('study/p2', { online: false })).toEqual({
    source: 'watch',
    online: false,
    finished: true,
    speaking: null,
    conversation: null,
  });
});

test.each(['SIGKILL', 'SIGTERM'])('after %s, the retained state is offline and not finished', async (signal) => {
  const { child } = startCommand(['listen', `replay:${DEMO}`, '--sink', `mqtt://127.0.0.1:18830/${signal}`]);
  await waitForState(signal, { online: true });
  child.kill(signal);
  expect(await waitForState(signal, { online: false })).toMatchObject({
    finished: false,
    speaking: null,
    conversation: null,
  });
});

test('an unreachable broker gives a count of lost events and exit code 1, and its password is not logged', async () => {
  const cwd = createTemporaryDirectory({ 'a.wav': encodeWav([0.1]) });
  const run = await runCommand(['listen', 'replay:a.wav', '--sink', 'mqtt://me:secret@127.0.0.1:18831'], { cwd });
  expect([run.code, run.events().length]).toEqual([1, 3]);
  expect(run.logs().at(-1)).toBe('error: mqtt://127.0.0.1:18831: 3 events could not be delivered (connection refused)');
});

test('the microphone runs SoX, which does not outlive it', async () => {
  const env = { ...process.env, AUDIODRIVER: 'alsa', AUDIODEV: 'null' };
  const { child, done, printed } = startCommand(['listen', 'microphone'], { env });
  await printed('"begin"');
  expect(spawnSync('pgrep', ['-P', String(child.pid), 'sox']).status).toBe(0);
  child.kill('SIGTERM');
  const run = await done;
  expect([run.code, run.events().at(-1).type, spawnSync('pgrep', ['-r', 'RSD', 'sox']).status]).toEqual([0, 'end', 1]);
  expect((await runCommand(['devices'], { env })).stdout).toMatch(
    /^microphone +the default input.*\(ble\) +not available: Bluetooth/s,
  );
});
