// The fragment of the page's URL holds the view, so that Back, reload and links restore it.
import type { Span } from '../../src/common/events.ts';
import type { DiaryDay } from '../../src/report/diary-data.ts';

export interface Address {
  participant?: string;
  /** From `getDayKey`. */
  day?: string;
  /** In seconds from the start of the day. */
  zoom?: Span;
}

/** A day's date, with its zone if the participant has that date more than once. */
export const getDayKey = (days: readonly DiaryDay[], { date, timezone }: DiaryDay): string =>
  days.filter((other) => other.date === date).length > 1 ? `${date} ${timezone}` : date;

export function readAddress(): Address {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const [start, end] = ['from', 'to'].map((name) => parseFloat(parameters.get(name) ?? ''));
  return {
    participant: parameters.get('participant') ?? undefined,
    day: parameters.get('day') ?? undefined,
    zoom: Number.isFinite(end - start) && start < end ? { start, end } : undefined,
  };
}

/** Returns the fragment, with its `#`. */
export function formatAddress({ participant, day, zoom }: Address): string {
  const [from, to] = [zoom?.start, zoom?.end].map((seconds) => seconds?.toFixed(1).replace('.0', ''));
  const entries = Object.entries({ participant, day, from, to }).filter(([, value]) => value !== undefined);
  return `#${new URLSearchParams(entries as string[][])}`;
}

/** Shows a view, as a new entry of the history. */
export function navigateTo(address: Address): void {
  location.hash = formatAddress(address);
}

/** Records a change that is already shown, in the current entry of the history. */
export function replaceAddress(address: Address): void {
  try {
    history.replaceState(null, '', formatAddress(address));
  } catch {
    // Browsers limit the rate of history updates. A later step of the gesture records the view.
  }
}
