import { formatSeconds } from '../../src/common/duration.ts';
import type { Span } from '../../src/common/events.ts';

/** `other_speech` becomes `other speech`. */
export const formatName = (name: string): string => name.replaceAll('_', ' ');

export const formatLength = ({ start, end }: Span): string =>
  end - start < 120 ? `${(end - start).toFixed(1)} s` : formatSeconds(end - start).slice(0, -2);

/** Returns the time of day at which an event starts or, if it has no clock time, its position on the timeline. */
export const formatStart = ({ at, start }: { at?: string; start: number }): string =>
  at?.slice(11, 19) ?? formatSeconds(start).slice(0, -2);
