/** A half-open interval of clock time, in milliseconds since the Unix epoch. */
export interface Interval {
  startMs: number;
  endMs: number;
}

/** Orders intervals by their start, then by their end. */
export const compareIntervals = (a: Interval, b: Interval): number => a.startMs - b.startMs || a.endMs - b.endMs;

/** Sorts intervals in place, and returns them. Most lists are in order already, which is much quicker to check. */
export function sortIntervals<T extends Interval>(intervals: T[]): T[] {
  const isSorted = intervals.every((interval, i) => i === 0 || compareIntervals(intervals[i - 1], interval) <= 0);
  return isSorted ? intervals : intervals.sort(compareIntervals);
}

export const getDurationMs = ({ startMs, endMs }: Interval): number => endMs - startMs;

/** Returns by binary search how many of `items` satisfy `isBefore`. Those must precede all the others. */
export function findPartitionIndex<T>(items: readonly T[], isBefore: (item: T) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isBefore(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Returns the length of the intersection of two intervals, or minus the distance between them. */
export const getOverlapMs = (a: Interval, b: Interval): number =>
  Math.min(a.endMs, b.endMs) - Math.max(a.startMs, b.startMs);

/**
 * Groups intervals that overlap, directly or through others. The groups, and their members, are in order of start.
 *
 * @param maxDistanceMs - Intervals that are less than this far apart are also grouped.
 */
export function groupOverlapping<T extends Interval>(intervals: Iterable<T>, maxDistanceMs = 0): T[][] {
  const groups: T[][] = [];
  let endMs = -Infinity;
  for (const interval of [...intervals].sort(compareIntervals)) {
    if (interval.startMs - endMs >= maxDistanceMs) groups.push([]);
    groups.at(-1)!.push(interval);
    endMs = Math.max(endMs, interval.endMs);
  }
  return groups;
}

/** Returns the shortest interval that contains all of `intervals`. */
export function getExtent(intervals: readonly Interval[]): Interval {
  return {
    startMs: intervals.reduce((min, { startMs }) => Math.min(min, startMs), Infinity),
    endMs: intervals.reduce((max, { endMs }) => Math.max(max, endMs), -Infinity),
  };
}

/** An immutable set of instants, held as sorted intervals that neither overlap nor touch. */
export class IntervalSet implements Iterable<Interval> {
  static readonly EMPTY = new IntervalSet([]);

  /** The start and end of each interval in turn. A flat array, because a participant has millions of contexts. */
  readonly bounds: readonly number[];

  private constructor(bounds: readonly number[]) {
    this.bounds = bounds;
  }

  /** Returns the union of intervals in any order. */
  static from(intervals: Iterable<Interval>): IntervalSet {
    const bounds: number[] = [];
    for (const { startMs, endMs } of intervals) bounds.push(startMs, endMs);
    return IntervalSet.fromBounds(bounds);
  }

  /** The same, from the start and end of each interval in turn. */
  static fromBounds(input: readonly number[]): IntervalSet {
    const bounds: number[] = [];
    for (let i = 0; i < input.length; i += 2) {
      const lastIndex = bounds.length - 1;
      if (input[i + 1] <= input[i]) continue;
      if (lastIndex < 0 || input[i] > bounds[lastIndex]) bounds.push(input[i], input[i + 1]);
      else if (input[i] >= bounds[lastIndex - 1]) bounds[lastIndex] = Math.max(bounds[lastIndex], input[i + 1]);
      // Sorting is needed only if an interval starts before the previous one, which is rare.
      else return IntervalSet.from([...new IntervalSet(input)].sort(compareIntervals));
    }
    return new IntervalSet(bounds);
  }

  /** Returns the union of any number of sets. */
  static unionAll(sets: readonly IntervalSet[]): IntervalSet {
    if (sets.length <= 1) return sets.at(0) ?? IntervalSet.EMPTY;
    const middle = sets.length >> 1;
    return IntervalSet.unionAll(sets.slice(0, middle)).union(IntervalSet.unionAll(sets.slice(middle)));
  }

  get isEmpty(): boolean {
    return this.bounds.length === 0;
  }

  *[Symbol.iterator](): Generator<Interval> {
    for (let i = 0; i < this.bounds.length; i += 2) yield { startMs: this.bounds[i], endMs: this.bounds[i + 1] };
  }

  union(other: IntervalSet): IntervalSet {
    return this.combine(other, (isInThis, isInOther) => isInThis || isInOther);
  }

  intersect(other: IntervalSet): IntervalSet {
    return this.combine(other, (isInThis, isInOther) => isInThis && isInOther);
  }

  subtract(other: IntervalSet): IntervalSet {
    return other.isEmpty ? this : this.combine(other, (isInThis, isInOther) => isInThis && !isInOther);
  }

  /** Returns the part of the set within an interval. Its cost depends on the size of that part only. */
  clip({ startMs, endMs }: Interval): IntervalSet {
    if (endMs <= startMs) return IntervalSet.EMPTY;
    const [first, last] = [this.countBoundsUpTo(startMs), this.countBoundsUpTo(endMs - 1)];
    const bounds = this.bounds.slice(first - (first % 2), last + (last % 2));
    if (first % 2 === 1) bounds[0] = startMs;
    if (last % 2 === 1) bounds[bounds.length - 1] = endMs;
    return new IntervalSet(bounds);
  }

  /** Returns the total length of the set, or of its part within an interval, in milliseconds. */
  measureMs(within?: Interval): number {
    const { bounds } = within ? this.clip(within) : this;
    let totalMs = 0;
    for (let i = 0; i < bounds.length; i += 2) totalMs += bounds[i + 1] - bounds[i];
    return totalMs;
  }

  private countBoundsUpTo(ms: number): number {
    return findPartitionIndex(this.bounds, (bound) => bound <= ms);
  }

  /** Sweeps both sets. An odd number of bounds passed means that the sweep is inside a set. */
  private combine(other: IntervalSet, isMember: (isInThis: boolean, isInOther: boolean) => boolean): IntervalSet {
    const [a, b] = [this.bounds, other.bounds];
    const bounds: number[] = [];
    for (let i = 0, j = 0; i < a.length || j < b.length;) {
      const ms = Math.min(i < a.length ? a[i] : Infinity, j < b.length ? b[j] : Infinity);
      if (i < a.length && a[i] === ms) i++;
      if (j < b.length && b[j] === ms) j++;
      if (isMember(i % 2 === 1, j % 2 === 1) !== (bounds.length % 2 === 1)) bounds.push(ms);
    }
    return new IntervalSet(bounds);
  }
}
