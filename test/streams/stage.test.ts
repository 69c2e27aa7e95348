import { setImmediate as tick } from 'node:timers/promises';
import * as fc from 'fast-check';
import { concat, delay, filter, from, map, merge, mergeMap, share, take, throwError } from 'rxjs';
import { iterate, source, stage } from '../../src/index.ts';
import { collectValues } from '../support/audio.ts';

const range = (length) => Array.from({ length }, (_, i) => i);
const slow = (ticks, options) =>
  stage(
    'slow',
    () => ({
      async receive(value) {
        for (let i = 0; i < ticks; i++) await tick();
        return [value];
      },
    }),
    options,
  );

function counted(length) {
  const counter = { taken: 0, closed: false };
  counter.values = source(function* () {
    try {
      while (counter.taken < length) yield counter.taken++;
    } finally {
      counter.closed = true;
    }
  });
  return counter;
}

test('no mailbox exceeds its capacity, the source waits, and nothing is lost', async () => {
  const stages = fc.array(fc.record({ capacity: fc.integer({ min: 1, max: 5 }), ticks: fc.nat(3) }), {
    minLength: 1,
    maxLength: 4,
  });
  await fc.assert(
    fc.asyncProperty(stages, async (shapes) => {
      const input = counted(60);
      // Each stage holds its mailbox and one message; the source holds one more.
      const room = shapes.reduce((total, { capacity }) => total + capacity + 1, 1);
      const fullest = shapes.map(() => 0);
      const pipeline = shapes.reduce(
        (stream, { capacity, ticks }, i) =>
          stream.pipe(
            slow(ticks, { capacity, metrics: { next: ({ queued }) => (fullest[i] = Math.max(fullest[i], queued)) } }),
          ),
        input.values,
      );
      const ahead = await collectValues(pipeline.pipe(map((value, i) => (value === i ? input.taken - i : NaN))));
      expect(ahead).toHaveLength(60);
      expect(Math.max(...ahead)).toBeLessThanOrEqual(room);
      fullest.forEach((size, i) => expect(size).toBeLessThanOrEqual(shapes[i].capacity));
    }),
  );
});

test('backpressure crosses synchronous operators, merges and bursts', async () => {
  const shared = source(range(50)).pipe(
    map((x) => 2 * x),
    filter((x) => x % 4 === 0),
    share(),
  );
  const bursts = source(range(5)).pipe(mergeMap(() => range(10)));
  expect(await collectValues(merge(shared, shared, bursts).pipe(slow(1, { capacity: 1 })))).toHaveLength(25 + 25 + 50);
});

test.each([
  ['from()', () => from(range(50))],
  ['delay()', () => source(range(50)).pipe(delay(0))],
])('an input through %s cannot wait, and the error says so', async (_, input) => {
  const stalled = stage('stalled', () => ({ receive: () => new Promise((resolve) => setTimeout(resolve, 50, [])) }));
  await expect(collectValues(input().pipe(stalled))).rejects.toThrow(/stalled mailbox overflowed.*source\(\)/);
});

const createSumStage = (log = []) =>
  stage('sum', () => {
    let total = 0;
    return {
      receive: (value) => ((total += value), []),
      flush: (cleanly) => [{ total, cleanly }],
      close: () => void log.push('closed'),
    };
  });

test('each subscription has its own state, flushed at the end', async () => {
  const sums = source(range(5)).pipe(createSumStage());
  expect(await Promise.all([collectValues(sums), collectValues(sums)])).toEqual([
    [{ total: 10, cleanly: true }],
    [{ total: 10, cleanly: true }],
  ]);
});

test('a failed input is drained and flushed before its error arrives', async () => {
  const received = [];
  const failing = concat(
    source(range(5)),
    throwError(() => new Error('broken')),
  );
  await expect(failing.pipe(createSumStage(received)).forEach((value) => received.push(value))).rejects.toThrow(
    'broken',
  );
  expect(received).toEqual([{ total: 10, cleanly: false }, 'closed']);
});

test("an actor's error stops its source", async () => {
  const input = counted(Infinity);
  const failing = stage('failing', () => ({ receive: () => Promise.reject(new Error('bad message')) }));
  await expect(collectValues(input.values.pipe(failing))).rejects.toThrow('bad message');
  await tick();
  expect(input.closed).toBe(true);
});

test('unsubscribing closes the source and the actors, and flushes nothing', async () => {
  const input = counted(Infinity);
  const log = [];
  const passing = stage('passing', () => ({
    receive: (x) => [x],
    flush: () => (log.push('flushed'), []),
    close: () => void log.push('closed'),
  }));
  expect(await collectValues(input.values.pipe(passing, slow(1), take(3)))).toEqual([0, 1, 2]);
  await tick();
  expect([input.closed, log]).toEqual([true, ['closed']]);
});

test('work and queue time are measured separately', async () => {
  const timings = [];
  let clock = 0;
  const now = performance.now;
  performance.now = () => clock;
  try {
    const working = stage('work', () => ({ receive: () => ((clock += 5), []) }), {
      metrics: { next: (t) => timings.push(t) },
    });
    await collectValues(from([{ type: 'a' }, { type: 'b' }]).pipe(working));
  } finally {
    performance.now = now;
  }
  expect(timings).toEqual([
    { stage: 'work', type: 'a', queueMs: 0, workMs: 5, queued: 1 },
    { stage: 'work', type: 'b', queueMs: 5, workMs: 5, queued: 0 },
  ]);
});

test('a slow for-await loop applies backpressure, and exiting it closes the source', async () => {
  const input = counted(Infinity);
  for await (const value of iterate(input.values)) {
    await tick();
    if (value === 20) break;
  }
  await tick();
  expect(input.taken).toBeLessThan(30);
  expect(input.closed).toBe(true);
});

test('a source that never waits still lets timers run', async () => {
  const subscription = counted(Infinity).values.subscribe();
  await new Promise((resolve) => setTimeout(resolve, 1));
  subscription.unsubscribe();
  expect(subscription.closed).toBe(true);
});

test('metrics.instrument wraps the actor of a stage', async () => {
  const instrument = (name, actor) => ({ receive: (value) => [name, ...actor.receive(value)] });
  const doublingStage = stage('double', () => ({ receive: (value) => [2 * value] }), {
    metrics: { next() {}, instrument },
  });
  expect(await collectValues(from([1, 2]).pipe(doublingStage))).toEqual(['double', 2, 'double', 4]);
});

test('behind a stalled stage, a mailbox holds one long block', async () => {
  let readCount = 0;
  function* readBlocks() {
    for (;;) yield { index: readCount++, samples: new Float32Array(2 ** 17) };
  }
  const stalled = Promise.withResolvers();
  const subscription = source(readBlocks)
    .pipe(stage('stalled', () => ({ receive: () => stalled.promise })))
    .subscribe();
  await new Promise((resolve) => setTimeout(resolve, 20));
  subscription.unsubscribe();
  stalled.resolve([]);
  expect(readCount).toBeLessThanOrEqual(2);
});
