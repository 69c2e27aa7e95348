import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { compareBenchResults } from '../../src/benchmark/compare.ts';
import { createTemporaryDirectory, runCommand } from '../support/command.ts';

test('a change counts only when the ranges of the runs are disjoint', () => {
  const before = { samples: { a: [10, 11, 12, 13], b: [10, 11, 12, 13], c: [10, 11, 12, 13] } };
  const after = { samples: { a: [9, 8, 9, 9], b: [9, 8, 9, 10.5], c: [22, 22, 22, 14] } };
  expect(compareBenchResults(before, after)).toMatchObject([
    { verdict: 'better' },
    { verdict: 'within noise' },
    { verdict: 'worse', change: 1 },
  ]);
});

test.each([
  ['30% slower', [13, 13, 13.5, 14], true],
  ['slower within the tolerance', [11, 11, 11, 11], false],
  ['slower in all runs but one', [10, 20, 20, 20], false],
  ['measured in too few runs', [20, 20, 20], false],
])('a percentile that is %s', (_title, values, regression) => {
  const before = { samples: { 'fsd, p99 ms': [10, 10, 10, 11] } };
  expect(compareBenchResults(before, { samples: { 'fsd, p99 ms': values } }, 0.15)).toMatchObject([{ regression }]);
});

test.each([
  ['a slower machine', [1.4, 1.4, 1.4], [false, false, false]],
  ['a stage that is 30% slower on a faster machine', [0.8, 1.04, 0.8], [false, true, false]],
])('medians are compared relative to the other stages: %s', (_title, times, expected) => {
  const createResult = (values) => {
    const entries = values.map((ms, i) => [`stage ${i}, p50 ms`, ms]);
    const samples = Object.fromEntries(entries.map(([metric, ms]) => [metric, [ms, ms, 2 * ms, 3 * ms]]));
    return { samples, denoised: Object.fromEntries(entries) };
  };
  const changes = compareBenchResults(createResult([1, 1, 1]), createResult(times), 0.2);
  expect(changes.map(({ regression }) => regression)).toEqual(expected);
});

test('a total that only preemption raised is not a regression', () => {
  const createResult = (ms, denoisedMs) => ({
    samples: { 'fsd, ms an hour': [ms, ms, ms, ms] },
    denoised: { 'fsd, ms an hour': denoisedMs },
  });
  expect(compareBenchResults(createResult(10, 10), createResult(20, 10), 0.2)).toMatchObject([{ regression: false }]);
  expect(compareBenchResults(createResult(10, 10), createResult(20, 20), 0.2)).toMatchObject([{ regression: true }]);
});

describe('with a baseline from release 0.2.0', () => {
  const baseline = readFileSync(join(import.meta.dirname, '../fixtures/0.2.0/bench.json'), 'utf8');
  const runComparison = (samples, ...options) => {
    const candidate = JSON.stringify({ ...JSON.parse(baseline), samples });
    const cwd = createTemporaryDirectory({ 'a.json': baseline, 'b.json': candidate });
    return runCommand(['bench', '--compare', 'a.json', 'b.json', ...options], { cwd });
  };

  test('unchanged samples pass', async () => {
    const run = await runComparison(JSON.parse(baseline).samples, '--tolerance', '15%');
    expect(run).toMatchObject({ code: 0, stdout: expect.stringMatching(/fsd, ms an hour.*within noise/) });
  });

  test('a regression exits 1 after the report', async () => {
    const run = await runComparison({ 'peak MB': [900, 900, 900, 900] }, '--tolerance', '15', '--format', 'html');
    expect(run).toMatchObject({ code: 1, stdout: expect.stringMatching(/<td>peak MB<.*<td>REGRESSION</) });
    expect(run.logs()).toEqual([expect.stringContaining('peak MB')]);
  });

  test.each([
    ['too few runs', [900], '15'],
    ['an ambiguous tolerance', [900, 900, 900, 900], '0.15'],
  ])('a usage error reports %s', async (_title, values, tolerance) => {
    expect((await runComparison({ 'peak MB': values }, '--tolerance', tolerance)).code).toBe(2);
  });
});
