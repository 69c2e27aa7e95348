import type { TalkspanEvent } from '../common/events.ts';
import { runWithTimeout } from '../common/timeout.ts';
import { QueuedSink, type QueueStatus, type RetryOptions } from './queue.ts';
import type { Sink } from './sink.ts';
import { SqliteSink } from './sqlite.ts';

/** How long after its emission an event may wait for the databases, before it is printed regardless. */
const COMMIT_TIMEOUT_MS = 2_000;

export interface FanOutOptions extends Pick<RetryOptions, 'capacity' | 'closeMs' | 'signal'> {
  /** Called when a sink stalls or its queue overflows. */
  onWarning: (name: string, message: string) => void;
  /** Called when a sink starts to fail, and on closing with the number of events that it lost. */
  onFailure: (name: string, error: unknown) => void;
}

/** The state of one sink's queue. */
export interface SinkStatus extends QueueStatus {
  name: string;
}

/** Sends each event to several sinks, each through its own bounded queue, so that none can stall or stop another. */
export class FanOut implements Sink {
  private readonly options: FanOutOptions;
  private readonly outputs: { name: string; queue: QueuedSink; isDatabase: boolean }[] = [];
  private readonly commits = new WeakMap<TalkspanEvent, Promise<unknown>>();

  constructor(options: FanOutOptions) {
    this.options = options;
  }

  /**
   * Adds a sink. One that fails still gets later events, in case it recovers.
   *
   * @param name - Identifies it in messages and statuses, so it must hold no secret.
   */
  add(name: string, sink: Sink): void {
    const { onWarning, onFailure, ...limits } = this.options;
    const options = { ...limits, attempts: 1, onWarning: (message: string) => onWarning(name, message) };
    const destination = { write: (event: TalkspanEvent) => sink.write(event), close: () => sink.close?.() };
    const queue =
      sink instanceof QueuedSink ? sink : new QueuedSink(destination, options, (error) => onFailure(name, error));
    this.outputs.push({ name, queue, isDatabase: sink instanceof SqliteSink });
  }

  /** Adds a sink that gets each event only once every database has committed it, or after 2 s. */
  addAfterCommit(name: string, sink: Sink): void {
    this.add(name, {
      write: (event) => (this.commits.get(event) ?? Promise.resolve()).then(() => sink.write(event)),
      close: () => sink.close?.(),
    });
  }

  getStatuses(): SinkStatus[] {
    return this.outputs.map(({ name, queue }) => ({ name, ...queue.status }));
  }

  write(event: TalkspanEvent): void {
    const commits = this.outputs.filter(({ isDatabase }) => isDatabase).map(({ queue }) => queue.enqueue(event));
    if (commits.length > 0) {
      // The database's own queue reports a commit that is late.
      const committed = runWithTimeout('commit', COMMIT_TIMEOUT_MS, () => Promise.all(commits)).catch(() => {});
      this.commits.set(event, committed);
    }
    for (const { queue, isDatabase } of this.outputs) if (!isDatabase) queue.write(event);
  }

  /** Closes every sink concurrently, within their timeouts. Failures go to `onFailure`. */
  async close(): Promise<void> {
    await Promise.all(
      this.outputs.map(({ name, queue }) =>
        queue.close().catch((error: unknown) => this.options.onFailure(name, error)),
      ),
    );
  }
}
