import { Backoff } from '../../src/common/backoff.ts';
import { runWithTimeout, sleep } from '../../src/common/timeout.ts';

test('a timeout names the operation, and aborts it', async () => {
  let signal;
  const result = runWithTimeout('publish', 1, (own) => new Promise(() => (signal = own)));
  await expect(result).rejects.toThrow('publish timed out after 1 ms');
  expect(signal.aborted).toBe(true);
});

test('an abort rejects an operation with its reason, and resolves a sleep', async () => {
  const controller = new AbortController();
  const result = runWithTimeout('publish', 1e9, () => new Promise(() => {}), controller.signal);
  const slept = sleep(1e9, controller.signal);
  controller.abort(new Error('stopped'));
  await expect(result).rejects.toThrow('stopped');
  await expect(slept).resolves.toBeUndefined();
});

test('backoff doubles up to its maximum, until it is reset', () => {
  const backoff = new Backoff(100, 300);
  expect([0, 1, 2, 3].map(() => backoff.nextDelayMs())).toEqual([100, 200, 300, 300]);
  backoff.reset();
  expect(backoff.nextDelayMs()).toBe(100);
});
