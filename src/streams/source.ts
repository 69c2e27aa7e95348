import { Observable } from 'rxjs';
import { platform } from '#platform';
import { emit } from './backpressure.ts';

type Values<T> = Iterable<T> | AsyncIterable<T>;

/** A source that never waits for I/O would otherwise keep timers and signals from running. */
const YIELD_AFTER_MS = 50;

/** The current turn of the event loop, as all sources see it. */
let currentTurn: { startMs: number; ended: Promise<unknown> } | undefined;

/** Returns the end of the event loop's turn, if that has lasted too long. */
function limitTurn(): Promise<unknown> | undefined {
  const nowMs = performance.now();
  currentTurn ??= { startMs: nowMs, ended: platform.yieldToEventLoop().then(() => (currentTurn = undefined)) };
  return nowMs - currentTurn.startMs < YIELD_AFTER_MS ? undefined : currentTurn.ended;
}

/**
 * Like RxJS's `from`, but it takes the next value only when the pipeline has room for it. A function is called for
 * each subscription, with a signal that fires when the subscription ends. With `isLive`, it takes the next
 * value only when every stage has finished with the last one.
 */
export function source<T>(
  values: Values<T> | ((unsubscribed: AbortSignal) => Values<T>),
  { isLive = false } = {},
): Observable<T> {
  return new Observable((subscriber) => {
    const unsubscribed = new AbortController();
    async function run(): Promise<void> {
      for await (const value of typeof values === 'function' ? values(unsubscribed.signal) : values) {
        const full = emit(subscriber, value, isLive);
        if (full) await full;
        const turnEnd = limitTurn();
        if (turnEnd) await turnEnd;
        if (subscriber.closed) return;
      }
    }
    run().then(
      () => subscriber.complete(),
      (error: unknown) => subscriber.error(error),
    );
    return () => unsubscribed.abort();
  });
}
