import { parseTimeZone } from '../common/clock.ts';
import { InputError } from '../common/errors.ts';
import { uniteConversations, type StoredTurn } from './conversations.ts';
import {
  compareIntervals,
  getDurationMs,
  getOverlapMs,
  IntervalSet,
  sortIntervals,
  type Interval,
} from './intervals.ts';
import type { RecordingInterval, Timeline, TimelineContent, TimelineHeader } from './timeline.ts';

/** File names give whole seconds, so consecutive recordings can seem to overlap by this much. */
export const MAX_SEAM_MS = 2_000;

/** A time zone, which holds from `startMs` until the next change. */
export interface ZoneChange {
  /** -Infinity for the first. */
  startMs: number;
  /** A Temporal identifier. */
  timeZoneId: string;
}

/**
 * The union of a participant's timelines. It does not depend on their order, or on repeats. Turns and contexts lie
 * within `analyzed`, and gaps outside it. Conversations do not overlap, but may contain gaps.
 */
export interface Participant extends TimelineContent {
  name: string;
  /** In order. Empty if the participant has no data. */
  zones: ZoneChange[];
  /** The `begin` event and the extent of each of its timelines. */
  headers: (TimelineHeader & Interval)[];
}

export interface MergeOptions {
  /** Overrides the zone in which the events were stamped. */
  timezone?: string;
  onWarning: (message: string) => void;
  onError: (error: InputError) => void;
}

interface Source extends Interval {
  timeline: Timeline;
  content: TimelineContent;
  timeZoneId: string;
  /** The overlapping sources that take precedence over this one. */
  preferred: Source[];
}

/** Returns the zone that holds at an instant. The participant must have data. */
export function getTimeZoneAt({ zones }: Pick<Participant, 'zones'>, ms: number): string {
  return zones.findLast(({ startMs }) => startMs <= ms)!.timeZoneId;
}

/**
 * Returns the recording file that holds an instant, and the position in it in seconds.
 *
 * @returns Undefined for live audio, for time between files, and for a joined timeline of release 0.2.0.
 */
export function findRecordingPosition(
  { recordings }: Pick<Participant, 'recordings'>,
  ms: number,
): { recording: RecordingInterval; offsetSeconds: number } | undefined {
  const recording = recordings.findLast(({ startMs, endMs }) => startMs <= ms && ms < endMs);
  return recording && { recording, offsetSeconds: (ms - recording.originMs) / 1000 };
}

/**
 * Merges the timelines of one participant. Time is analyzed, or in a conversation, if any timeline says so. Where
 * timelines overlap, turns, contexts and recordings are those of the one that is complete, or else longer.
 */
export function mergeTimelines(name: string, timelines: readonly Timeline[], options: MergeOptions): Participant {
  const sources = createSources(timelines, options);
  const parts = sources.map((source) => {
    const covered = IntervalSet.unionAll(source.preferred.map(({ content }) => content.analyzed));
    const repeatedMs = source.content.analyzed.intersect(covered).measureMs();
    if (repeatedMs > MAX_SEAM_MS) {
      const seconds = Math.round(repeatedMs / 1000);
      options.onWarning(
        `${source.timeline.header.source}: ${seconds} s repeat time that ${name} already has, and count once`,
      );
    }
    return removeRepeatedTime(source, covered);
  });
  const analyzed = IntervalSet.unionAll(parts.map((part) => part.analyzed));
  const turns = sortIntervals(parts.length === 1 ? parts[0].turns : parts.flatMap((part) => part.turns));
  const gaps = [...uniteByKey(parts.map((part) => part.gaps))];
  return {
    ...{ name, analyzed, turns },
    gaps: new Map(gaps.map(([reason, intervals]) => [reason, intervals.subtract(analyzed)])),
    contexts: uniteByKey(parts.map((part) => part.contexts)),
    conversations: uniteConversations(
      parts.flatMap((part) => part.conversations),
      turns,
    ),
    recordings: parts.flatMap((part) => part.recordings).sort(compareIntervals),
    zones: listZoneChanges(sources, parts),
    headers: sources.map(({ timeline, startMs, endMs }) => ({ ...timeline.header, startMs, endMs })),
  };
}

/** Returns the timelines that have data, in order of precedence. */
function createSources(timelines: readonly Timeline[], options: MergeOptions): Source[] {
  const zoneNames = new Set(timelines.flatMap(({ header }) => header.timezone ?? []));
  const knownZones = [...zoneNames].map((name) => parseTimeZone(name)).sort();
  const sources = timelines
    .filter(({ startMs, endMs }) => startMs < endMs)
    .map((timeline): Source => {
      const { startMs, endMs, header } = timeline;
      const zoneName = options.timezone ?? header.timezone;
      const timeZoneId =
        zoneName === undefined ? inferTimeZone(timeline, knownZones, options) : parseTimeZone(zoneName);
      return { startMs, endMs, timeline, timeZoneId, content: timeline.getContent(), preferred: [] };
    })
    .sort(comparePrecedence);

  const ranks = new Map(sources.map((source, rank) => [source, rank]));
  let active: Source[] = [];
  for (const source of sources.toSorted(compareIntervals)) {
    active = active.filter((other) => getOverlapMs(source, other) > 0);
    for (const other of active) {
      if (ranks.get(other)! < ranks.get(source)!) source.preferred.push(other);
      else other.preferred.push(source);
    }
    active.push(source);
  }
  return sources;
}

