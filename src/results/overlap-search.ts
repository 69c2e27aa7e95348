import { compareIntervals, findPartitionIndex, getOverlapMs, type Interval } from './intervals.ts';

/**
 * Indexes intervals, which may overlap each other and come in any order. The index is built on the first search.
 *
 * @returns A function that finds, by binary search, those that overlap a range, in order of start.
 */
export function createOverlapSearch<T extends Interval>(intervals: readonly T[]): (range: Interval) => T[] {
  let sorted: T[] | undefined;
  /** The latest end up to each index. Unlike the ends themselves, it is monotonic. */
  const maxEndsMs: number[] = [];
  return (range) => {
    if (!sorted) {
      sorted = intervals.toSorted(compareIntervals);
      for (const { endMs } of sorted) maxEndsMs.push(Math.max(endMs, maxEndsMs.at(-1) ?? endMs));
    }
    const low = findPartitionIndex(maxEndsMs, (endMs) => endMs <= range.startMs);
    let high = low;
    while (sorted[high]?.startMs < range.endMs) high++;
    return sorted.slice(low, high).filter((interval) => getOverlapMs(interval, range) > 0);
  };
}
