import * as fc from 'fast-check';
import { IntervalSet } from '../../src/results/intervals.ts';
import { PackedIntervals } from '../../src/results/packed-intervals.ts';

const interval = fc.tuple(fc.nat(40), fc.nat(10)).map(([startMs, length]) => ({ startMs, endMs: startMs + length }));
const listInstants = (intervals) =>
  new Set(
    [...intervals].flatMap(({ startMs, endMs }) => Array.from({ length: endMs - startMs }, (_, i) => startMs + i)),
  );

test('operations on an IntervalSet equal those on its instants', () => {
  const property = fc.property(fc.array(interval), fc.array(interval), interval, (first, second, range) => {
    const [a, b] = [first, second].map(IntervalSet.from);
    const [x, y] = [first, second].map(listInstants);
    expect([a.union(b), a.intersect(b), a.subtract(b)].map(listInstants)).toEqual([
      x.union(y),
      x.intersection(y),
      x.difference(y),
    ]);
    expect([...a.clip(range)]).toEqual([...a.intersect(IntervalSet.from([range]))]);
    expect(a.measureMs(range)).toBe(x.intersection(listInstants([range])).size);
  });
  fc.assert(property, { seed: 1 });
});

test('PackedIntervals returns what was pushed, in any order and at any magnitude', () => {
  const entry = fc
    .tuple(fc.integer({ min: -(2 ** 47), max: 2 ** 47 }), fc.nat(), fc.nat(300))
    .map(([startMs, length, tag]) => ({ startMs, endMs: startMs + length, tag }));
  const property = fc.property(fc.array(entry, { maxLength: 50 }), (entries) => {
    const packed = new PackedIntervals();
    for (const { startMs, endMs, tag } of entries) packed.push(startMs, endMs, tag);
    packed.shrink();
    expect(packed.unpack()).toEqual(entries);
  });
  fc.assert(property, { seed: 1 });
});
