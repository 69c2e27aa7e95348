import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { jest } from '@jest/globals';
import { Queue } from 'bullmq';
import { consumeQueue, openQueue } from '../../../src/batch/queue.ts';
import { waitUntil } from '../../support/audio.ts';
import { spawnDaemon, createTemporaryDirectory, startCommand, runCommand } from '../../support/command.ts';
import '../../support/devices.ts';
import { readDirectoryContents, createStudyDirectory } from '../../support/study.ts';

const study = createStudyDirectory(3);

async function startServer(port) {
  const child = spawnDaemon(
    'redis-server',
    ['--port', port, '--bind', '127.0.0.1', '--save', '', '--requirepass', 'secret'],
    { cwd: createTemporaryDirectory() },
  );
  const sendCommand = (...args) =>
    spawnSync('redis-cli', ['-p', port, '-a', 'secret', ...args])
      .stdout.toString()
      .trim();
  await waitUntil(() => sendCommand('ping') === 'PONG');
  const waitUntilQueued = (jobCount) => waitUntil(() => sendCommand('llen', 'bull:talkspan:wait') === `${jobCount}`);
  return { child, sendCommand, waitUntilQueued, url: `redis://:secret@127.0.0.1:${port}` };
}

/** Forwards to a server, but resets the second connection in its handshake, as a restart at that moment would. */
async function startResettingProxy(port) {
  let connectionCount = 0;
  const { promise: reset, resolve } = Promise.withResolvers();
  const proxy = createServer((client) => {
    client.on('error', () => {});
    if (++connectionCount === 2) client.once('data', () => resolve(client.resetAndDestroy()));
    else client.pipe(connect(port, '127.0.0.1').on('error', () => client.destroy())).pipe(client);
  });
  await once(proxy.listen(0, '127.0.0.1').unref(), 'listening');
  return { reset, url: `redis://:secret@127.0.0.1:${proxy.address().port}` };
}

const startSingleJobBatch = (url) =>
  startCommand(['batch', join(study, 'P1/20270301_090000.wav'), '--out', createTemporaryDirectory(), '--queue', url]);
const ONE_JOB_DONE = { code: 0, stdout: expect.stringContaining('1 done') };

test.concurrent('a queue whose batch and first worker are killed gives the bytes of a local batch', async () => {
  const [local, queued] = [createTemporaryDirectory(), createTemporaryDirectory()];
  await runCommand(['batch', study, '--out', local]);
  const { sendCommand, waitUntilQueued, url } = await startServer('16379');
  const batch = ['batch', study, '--out', queued, '--queue', url];
  const first = startCommand(batch);
  await waitUntilQueued(15);
  first.child.kill('SIGKILL');

  const second = startCommand(batch);
  const killedWorker = startCommand(['worker', url, '--jobs', '2'], { detached: true });
  await killedWorker.logged(/done/);
  process.kill(-killedWorker.child.pid, 'SIGKILL');
  await killedWorker.done;
  expect(Number(sendCommand('llen', 'bull:talkspan:active'))).toBeGreaterThan(0);
  expect((await runCommand(['worker', url, '--until-idle', '--jobs', '1'])).code).toBe(0);
  expect(await second.done).toMatchObject({ code: 0, stdout: expect.stringContaining('12 done, 3 empty, 0 failed') });
  expect(readDirectoryContents(queued)).toEqual(readDirectoryContents(local));
});

test.concurrent(
  'a server that dies, or was never there, is named without its password',
  async () => {
    const { child, url } = await startServer('16380');
    const batch = ['batch', study, '--out', createTemporaryDirectory(), '--queue', url];
    const [waiting, working] = [startCommand(batch), startCommand(['worker', `${url}/1`])];
    await waiting.logged(/for the queue/);
    await waitUntil(() =>
      spawnSync('redis-cli', ['-p', '16380', '-a', 'secret', 'client', 'list']).stdout.includes('db=1'),
    );
    child.kill('SIGKILL');
    await once(child, 'exit');
    for (const run of [await runCommand(batch), await waiting.done, await working.done]) {
      expect([run.code, run.logs().at(-1)]).toEqual([
        1,
        expect.stringMatching(/^error: .*the queue at 127.0.0.1:16380/),
      ]);
      expect(run.stderr).not.toContain('secret');
    }
  },
  90_000,
);

