import { jest } from '@jest/globals';
import { WorkTimer } from '../../src/benchmark/work-timer.ts';

test('a task is charged for its own callbacks and continuations only', async () => {
  let clockMs = 0;
  const now = jest.spyOn(performance, 'now').mockImplementation(() => clockMs);
  const timer = new WorkTimer();
  const runWork = async (stepMs) => {
    clockMs += stepMs;
    await new Promise((resolve) => setImmediate(() => resolve((clockMs += stepMs))));
    clockMs += stepMs;
  };
  const accounts = [{ workMs: 0 }, { workMs: 0 }];
  try {
    await Promise.all([
      timer.runTask(accounts[0], () => runWork(1)),
      runWork(100),
      timer.runTask(accounts[1], () => runWork(10)),
    ]);
  } finally {
    timer[Symbol.dispose]();
    now.mockRestore();
  }
  expect(accounts).toEqual([{ workMs: 3 }, { workMs: 30 }]);
});
