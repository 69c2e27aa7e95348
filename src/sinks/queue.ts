import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { Backoff } from '../common/backoff.ts';
import { describeError } from '../common/errors.ts';
import type { TalkspanEvent } from '../common/events.ts';
import { formatCount } from '../common/text.ts';
import { runWithTimeout, sleep } from '../common/timeout.ts';
import type { Sink } from './sink.ts';

const DEFAULT_CAPACITY = 10_000;
const DEFAULT_CLOSE_MS = 5_000;
/** A delivery that takes longer than this is reported as stalled. It is not canceled. */
const STALL_MS = 5_000;
/** An overflow is reported this long after it starts, so that the count covers a burst. */
const OVERFLOW_REPORT_MS = 1_000;
/** The time that a destination gets to close, after its queue has timed out. */
const ABANDONED_CLOSE_MS = 1_000;

/** Options of a sink that has a queue: MQTT, a webhook, and every sink of `talkspan listen`. */
export interface RetryOptions {
  /** How many events may wait. Beyond that the oldest is lost. The default is 10,000. */
  capacity?: number;
  /**
   * The most attempts for one event. By default there is no limit while the destination is unreachable and the queue
   * has room.
   */
  attempts?: number;
  /** The delay before the first retry, which doubles up to 30 s. The default is 500 ms. */
  firstRetryMs?: number;
  /** How long `close` waits for the next delivery before it gives up on the queue. The default is 5,000 ms. */
  closeMs?: number;
  /** Once this has aborted, `closeMs` limits the whole of `close`, even if events are still being delivered. */
  signal?: AbortSignal;
  /** Called with the first failure of each outage, and when a delivery stalls or the queue overflows. */
  onWarning?: (message: string) => void;
}

/** Where a queue's events go. */
export interface Destination {
  /** Delivers one event. `signal` aborts when the queue is abandoned. */
  write(event: TalkspanEvent, signal: AbortSignal): void | PromiseLike<unknown>;
  close?(): void | PromiseLike<unknown>;
}

export interface QueueStatus {
  /** Events not yet delivered, including the one in progress. */
  queuedCount: number;
  lostCount: number;
  /** Why delivery is failing or stalled. It is absent after a successful delivery. */
  problem?: string;
}

/** The destination is reachable, but rejected this event. */
export class RejectionError extends Error {
  /** The default limit on attempts for the event, which would otherwise block the queue. */
  readonly maxAttempts: number;

  constructor(message: string, maxAttempts: number) {
    super(message);
    this.maxAttempts = maxAttempts;
  }
}

interface QueueEntry {
  event: TalkspanEvent;
  settle: () => void;
}

/** A sink that never makes its writer wait. Events go from a bounded queue to a destination, in order. */
export class QueuedSink implements Sink {
  private readonly destination: Destination;
  private readonly options: RetryOptions;
  private readonly onFailure?: (error: unknown) => void;
  private readonly queue: QueueEntry[] = [];
  private readonly abandoned = new AbortController();
  private draining?: Promise<void>;
  private closeTimer?: NodeJS.Timeout;
  private queuedCount = 0;
  private lostCount = 0;
  private reportedCount = 0;
  private problem?: string;
  private lastError?: unknown;
  /** Set from the first overflow until the queue is empty again. */
  private overflowTimer?: NodeJS.Timeout;

  /** @param onFailure - Receives the first error of each outage in place of `onWarning`, as one lost event. */
  constructor(destination: Destination, options: RetryOptions = {}, onFailure?: (error: unknown) => void) {
    this.destination = destination;
    this.options = options;
    this.onFailure = onFailure;
  }

  get status(): QueueStatus {
    const problem = this.problem ?? (this.overflowTimer && this.describeOverflow());
    return { queuedCount: this.queuedCount, lostCount: this.lostCount, problem };
  }

  write(event: TalkspanEvent): void {
    void this.enqueue(event);
  }

