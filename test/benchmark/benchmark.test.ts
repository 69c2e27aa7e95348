import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { renderBenchPage } from '../../src/cli/commands/bench/html.ts';
import { formatBench } from '../../src/cli/commands/bench/table.ts';
import { createTemporaryDirectory, runCommand } from '../support/command.ts';

const getKey = ({ tid, ts }) => `${tid} ${ts}`;

test('bench reports both processes and every stage', async () => {
  const cwd = createTemporaryDirectory();
  const model = join(import.meta.dirname, '../fixtures/0.2.0/model');
  const options = ['--length', '40', '--paced', '1', '--runs', '1', '--model', model];
  const run = await runCommand(['bench', ...options, '--format', 'json', '--trace', 'trace.json'], { cwd });
  const { audio, throughput, latency, delay } = JSON.parse(run.stdout);
  expect(audio.seconds).toBe(40);
  expect(throughput.timesSilero).toBeCloseTo(throughput.talkspan.speed / throughput.silero.speed);
  expect(throughput.talkspan.peakMegabytes).toBeGreaterThan(20);
  const stages = ['resample', 'window', 'fft', 'fsd', 'fusion', 'turns', 'conversations'];
  for (const mode of [latency.replay, latency.paced]) expect(mode.map(({ stage }) => stage)).toEqual(stages);
  expect(latency.replay[3].messages).toBe(14);
  expect(formatBench(JSON.parse(run.stdout))).toMatch(/times as fast as Silero VAD.*work p50 +p95 +p99.*paced, 1 s/s);
  expect(latency.replay[3].workMs).toEqual({ p50: expect.any(Number), p95: null, p99: null });
  expect(renderBenchPage(JSON.parse(run.stdout)).match(/<figure>/g)).toHaveLength(2 * stages.length);
  // The first window ends at 30 s, and so is complete within one 100 ms block.
  const windowDelay = delay.events.find(({ event }) => event === 'window');
  expect(windowDelay).toMatchObject({ count: 1, computeMs: { p50: null } });
  expect(windowDelay.algorithmicMs.max).toBeGreaterThanOrEqual(0);
  expect(windowDelay.algorithmicMs.max).toBeLessThan(100);

  const { traceEvents } = JSON.parse(readFileSync(join(cwd, 'trace.json'), 'utf8'));
  const fsd = traceEvents.find(({ name, args }) => name === 'thread_name' && args.name === 'fsd');
  const slices = traceEvents.filter(({ ph, tid, name }) => ph === 'X' && tid === fsd.tid && name === 'step');
  expect(slices).toHaveLength(14);
  expect(slices.every(({ ts }, i) => i === 0 || ts >= slices[i - 1].ts + slices[i - 1].dur)).toBe(true);

  const slicesByStart = new Map(traceEvents.filter(({ ph }) => ph === 'X').map((slice) => [getKey(slice), slice]));
  const flows = [
    ...Map.groupBy(
      traceEvents.filter(({ cat }) => cat === 'flow'),
      ({ id }) => id,
    ).values(),
  ].map((ends) => ends.map((end) => slicesByStart.get(getKey(end))));
  const listPaths = (slice) => {
    const targets = flows.filter(([from]) => from === slice).map(([, to]) => to);
    return targets.length === 0 ? [[slice.cat]] : targets.flatMap(listPaths).map((path) => [slice.cat, ...path]);
  };
  const block = traceEvents.find(({ pid, cat, args }) => pid === 2 && cat === 'resample' && args.block === 2);
  expect(block.args).toMatchObject({ audioStart: 0.2, audioEnd: 0.3 });
  expect(listPaths(block)).toContainEqual(stages);

  writeFileSync(join(cwd, 'a.json'), run.stdout);
  expect((await runCommand(['bench', '--compare', 'a.json', 'a.json'], { cwd })).stdout).toMatch(
    /fsd, ms an hour.* 0.0% +too few runs/,
  );
  expect((await runCommand(['bench', '--compare', 'a.json', 'trace.json'], { cwd })).logs()).toEqual([
    expect.stringContaining('holds no samples'),
  ]);
});
