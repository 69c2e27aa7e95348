import type { ServerResponse } from 'node:http';
import type { EventLog } from './event-log.ts';

/** One stream of Server-Sent Events. It writes only while its socket has room, and resumes when that drains. */
export class Subscriber {
  private readonly log: EventLog;
  private readonly response: ServerResponse;
  private readonly types: ReadonlySet<string>;
  private nextIndex: number;
  private isEnding = false;

  /** @param startIndex - The index in `log` of the first event to send, or -1 to resume from an unknown ID. */
  constructor(log: EventLog, response: ServerResponse, startIndex: number, types: ReadonlySet<string>) {
    this.log = log;
    this.response = response;
    this.nextIndex = startIndex;
    this.types = types;
    response.writeHead(200, { 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' });
    response.write('retry: 1000\n\n');
    response.on('drain', () => this.sendPendingEvents());
    this.sendPendingEvents();
  }

  sendPendingEvents(): void {
    const { log, response } = this;
    if (!this.isWritable) return;
    if (this.nextIndex < log.oldestIndex) {
      const expired = { type: 'expired', missed: this.nextIndex < 0 ? null : log.oldestIndex - this.nextIndex };
      response.write(`id: ${log.formatId(log.oldestIndex - 1)}\ndata: ${JSON.stringify(expired)}\n\n`);
      this.nextIndex = log.oldestIndex;
    }
    while (this.nextIndex < log.nextIndex && this.isWritable) {
      const { type, message } = log.getEntry(this.nextIndex++);
      if (this.types.has(type)) response.write(message);
    }
    if (this.isEnding && this.nextIndex === log.nextIndex) response.end();
  }

  /** The ID keeps the resume point of a subscriber that filters out most events within the log. */
  sendHeartbeat(): void {
    if (this.isWritable) this.response.write(`: heartbeat\nid: ${this.log.formatId(this.nextIndex - 1)}\n\n`);
  }

  /** Ends the stream once every event has been sent. */
  end(): void {
    this.isEnding = true;
    this.sendPendingEvents();
  }

  private get isWritable(): boolean {
    return !this.response.writableNeedDrain && !this.response.writableEnded;
  }
}