/** Depends on content only, so that neither the names nor the order of files affect a result. */
function comparePrecedence(a: Source, b: Source): number {
  const serialize = ({ timeline, content: { turns, conversations, contexts, analyzed } }: Source): string =>
    JSON.stringify([timeline.header, conversations, turns, [...analyzed], [...contexts].map(([k, v]) => [k, ...v])]);
  const difference =
    Number(b.timeline.isComplete) - Number(a.timeline.isComplete) ||
    b.endMs - b.startMs - (a.endMs - a.startMs) ||
    a.startMs - b.startMs;
  return difference || (serialize(a) < serialize(b) ? -1 : 1);
}

/** Events of release 0.1.0 name no zone. They take one of the participant's other timelines, if their offsets fit it. */
function inferTimeZone(timeline: Timeline, knownZones: readonly string[], { onError }: MergeOptions): string {
  const { utcOffsets, header, path } = timeline;
  const fitsOffsets = (timeZoneId: string): boolean =>
    [...utcOffsets].every(
      ([offset, ms]) => Temporal.Instant.fromEpochMilliseconds(ms).toZonedDateTimeISO(timeZoneId).offset === offset,
    );
  const timeZoneId = knownZones.find(fitsOffsets);
  if (timeZoneId !== undefined) return timeZoneId;
  const [first, second] = utcOffsets.keys();
  if (second)
    onError(
      new InputError(path, `the UTC offset of ${header.source} changes from ${first} to ${second}; give --timezone`),
    );
  return parseTimeZone(first);
}

/** @param covered - The time that preferred sources have analyzed. */
function removeRepeatedTime({ content, preferred }: Source, covered: IntervalSet): TimelineContent {
  const analyzed = content.analyzed.subtract(covered);
  const coveredContexts = IntervalSet.unionAll(preferred.flatMap((other) => [...other.content.contexts.values()]));
  const contextTime = content.analyzed.subtract(coveredContexts);
  const completed = IntervalSet.unionAll(
    preferred.filter(({ timeline }) => timeline.isComplete).map((other) => other.content.analyzed),
  );
  return {
    analyzed,
    gaps: content.gaps,
    contexts: new Map([...content.contexts].map(([label, intervals]) => [label, intervals.intersect(contextTime)])),
    turns: restrictTurns(content.turns, analyzed),
    // A recovered conversation is an estimate, which a complete rerun replaces.
    conversations: content.conversations.filter(
      (conversation) => !conversation.isRecovered || completed.measureMs(conversation) < getDurationMs(conversation),
    ),
    recordings: content.recordings.flatMap((recording) =>
      [...IntervalSet.from([recording]).subtract(covered.clip(recording))].map((part) => ({ ...recording, ...part })),
    ),
  };
}

/** Returns the parts of `turns`, which are in order of start, that lie within `time`. */
function restrictTurns(turns: readonly StoredTurn[], time: IntervalSet): StoredTurn[] {
  const intervals = [...time];
  const parts: StoredTurn[] = [];
  let index = 0;
  for (const turn of turns) {
    while (index < intervals.length && intervals[index].endMs <= turn.startMs) index++;
    if (index === intervals.length) break;
    if (intervals[index].startMs <= turn.startMs && turn.endMs <= intervals[index].endMs) parts.push(turn);
    else for (const part of time.clip(turn)) parts.push({ ...turn, ...part });
  }
  return parts;
}

function uniteByKey<Key extends string>(maps: readonly Map<Key, IntervalSet>[]): Map<Key, IntervalSet> {
  const groups = Map.groupBy(
    maps.flatMap((map) => [...map]),
    ([key]) => key,
  );
  return new Map(
    [...groups.keys()].sort().map((key) => [key, IntervalSet.unionAll(groups.get(key)!.map(([, set]) => set))]),
  );
}

/** `parts[i]` is what `sources[i]` contributes. */
function listZoneChanges(sources: readonly Source[], parts: readonly TimelineContent[]): ZoneChange[] {
  const changes: ZoneChange[] = [];
  const starts = sources.flatMap(({ timeZoneId }, i) =>
    [...parts[i].analyzed].map(({ startMs }) => ({ startMs, timeZoneId })),
  );
  for (const change of starts.sort((a, b) => a.startMs - b.startMs)) {
    if (change.timeZoneId !== changes.at(-1)?.timeZoneId) changes.push(change);
  }
  const first = changes.at(0) ?? sources.at(0);
  return first ? [{ startMs: -Infinity, timeZoneId: first.timeZoneId }, ...changes.slice(1)] : [];
}
