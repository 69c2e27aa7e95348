import type { DiaryDay } from '../../src/report/diary-data.ts';
import { DAY_SECONDS, HOUR_SECONDS } from './data.ts';

/** Stands for a figure that is unknown. */
export const NO_VALUE = '–';

const DAY_AND_MONTH = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'short', timeZone: 'UTC' });
export const WEEKDAYS = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'];

/** @param date - Such as `2027-03-01`. Monday is 0. */
export const getWeekdayIndex = (date: string): number => (new Date(date).getUTCDay() + 6) % 7;
export const formatDayAndMonth = (date: string | number): string => DAY_AND_MONTH.format(new Date(date));
export const formatDate = (date: string): string => `${WEEKDAYS[getWeekdayIndex(date)]} ${formatDayAndMonth(date)}`;

export const formatPercent = (fraction: number): string =>
  Number.isFinite(fraction) ? `${Math.round(100 * fraction)}%` : NO_VALUE;

/** With one decimal, or two under ten minutes. */
export const formatMinutes = (seconds: number): string => (seconds / 60).toFixed(seconds > 0 && seconds < 600 ? 2 : 1);

/** Such as `45 s`, `12 min 5 s`, `3 h 36 min` or `184.6 h`. */
export function formatDuration(seconds: number): string {
  if (!Number.isFinite(seconds)) return NO_VALUE;
  if (seconds >= DAY_SECONDS) return `${(seconds / HOUR_SECONDS).toFixed(1)} h`;
  const [unitSeconds, major, minor] = Math.round(seconds) < HOUR_SECONDS ? [1, 'min', 's'] : [60, 'h', 'min'];
  const count = Math.round(seconds / unitSeconds);
  const parts = [
    count >= 60 && `${Math.floor(count / 60)} ${major}`,
    (count < 60 || count % 60 > 0) && `${count % 60} ${minor}`,
  ];
  return parts.filter(Boolean).join(' ');
}

/** Formats seconds from the start of a day as `hh:mm:ss`. The end of the day is 24:00:00, and later times wrap. */
export function formatClockTime(day: DiaryDay, seconds: number): string {
  const { shiftSeconds } = day.clock.findLast(({ start }) => start <= seconds) ?? day.clock[0];
  const local = Math.floor(seconds + shiftSeconds + 0.001);
  return local === DAY_SECONDS ? '24:00:00' : new Date(1000 * local).toISOString().slice(11, 19);
}
