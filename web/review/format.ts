import type { ItemState, ParticipantView } from '../../src/review/protocol.ts';

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

/** UTC offsets change only on a quarter of an hour. */
const OFFSET_STEP_MS = HOUR_MS / 4;
const DATE_FORMAT = new Intl.DateTimeFormat('en-GB', {
  ...{ weekday: 'short', day: 'numeric', month: 'short' },
  timeZone: 'UTC',
});

export const STATE_NAMES: Record<ItemState, string> = {
  detected: 'To review',
  missed: 'Possible miss',
  confirm: 'Confirmed',
  reject: 'Rejected',
  trim: 'Trimmed',
  split: 'Split',
  merge: 'Merged',
  add: 'Added',
  exclude: 'Excluded',
};

export function formatDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

/** Formats instants in a participant's time zone. It uses `Intl`, because not every browser has Temporal. */
export class LocalClock {
  private readonly zones: { startMs: number; format: Intl.DateTimeFormat }[];
  private readonly offsetsMs = new Map<number, number>();

  constructor(zones: ParticipantView['zones']) {
    this.zones = zones.map(({ startMs, timeZoneId }) => ({
      startMs,
      format: new Intl.DateTimeFormat('en-US', { timeZone: timeZoneId, timeZoneName: 'longOffset' }),
    }));
  }

  /** Returns what must be added to an instant for its UTC fields to show the local time. */
  getOffsetMs(ms: number): number {
    const step = Math.floor(ms / OFFSET_STEP_MS);
    if (!this.offsetsMs.has(step)) {
      const zone = this.zones.findLast(({ startMs }) => startMs < (step + 1) * OFFSET_STEP_MS);
      const offset = /[+-]\d\d:\d\d/.exec(zone?.format.format(ms) ?? '')?.[0] ?? 'Z';
      this.offsetsMs.set(step, -Date.parse(`1970-01-01T00:00${offset}`));
    }
    return this.offsetsMs.get(step)!;
  }

  /** Returns the instant of a local time, given as the milliseconds of the same fields in UTC. */
  toInstantMs(localMs: number): number {
    return localMs - this.getOffsetMs(localMs - this.getOffsetMs(localMs));
  }

  /** `2027-03-01 09:30:00`. */
  formatDateTime(ms: number): string {
    return new Date(ms + this.getOffsetMs(ms)).toISOString().slice(0, 19).replace('T', ' ');
  }

  /** `09:30:00`. */
  formatTime(ms: number): string {
    return this.formatDateTime(ms).slice(11);
  }

  /** `Mon 1 Mar`. */
  formatDate(ms: number): string {
    return DATE_FORMAT.format(ms + this.getOffsetMs(ms));
  }
}