test.concurrent('jobs are added again after the server restarts empty, and after it is flushed', async () => {
  const first = await startServer('16381');
  const batch = startSingleJobBatch(first.url);
  await first.waitUntilQueued(1);
  first.child.kill('SIGKILL');
  await once(first.child, 'exit');

  const second = await startServer('16381');
  await second.waitUntilQueued(1);
  expect(second.sendCommand('flushall')).toBe('OK');
  await second.waitUntilQueued(1);
  expect((await runCommand(['worker', second.url, '--until-idle', '--jobs', '1'])).code).toBe(0);
  expect(await batch.done).toMatchObject(ONE_JOB_DONE);
});

test.concurrent('a batch and a worker survive a reset of a secondary connection in its handshake', async () => {
  await startServer('16382');
  const [workerProxy, batchProxy] = [await startResettingProxy(16382), await startResettingProxy(16382)];
  const worker = startCommand(['worker', workerProxy.url, '--jobs', '1']);
  await workerProxy.reset;
  expect(await startSingleJobBatch(batchProxy.url).done).toMatchObject(ONE_JOB_DONE);
  worker.child.kill('SIGTERM');
  expect((await worker.done).code).toBe(0);
});

test.concurrent('a batch reads a stored result whose event the server lost, with no worker left', async () => {
  const { sendCommand, waitUntilQueued, url } = await startServer('16383');
  const batch = startSingleJobBatch(url);
  await waitUntilQueued(1);
  batch.child.kill('SIGSTOP');
  expect((await runCommand(['worker', url, '--until-idle', '--jobs', '1'])).code).toBe(0);
  expect(sendCommand('flushall')).toBe('OK');
  batch.child.kill('SIGCONT');
  expect(await batch.done).toMatchObject(ONE_JOB_DONE);
});

describe('in this process', () => {
  const outputDirectory = createTemporaryDirectory();
  const createJob = (name) => ({ name, key: name, settings: { outputDirectory } });
  afterEach(() => jest.restoreAllMocks());

  test('a lost job is added again while another is still queued', async () => {
    const { sendCommand, waitUntilQueued, url } = await startServer('16384');
    const runner = await openQueue(url);
    void runner.run(createJob('lost'), () => {});
    await waitUntilQueued(1);
    expect(sendCommand('flushall')).toBe('OK');
    void runner.run(createJob('queued'), () => {});
    await waitUntilQueued(2);
    await runner.close();
  });

  test('an until-idle worker waits for resubmission, and finishes a job that the server lost', async () => {
    const { sendCommand, url } = await startServer('16385');
    let nowMs = 0;
    jest.spyOn(performance, 'now').mockImplementation(() => nowMs);
    const { mock: counts } = jest.spyOn(Queue.prototype, 'getJobCountByTypes');
    const [started, finished] = [Promise.withResolvers(), Promise.withResolvers()];
    const pool = { run: () => (started.resolve(), finished.promise) };
    const options = { processCount: 1, untilIdle: true, signal: new AbortController().signal, onResult: jest.fn() };
    let hasExited = false;
    const exited = consumeQueue(url, pool, options).then(() => (hasExited = true));
    async function expectRunningAfter(elapsedMs) {
      nowMs += elapsedMs;
      const expectedCount = counts.calls.length + 2;
      await waitUntil(() => hasExited || counts.calls.length >= expectedCount);
      expect(hasExited).toBe(false);
    }

    await expectRunningAfter(0);
    await expectRunningAfter(4000);
    const runner = await openQueue(url);
    void runner.run(createJob('running'), () => {});
    await started.promise;
    await runner.close();
    expect(sendCommand('flushall')).toBe('OK');
    await expectRunningAfter(0);
    await expectRunningAfter(60_000);
    finished.resolve({ status: 'done' });
    await waitUntil(() => ((nowMs += 1000), hasExited));
    await exited;
    expect(options.onResult).toHaveBeenCalledTimes(1);
  });
});
