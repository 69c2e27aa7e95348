import { Observable, type MonoTypeOperatorFunction } from 'rxjs';
import type { GapEvent } from '../common/events.ts';
import { emit } from './backpressure.ts';
import { createGap, getBlockEnd, getBlockStart, type SourceMessage } from './messages.ts';

const MAX_QUEUED_SECONDS = 5;
const MAX_QUEUED_MESSAGES = 1_000;

/**
 * Decouples a source that cannot wait from a pipeline that may be slow. When more than 5 s of audio is queued, the
 * oldest becomes a `dropped` gap, and later stages run in lockstep, so delay accumulates nowhere.
 */
export function dropOldest(): MonoTypeOperatorFunction<SourceMessage> {
  return (input) =>
    new Observable((subscriber) => {
      const backlog = new Backlog();
      let endOutput: (() => void) | undefined;
      let isScheduled = false;

      function emitBacklog(): void {
        for (let message; !subscriber.closed && (message = backlog.shift());) {
          const full = emit(subscriber, message, true);
          if (full) return void full.then(emitBacklog);
        }
        isScheduled = false;
        endOutput?.();
      }
      // The pipeline never runs inside the source's own callback.
      function scheduleOutput(): void {
        if (!isScheduled) void Promise.resolve().then(emitBacklog);
        isScheduled = true;
      }
      function finish(end: () => void): void {
        endOutput = end;
        scheduleOutput();
      }

      return input.subscribe({
        next(message) {
          backlog.push(message);
          scheduleOutput();
        },
        error: (error: unknown) => finish(() => subscriber.error(error)),
        complete: () => finish(() => subscriber.complete()),
      });
    });
}

const getAudioSeconds = (message: SourceMessage): number =>
  message.type === 'audio' ? message.samples.length / message.rate : 0;

class Backlog {
  private readonly queue: SourceMessage[] = [];
  private queuedSeconds = 0;
  /** What remains of the messages that left the full queue: merged gaps, recordings and the latest signals. */
  private evicted: SourceMessage[] = [];

  push(message: SourceMessage): void {
    this.queue.push(message);
    this.queuedSeconds += getAudioSeconds(message);
    while (
      this.queue.length > MAX_QUEUED_MESSAGES ||
      (this.queuedSeconds > MAX_QUEUED_SECONDS && this.queue.length > 1)
    ) {
      this.evict(this.dequeue()!);
    }
  }

  shift(): SourceMessage | undefined {
    return this.evicted.shift() ?? this.dequeue();
  }

  private dequeue(): SourceMessage | undefined {
    const message = this.queue.shift();
    if (message) this.queuedSeconds -= getAudioSeconds(message);
    return message;
  }

  private evict(message: SourceMessage): void {
    if (message.type === 'audio') {
      this.mergeGap(createGap(message.source, getBlockStart(message), getBlockEnd(message), 'dropped'));
    } else if (message.type === 'gap') {
      this.mergeGap(message);
    } else {
      if (message.type === 'signals') this.evicted = this.evicted.filter(({ type }) => type !== 'signals');
      this.evicted.push(message);
    }
  }

  /** Gaps keep their reasons until there are too many to hold. */
  private mergeGap(gap: GapEvent): void {
    const index = this.evicted.findLastIndex(({ type }) => type !== 'signals');
    const last = this.evicted[index] as SourceMessage | undefined;
    if (last?.type === 'gap' && (last.reason === gap.reason || this.evicted.length >= MAX_QUEUED_MESSAGES)) {
      this.evicted[index] = { ...last, end: gap.end, reason: last.reason === gap.reason ? gap.reason : 'dropped' };
    } else {
      this.evicted.push(gap);
    }
  }
}
