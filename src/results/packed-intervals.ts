import { IntervalSet, type Interval } from './intervals.ts';

/** Three integers below 2 ** 53. */
const MAX_INTERVAL_BYTES = 24;

/**
 * An append-only list of intervals with whole milliseconds, at about five bytes each. A study has tens of millions of
 * turns and contexts, and its files may come in any order, so all are in memory at once.
 *
 * Each interval is three LEB128 integers: its zigzag-encoded distance from the previous end, its length, and a tag.
 */
export class PackedIntervals {
  private bytes = new Uint8Array(64);
  private byteCount = 0;
  private previousEndMs = 0;
  private readOffset = 0;

  /** @param tag - Any non-negative integer. */
  push(startMs: number, endMs: number, tag = 0): void {
    if (this.byteCount + MAX_INTERVAL_BYTES > this.bytes.length) {
      const bytes = new Uint8Array(2 * this.bytes.length + MAX_INTERVAL_BYTES);
      bytes.set(this.bytes);
      this.bytes = bytes;
    }
    const distanceMs = startMs - this.previousEndMs;
    this.writeInteger(distanceMs < 0 ? -2 * distanceMs - 1 : 2 * distanceMs);
    this.writeInteger(endMs - startMs);
    this.writeInteger(tag);
    this.previousEndMs = endMs;
  }

  /** Releases the capacity that is reserved for further intervals. */
  shrink(): void {
    this.bytes = this.bytes.slice(0, this.byteCount);
  }

  /** Calls `visit` with each interval, in the order in which they were pushed. */
  forEach(visit: (startMs: number, endMs: number, tag: number) => void): void {
    this.readOffset = 0;
    for (let endMs = 0; this.readOffset < this.byteCount;) {
      const zigzag = this.readInteger();
      const startMs = endMs + (zigzag & 1 ? -(zigzag + 1) / 2 : zigzag / 2);
      endMs = startMs + this.readInteger();
      visit(startMs, endMs, this.readInteger());
    }
  }

  /** Returns the intervals in the order in which they were pushed. */
  unpack(): (Interval & { tag: number })[] {
    const intervals: (Interval & { tag: number })[] = [];
    this.forEach((startMs, endMs, tag) => intervals.push({ startMs, endMs, tag }));
    return intervals;
  }

  /** Returns the union of the intervals. */
  toSet(): IntervalSet {
    const bounds: number[] = [];
    this.forEach((startMs, endMs) => bounds.push(startMs, endMs));
    return IntervalSet.fromBounds(bounds);
  }

  private readInteger(): number {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.readOffset++];
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  private writeInteger(value: number): void {
    for (; value >= 128; value = Math.floor(value / 128)) this.bytes[this.byteCount++] = 128 | (value & 127);
    this.bytes[this.byteCount++] = value;
  }
}
