import { sum } from '../../src/dsp/arrays.ts';
import { TICK_MS } from '../../src/report/diary-data.ts';
import type {
  DiaryConversation,
  DiaryDay,
  DiaryIndex,
  PackedTimeline,
  TrackName,
} from '../../src/report/diary-data.ts';

export const HOUR_SECONDS = 3_600;
export const DAY_SECONDS = 24 * HOUR_SECONDS;

const readEmbeddedText = (id: string): string => document.getElementById(id)!.textContent;

export const INDEX = JSON.parse(readEmbeddedText('index')) as DiaryIndex;

/** The start and end of each interval in turn, in seconds from the start of a day. */
export type Tracks = Map<TrackName, number[]>;

export interface Timeline {
  conversations: DiaryConversation[];
  tracks: Tracks;
}

/** Unpacks a day's timeline, with times from the start of the day `origin`. */
export async function loadTimeline(day: DiaryDay, origin = day): Promise<Timeline> {
  const bytes = Uint8Array.from(atob(readEmbeddedText(day.timelineId)), (character) => character.charCodeAt(0));
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate'));
  const { conversations, tracks } = (await new Response(json).json()) as PackedTimeline;
  const unpackTicks = (ticks: number[]): number[] => {
    let ms = day.startMs - origin.startMs;
    return ticks.map((tickCount) => (ms += tickCount * TICK_MS) / 1000);
  };
  return { conversations, tracks: new Map(tracks.map(([name, ticks]) => [name, unpackTicks(ticks)])) };
}

/** Unpacks a day's timeline with the tracks of the days beside it, so that a conversation over midnight is whole. */
export async function loadExtendedTimeline(days: readonly DiaryDay[], day: DiaryDay): Promise<Timeline> {
  const { conversations } = await loadTimeline(day);
  const [start, end] = [conversations.at(0)?.start ?? 0, conversations.at(-1)?.end ?? 0];
  const isNeeded = ({ startMs, seconds }: DiaryDay): boolean => {
    const offsetSeconds = (startMs - day.startMs) / 1000;
    return offsetSeconds <= Math.max(day.seconds, end) && offsetSeconds + seconds >= Math.min(0, start);
  };
  const tracks: Tracks = new Map();
  for (const timeline of await Promise.all(days.filter(isNeeded).map((other) => loadTimeline(other, day)))) {
    for (const [name, bounds] of timeline.tracks) tracks.set(name, (tracks.get(name) ?? []).concat(bounds));
  }
  return { conversations, tracks };
}

type NumberField = {
  [Key in keyof DiaryDay]-?: DiaryDay[Key] extends number | undefined ? Key : never;
}[keyof DiaryDay];

export const sumField = (days: readonly DiaryDay[], field: NumberField): number =>
  sum(days.map((day) => day[field] ?? 0));

/**
 * The mean of a daily figure, with each day weighted by its coverage. That includes gated time, since a gate stays open
 * longer on a day with more conversation. NaN if no day has the figure.
 */
export function computeWeightedMean(days: readonly DiaryDay[], field: NumberField): number {
  const known = days.filter((day) => day[field] !== undefined);
  const weights = known.map(({ analyzedSeconds, gatedSeconds }) => analyzedSeconds + gatedSeconds);
  return sum(known.map((day, i) => day[field]! * weights[i])) / sum(weights);
}
