import { randomBytes } from 'node:crypto';
import type { TalkspanEvent } from '../common/events.ts';

export interface LogEntry {
  type: string;
  /** The event as a Server-Sent Events message. */
  message: string;
}

/** A ring buffer of the latest events. A subscriber is only an index into it, so a slow one costs no memory. */
export class EventLog {
  /** The index that the next event will get. */
  nextIndex = 0;
  private readonly capacity: number;
  private readonly entries: LogEntry[] = [];
  /** Distinguishes this process's event IDs from those before a restart. */
  private readonly runId = randomBytes(4).toString('hex');

  constructor(capacity: number) {
    this.capacity = capacity;
  }

  get oldestIndex(): number {
    return Math.max(0, this.nextIndex - this.capacity);
  }

  add(event: TalkspanEvent): void {
    const message = `id: ${this.formatId(this.nextIndex)}\ndata: ${JSON.stringify(event)}\n\n`;
    this.entries[this.nextIndex++ % this.capacity] = { type: event.type, message };
  }

  getEntry(index: number): LogEntry {
    return this.entries[index % this.capacity];
  }

  formatId(index: number): string {
    return `${this.runId}-${index + 1}`;
  }

  /** Returns the index of the event after `id`, or -1 if `id` is not from this run. */
  findIndexAfter(id: string): number {
    const [, runId, count] = /^(\w+)-(\d+)$/.exec(id) ?? [];
    return runId === this.runId && Number(count) <= this.nextIndex ? Number(count) : -1;
  }

  /** Returns the index from which the log holds `count` events of `types`, or its oldest if it has fewer. */
  findRecentIndex(count: number, types: ReadonlySet<string>): number {
    let index = this.nextIndex;
    for (let remaining = count; remaining > 0 && index > this.oldestIndex;) {
      if (types.has(this.getEntry(--index).type)) remaining--;
    }
    return index;
  }
}
