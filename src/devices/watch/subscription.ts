import { Backoff } from '../../common/backoff.ts';
import { describeError } from '../../common/errors.ts';
import type { TalkspanEvent } from '../../common/events.ts';
import { sleep } from '../../common/timeout.ts';
import { Unavailable } from '../link.ts';
import type { LiveOptions } from '../live.ts';
import { WatchClient, type EventBatch, type WatchTransport } from './client.ts';

export interface SubscriptionOptions extends Pick<LiveOptions, 'signal' | 'onStatus'> {
  /**
   * Called on the first connection. It returns the sequence number after which to start, or undefined for new events
   * only. Its error ends the subscription.
   */
  getStartSequence?: (client: WatchClient) => Promise<number | undefined>;
  /** It throws at this many consecutive failures, or at the first if it never connected. By default it never does. */
  maxFailureCount?: number;
}

/** Yields one watch's events over any number of connections, each exactly once, until `options.signal` aborts. */
export async function* subscribeToWatch(
  transport: WatchTransport,
  { signal, onStatus, getStartSequence, maxFailureCount }: SubscriptionOptions,
): AsyncGenerator<EventBatch> {
  const backoff = new Backoff();
  let watchId: string | undefined;
  let lastSequence: number | undefined;
  for (let failureCount = 0; !signal?.aborted;) {
    let isStarting = false;
    try {
      using client = await WatchClient.connect(transport, signal);
      if (client.id !== (watchId ?? client.id)) throw new Error(`expected the watch ${watchId}, got ${client.id}`);
      if (watchId === undefined) {
        isStarting = true;
        lastSequence = await getStartSequence?.(client);
        [watchId, isStarting] = [client.id, false];
      }
      onStatus?.({ connected: true });
      for await (const batch of client.readEvents(lastSequence)) {
        failureCount = 0;
        backoff.reset();
        lastSequence = batch.caughtUpSequence ?? batch.events.at(-1)?.sequence ?? lastSequence;
        yield batch;
      }
    } catch (error) {
      if (signal?.aborted) return;
      const isLastAttempt = maxFailureCount !== undefined && (!watchId || ++failureCount >= maxFailureCount);
      if (isStarting || isLastAttempt || error instanceof Unavailable) throw error;
      const delayMs = backoff.nextDelayMs();
      onStatus?.({ connected: false, cause: describeError(error), retrySeconds: delayMs / 1000 });
      await sleep(delayMs, signal);
    }
  }
}

/**
 * Yields the events that a watch detects from now on, starting with the `begin` of its current run. Events that occur
 * during an outage of the link arrive after it. When `options.signal` aborts, an `end` event closes the run.
 */
export async function* followWatch(
  transport: WatchTransport,
  options: SubscriptionOptions,
): AsyncGenerator<TalkspanEvent> {
  let openRun: { source: string; duration: number } | undefined;
  for await (const { events } of subscribeToWatch(transport, options)) {
    for (const { event } of events) {
      if (event.type === 'begin' || event.type === 'end') {
        openRun = event.type === 'begin' ? { source: event.source, duration: 0 } : undefined;
      } else if (openRun && 'end' in event) {
        openRun.duration = Math.max(openRun.duration, event.end);
      }
      yield event;
    }
  }
  if (openRun) yield { type: 'end', ...openRun, interrupted: true };
}
