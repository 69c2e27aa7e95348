import { statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { resolve } from 'node:path';
import { InputError } from '../common/errors.ts';
import type { TalkspanEvent } from '../common/events.ts';
import { redactUrl } from '../io/redact.ts';
import { jsonlFileSink } from '../sinks/file.ts';
import { openSink, parseSinkName } from '../sinks/open.ts';
import { QueuedSink } from '../sinks/queue.ts';
import type { Sink } from '../sinks/sink.ts';
import { SqliteSink } from '../sinks/sqlite.ts';
import type { CursorStore } from './cursors.ts';

/** With the default backoff, a broker or webhook gets about 8 s to recover before the sync fails. */
const DELIVERY_ATTEMPTS = 5;

/** One sink of a sync, and the last event that it has. */
export class SyncTarget {
  lastSequence = 0;
  private readonly name: string;
  private readonly sink: Sink;
  private saveSequence?: (sequence: number) => void;

  private constructor(name: string, sink: Sink) {
    this.name = name;
    this.sink = sink;
  }

  /** @throws InputError that names the sink, if it cannot be opened. */
  static async open(name: string): Promise<SyncTarget> {
    try {
      return new SyncTarget(name, await openSink(name, { attempts: DELIVERY_ATTEMPTS }));
    } catch (error) {
      throw new InputError(redactUrl(name), error);
    }
  }

  /**
   * Finds the last event of `source` that the sink has. A file is asked itself, so the answer stays right if the file
   * is moved, restored from a backup or cut short by a crash. For other sinks, `cursors` has it.
   */
  async loadPosition(source: string, cursors: CursorStore): Promise<void> {
    const { target, createSink } = parseSinkName(this.name);
    if (this.sink instanceof SqliteSink) {
      this.lastSequence = this.sink.resumeSource(source);
    } else if (createSink === jsonlFileSink && statSync(target).isFile()) {
      this.lastSequence = await findLastSequence(target, source);
    } else {
      const key = this.sink instanceof QueuedSink ? target : resolve(target);
      this.lastSequence = cursors.getSequence(key);
      this.saveSequence = (sequence) => cursors.setSequence(key, sequence);
    }
  }

  /** Resolves when the sink has confirmed the event. An event that it already has is skipped. */
  async write(event: TalkspanEvent & { sequence: number }): Promise<void> {
    if (event.sequence <= this.lastSequence) return;
    const { sink } = this;
    try {
      await (sink instanceof QueuedSink ? sink.enqueue(event) : sink.write(event));
      if (sink instanceof QueuedSink && sink.status.lostCount > 0) throw new Error(sink.status.problem);
    } catch (error) {
      throw new InputError(redactUrl(this.name), error);
    }
    this.lastSequence = event.sequence;
    this.saveSequence?.(event.sequence);
  }

  async close(): Promise<void> {
    try {
      await this.sink.close?.();
    } catch (error) {
      throw new InputError(redactUrl(this.name), error);
    }
  }
}

async function findLastSequence(path: string, source: string): Promise<number> {
  await using file = await open(path);
  let lastSequence = 0;
  for await (const line of file.readLines()) {
    if (!line.includes(source)) continue;
    try {
      const event = JSON.parse(line) as TalkspanEvent;
      if (event.source === source) lastSequence = Math.max(lastSequence, event.sequence ?? 0);
    } catch {
      // A crash truncated this line, so its event is fetched again.
    }
  }
  return lastSequence;
}
