import type { MonoTypeOperatorFunction } from 'rxjs';
import type { TalkspanEvent } from '../common/events.ts';
import { stage, type StageOptions } from '../streams/stage.ts';

/** A destination for events. */
export interface Sink {
  /** Receives one event. If it returns a promise, it gets the next only when that has resolved. */
  write(event: TalkspanEvent): void | PromiseLike<unknown>;
  /** Called once, however the stream ended. */
  close?(): void | PromiseLike<unknown>;
}

/**
 * Writes each event to a sink and then passes it on. The pipeline waits for the sink, and fails if the sink does. The
 * sink is closed before the stream ends.
 *
 * @param options - The `capacity` and `metrics` of the stage.
 */
export function writeTo(sink: Sink, options?: StageOptions): MonoTypeOperatorFunction<TalkspanEvent> {
  return stage<TalkspanEvent, TalkspanEvent>(
    'sink',
    () => ({
      receive(event) {
        const written = sink.write(event);
        return written ? Promise.resolve(written).then(() => [event]) : [event];
      },
      close: async () => void (await sink.close?.()),
    }),
    options,
  );
}
