import { computeHistogram, computePercentiles } from '../../src/benchmark/distribution.ts';

test.each([
  [9, { p50: null, p95: null, p99: null }],
  [10, { p50: 5, p95: null, p99: null }],
  [100, { p50: 50, p95: 95, p99: null }],
  [499, { p50: 250, p95: 475, p99: null }],
  [500, { p50: 250, p95: 475, p99: 495 }],
])('%i samples give only the percentiles that they support', (length, expected) => {
  expect(computePercentiles(Array.from({ length }, (_, i) => i + 1))).toEqual(expected);
});

test('a histogram has logarithmic bins, and counts a duration of zero', () => {
  expect(computeHistogram([11, 1.1, 0, 1.2])).toEqual([
    { fromMs: 0.001, count: 1 },
    { fromMs: 1, count: 2 },
    { fromMs: 10, count: 1 },
  ]);
});
