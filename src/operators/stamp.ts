import { map, type MonoTypeOperatorFunction } from 'rxjs';
import type { TalkspanEvent } from '../common/events.ts';

/** Maps a timeline to clock times. `Clock` implements it. */
export interface EventClock {
  /** The IANA name or offset of the time zone. */
  timezone?: string;
  /** Formats a time, in seconds on the timeline, as ISO 8601 with its offset. */
  iso(seconds: number): string;
}

/**
 * Adds `at`, the clock time of `start`, to every event that has a `start`, and adds `timezone` to `begin`.
 *
 * @param clock - Such as `Clock.startingAt(iso, zone)`.
 */
export function stamp(clock: EventClock): MonoTypeOperatorFunction<TalkspanEvent> {
  return map((event) => {
    if (event.type === 'begin') return { ...event, timezone: clock.timezone };
    return 'start' in event ? { ...event, at: clock.iso(event.start) } : event;
  });
}
