import type { Observer } from 'rxjs';

// RxJS's next() returns nothing, so backpressure uses a side channel. `emit` sets `slot` during its synchronous call,
// each full mailbox downstream adds a promise to it, and the emitter awaits those before its next value.

let slot: { waits: Promise<void>[]; isLive: boolean } | undefined;

/**
 * Emits a value. If that filled a mailbox, the result resolves when there is room again.
 *
 * @param isLive - Puts every mailbox downstream in lockstep, so that no delay can accumulate in them.
 */
export function emit<T>(observer: Pick<Observer<T>, 'next'>, value: T, isLive = false): Promise<unknown> | undefined {
  const outer = slot;
  const waits: Promise<void>[] = [];
  slot = { waits, isLive };
  try {
    observer.next(value);
  } finally {
    slot = outer;
  }
  return waits.length > 1 ? Promise.all(waits) : waits.at(0);
}

/** Makes the emitter of the current value await `until`. Returns false outside a synchronous call of `emit`. */
export function applyBackpressure(until: Promise<void>): boolean {
  return slot?.waits.push(until) !== undefined;
}

/** Returns whether the current value was emitted with `isLive`. */
export const isEmitterLive = (): boolean => slot?.isLive ?? false;