  /** Like `write`, but resolves when the event has been delivered or lost. */
  enqueue(event: TalkspanEvent): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    this.queuedCount++;
    if (this.queue.push({ event, settle: resolve }) > this.capacity) {
      this.overflowTimer ??= setTimeout(() => this.reportOverflow(), OVERFLOW_REPORT_MS).unref();
      this.settleEntry(this.queue.shift()!, false);
    }
    this.draining ??= this.drainQueue();
    return promise;
  }

  /**
   * Delivers the queued events and closes the destination, each within `closeMs`.
   *
   * @throws Error with the number of lost events, unless `onFailure` has already received each of them.
   */
  async close(): Promise<void> {
    const { closeMs = DEFAULT_CLOSE_MS } = this.options;
    const timedOut = Promise.withResolvers<void>();
    this.closeTimer = setTimeout(timedOut.resolve, closeMs);
    await Promise.race([this.draining, timedOut.promise]);
    clearTimeout(this.closeTimer);
    this.abandoned.abort();
    const undeliveredCount = this.queuedCount;
    if (undeliveredCount > 0) this.lastError ??= new Error(`closing timed out after ${closeMs} ms`);
    [this.lostCount, this.queuedCount] = [this.lostCount + undeliveredCount, 0];

    const timeoutMs = undeliveredCount > 0 ? ABANDONED_CLOSE_MS : closeMs;
    await runWithTimeout('closing', timeoutMs, () => this.destination.close?.()).catch((error: unknown) => {
      // After a loss, a failure to close has the same cause, and the count is the more useful message.
      if (this.lostCount === 0) throw error;
    });
    if (this.lostCount <= this.reportedCount) return;
    const cause = this.lastError;
    const reason = cause === undefined ? this.describeOverflow() : describeError(cause);
    throw new Error(`${formatCount(this.lostCount, 'event')} could not be delivered (${reason})`, { cause });
  }

  private get capacity(): number {
    return this.options.capacity ?? DEFAULT_CAPACITY;
  }

  private describeOverflow(): string {
    return `the queue of ${formatCount(this.capacity, 'event')} was full`;
  }

  private async drainQueue(): Promise<void> {
    for (let entry; (entry = this.queue.shift());) {
      const isDelivered = await this.deliverWithRetries(entry.event);
      if (this.abandoned.signal.aborted) return;
      this.settleEntry(entry, isDelivered);
      if (isDelivered && !this.options.signal?.aborted) this.closeTimer?.refresh();
      // A synchronous destination with a long backlog would otherwise block the event loop.
      if (this.queue.length > 0) await yieldToEventLoop();
    }
    this.overflowTimer = undefined;
    this.draining = undefined;
  }

  private settleEntry({ settle }: QueueEntry, isDelivered: boolean): void {
    this.queuedCount--;
    if (!isDelivered) this.lostCount++;
    settle();
  }

  private async deliverWithRetries(event: TalkspanEvent): Promise<boolean> {
    const { signal } = this.abandoned;
    const backoff = new Backoff(this.options.firstRetryMs);
    for (let attemptCount = 1; !signal.aborted; attemptCount++) {
      const stallTimer = setTimeout(() => this.reportStall(), STALL_MS).unref();
      try {
        await this.destination.write(event, signal);
        this.problem = undefined;
        return true;
      } catch (error) {
        if (signal.aborted) break;
        this.reportFailure(error ?? new Error('the write failed with no error value'));
        if (attemptCount >= this.getMaxAttempts(error)) break;
      } finally {
        clearTimeout(stallTimer);
      }
      await sleep(backoff.nextDelayMs(), signal);
    }
    return false;
  }

  private getMaxAttempts(error: unknown): number {
    const { attempts } = this.options;
    if (error instanceof RejectionError) return error.maxAttempts > 1 ? (attempts ?? error.maxAttempts) : 1;
    return attempts ?? (this.queue.length < this.capacity ? Infinity : 1);
  }

  private reportOverflow(): void {
    if (this.abandoned.signal.aborted) return;
    this.options.onWarning?.(`${this.describeOverflow()}; ${formatCount(this.lostCount, 'event')} lost so far`);
  }

  private reportStall(): void {
    if (this.problem !== undefined || this.abandoned.signal.aborted) return;
    this.problem = `a write has not finished after ${STALL_MS} ms`;
    this.options.onWarning?.(`${this.problem}; later events are queued`);
  }

  private reportFailure(error: unknown): void {
    const isNewOutage = this.problem === undefined;
    this.lastError = error;
    this.problem = describeError(error);
    if (!isNewOutage) return;
    if (!this.onFailure) return this.options.onWarning?.(this.problem);
    this.reportedCount++;
    this.onFailure(error);
  }
}
