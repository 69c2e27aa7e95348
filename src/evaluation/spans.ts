// Operations on spans in seconds, at a resolution of one millisecond.
import type { Span } from '../common/events.ts';
import { IntervalSet, type Interval } from '../results/intervals.ts';

/** A whole recording, of any length. */
export const WHOLE_RECORDING: Span = { start: 0, end: Infinity };

const toInterval = ({ start, end }: Span): Interval => ({
  startMs: Math.round(1000 * start),
  endMs: Math.round(1000 * end),
});

/** An immutable union of spans. */
export class SpanSet {
  private readonly intervals: IntervalSet;

  constructor(spans: readonly Span[] | IntervalSet) {
    this.intervals = spans instanceof IntervalSet ? spans : IntervalSet.from(spans.map(toInterval));
  }

  /** Returns the disjoint spans of the set, or of its part within a span, in order. */
  list(within: Span = WHOLE_RECORDING): Span[] {
    const intervals = this.intervals.clip(toInterval(within));
    return Array.from(intervals, ({ startMs, endMs }) => ({ start: startMs / 1000, end: endMs / 1000 }));
  }

  /** Returns the seconds of the set that lie within a span. */
  measure(within: Span = WHOLE_RECORDING): number {
    return this.intervals.measureMs(toInterval(within)) / 1000;
  }

  intersect(spans: readonly Span[]): SpanSet {
    return new SpanSet(this.intervals.intersect(new SpanSet(spans).intervals));
  }

  subtract(spans: readonly Span[]): SpanSet {
    return new SpanSet(this.intervals.subtract(new SpanSet(spans).intervals));
  }

  /** Returns the parts of some items that lie in the set, in order of start, each with its item's other fields. */
  clip<Item extends Span>(items: readonly Item[]): Item[] {
    return items.flatMap((item) => this.list(item).map((span) => ({ ...item, ...span }))).sort(compareStarts);
  }
}

/** Orders spans by their start. */
export const compareStarts = (a: Span, b: Span): number => a.start - b.start;
