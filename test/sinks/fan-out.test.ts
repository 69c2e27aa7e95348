import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setImmediate as tick } from 'node:timers/promises';
import { jest } from '@jest/globals';
import { FanOut } from '../../src/sinks/fan-out.ts';
import { SqliteSink } from '../../src/sinks/sqlite.ts';
import { createTemporaryDirectory } from '../support/command.ts';
import { readStoredEvents } from '../support/sqlite.ts';

beforeEach(() => jest.useFakeTimers({ doNotFake: ['setImmediate', 'nextTick'] }));
afterEach(() => jest.useRealTimers());

const createTurn = (start) => ({ type: 'turn', source: 'watch', start, end: start + 1, speaker: 'wearer' });

function createFanOut(options) {
  const messages = [];
  const onWarning = (name, message) => messages.push(`${name}: ${message}`);
  const onFailure = (name, error) => onWarning(name, error.message);
  return { fanOut: new FanOut({ onWarning, onFailure, ...options }), messages };
}

async function advanceTime(durationMs) {
  for (let elapsedMs = 0; elapsedMs < durationMs; elapsedMs += 100)
    await tick(await jest.advanceTimersByTimeAsync(100));
}

test('a hung or failing sink affects no other, and each loss is counted', async () => {
  const { fanOut, messages } = createFanOut({ capacity: 2 });
  const starts = [];
  fanOut.add('hung', { write: () => new Promise(() => {}), close: () => new Promise(() => {}) });
  fanOut.add('failing', { write: () => Promise.reject(new Error('disk full')) });
  fanOut.add('working', { write: ({ start }) => void starts.push(start) });
  for (let start = 0; start < 5; start++) await tick(fanOut.write(createTurn(start)));
  await advanceTime(5_000);
  expect(starts).toEqual([0, 1, 2, 3, 4]);
  expect(fanOut.getStatuses()).toEqual([
    { name: 'hung', queuedCount: 3, lostCount: 2, problem: 'a write has not finished after 5000 ms' },
    { name: 'failing', queuedCount: 0, lostCount: 5, problem: 'disk full' },
    { name: 'working', queuedCount: 0, lostCount: 0 },
  ]);
  await Promise.all([fanOut.close(), advanceTime(6_000)]);
  expect(messages).toEqual([
    'failing: disk full',
    'hung: the queue of 2 events was full; 2 events lost so far',
    'hung: a write has not finished after 5000 ms; later events are queued',
    'failing: 5 events could not be delivered (disk full)',
    'hung: 5 events could not be delivered (closing timed out after 5000 ms)',
  ]);
});

test.each([
  ['loses nothing at the end of the input', undefined, 10],
  ['gets 5 s after an interrupt', AbortSignal.abort(), 2],
])('a slow sink %s', async (_, signal, expectedCount) => {
  const { fanOut } = createFanOut({ signal });
  fanOut.add('slow', { write: () => new Promise((resolve) => setTimeout(resolve, 2_000)) });
  for (let start = 0; start < 10; start++) fanOut.write(createTurn(start));
  await Promise.all([fanOut.close(), advanceTime(22_000)]);
  expect(fanOut.getStatuses()).toMatchObject([{ queuedCount: 0, lostCount: 10 - expectedCount }]);
});

test('an event is printed after its commit, or 2 s after its emission', async () => {
  const path = join(createTemporaryDirectory(), 'events.db');
  const { fanOut, messages } = createFanOut();
  const storedCounts = [];
  fanOut.addAfterCommit('stdout', { write: () => void storedCounts.push(readStoredEvents(path).length) });
  fanOut.add('database', new SqliteSink(path, { lockTimeoutMs: Infinity }));
  const locker = new DatabaseSync(path);

  locker.exec('BEGIN IMMEDIATE');
  fanOut.write(createTurn(0));
  await advanceTime(1_500);
  locker.exec('COMMIT');
  await advanceTime(200);
  expect(storedCounts).toEqual([1]);

  locker.exec('BEGIN IMMEDIATE');
  [1, 2, 3].forEach((start) => fanOut.write(createTurn(start)));
  await advanceTime(2_500);
  expect(storedCounts).toEqual([1, 1, 1, 1]);
  locker.close();
  await Promise.all([fanOut.close(), advanceTime(1_000)]);
  expect([readStoredEvents(path).length, messages]).toEqual([4, []]);
});
