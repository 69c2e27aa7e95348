import type { LocalClock } from '../../../src/operators/gate/context.ts';
import type { EventClock } from '../../../src/operators/stamp.ts';

/** A clock that takes its UTC offset from Android, because Bare has no Temporal and its time zone data would age. */
export class OffsetClock implements EventClock, LocalClock {
  readonly timezone?: string;
  private readonly originMs: number;
  private readonly getUtcOffsetMs: () => number;

  /** @param originMs - The Unix time of second 0. */
  constructor(originMs: number, getUtcOffsetMs: () => number, timezone?: string) {
    this.originMs = originMs;
    this.getUtcOffsetMs = getUtcOffsetMs;
    // Android names a fixed offset GMT+05:30, which other tools do not accept.
    this.timezone = timezone?.replace(/^GMT(?=[+-]\d\d:)/, 'UTC');
  }

  iso(seconds: number): string {
    const offsetMs = this.getUtcOffsetMs();
    const offset = (offsetMs < 0 ? '-' : '+') + new Date(Math.abs(offsetMs)).toISOString().slice(11, 16);
    return this.toLocalDate(seconds).toISOString().replace('Z', offset);
  }

  minuteOfDay(seconds: number): number {
    const local = this.toLocalDate(seconds);
    return 60 * local.getUTCHours() + local.getUTCMinutes();
  }

  /** Returns a `Date` whose UTC fields hold the local time. */
  private toLocalDate(seconds: number): Date {
    return new Date(Math.round(this.originMs + 1000 * seconds) + this.getUtcOffsetMs());
  }
}
