import { parseTimeZone } from '../common/clock.ts';
import { SCHEMA_VERSION, SPEAKERS, type BeginEvent, type GapReason } from '../common/events.ts';
import { WINDOW_SECONDS } from '../dsp/grid.ts';
import { hasAudioExtension } from '../recordings/discovery.ts';
import { recoverConversation, type StoredConversation, type StoredTurn } from './conversations.ts';
import type { StoredEvent } from './event-files.ts';
import { compareIntervals, getOverlapMs, IntervalSet, sortIntervals, type Interval } from './intervals.ts';
import { PackedIntervals } from './packed-intervals.ts';

/** Only a gap can last longer. */
const MAX_EVENT_SECONDS = 31 * 86_400;
const MAX_EPOCH_MS = Date.UTC(9999, 0);
/** A smaller difference between two clock times of one instant is rounding. */
const ROUNDING_MS = 50;
/** A smaller correction of the clock is drift, which leaves no hole between two windows. */
const MAX_DRIFT_MS = 1_000;
/** Scores are packed as integers. Tag 0 is no score. */
const SCORE_SCALE = 100;

const packScore = (score = NaN): number => (score >= 0 && score <= 1 ? 1 + Math.round(SCORE_SCALE * score) : 0);

const NUMBER_FIELDS: Partial<Record<string, string[]>> = {
  window: ['start', 'end', 'heardSeconds'],
  turn: ['start', 'end'],
  context: ['start', 'end'],
  gap: ['start', 'end'],
  conversation_start: ['start'],
  conversation: ['start', 'end', 'turns', 'wearerSeconds', 'partnerSeconds'],
  recording: ['start', 'offset'],
};

/** The interval of a timeline that one recording file supplies. */
export interface RecordingInterval extends Interval {
  /** Absolute in the results of a batch. Otherwise as it was given to the command. */
  path: string;
  /** The clock time of the file's offset 0, in milliseconds since the Unix epoch. */
  originMs: number;
  /** The channel that a batch analyzed, from 1, if not all. */
  channel?: number;
  /** The audio track that a batch analyzed, from 1, if not the default. */
  track?: number;
}

/** What was detected in some clock time. Turns and contexts are not yet restricted to the analyzed time. */
export interface TimelineContent {
  /** Time in a window or a conversation, and in no gap. */
  analyzed: IntervalSet;
  /** By reason. Missing audio is no different from none, so it is not listed. */
  gaps: Map<GapReason, IntervalSet>;
  /** By label. */
  contexts: Map<string, IntervalSet>;
  /** In order of start. */
  turns: StoredTurn[];
  /** In order of start. */
  conversations: StoredConversation[];
  /** In order of start. Empty for a device, and for a joined timeline of release 0.2.0. */
  recordings: RecordingInterval[];
}

/** The `begin` event of a timeline, or what its first event says if that was not stored. */
export type TimelineHeader = Pick<BeginEvent, 'source'> & Partial<Omit<BeginEvent, 'type'>>;

type TimedEvent = Extract<StoredEvent, { start: number }>;

/** The events of one run, from its `begin` to its `end`, held compactly in clock time. */
export class Timeline implements Interval {
  readonly header: TimelineHeader;
  /** The file of events that holds it. */
  readonly path: string;
  /** The extent of its events, without missing audio. `startMs` is above `endMs` while it has none. */
  startMs = Infinity;
  endMs = -Infinity;
  /** Whether it has an `end` event. A run that was killed has none. */
  isComplete = false;
  /** The clock time of second 0, as its first event gives it. */
  firstOriginMs?: number;
  /** For a timeline that names no zone: each UTC offset of its clock times, with an instant at which that holds. */
  readonly utcOffsets = new Map<string, number>();
  readonly conversations: StoredConversation[] = [];
  readonly recordings: Omit<RecordingInterval, 'endMs'>[] = [];

  private originMs = NaN;
  private lastWindow = { end: NaN, endMs: -Infinity };
  /** The latest end of a turn or context. */
  private detailEndMs = -Infinity;
  private readonly windows = new PackedIntervals();
  private readonly partialWindows: (Interval & { analyzedMs: number })[] = [];
  private readonly turns = new PackedIntervals();
  private readonly contexts = new Map<string, PackedIntervals>();
  private readonly gaps = new Map<GapReason, PackedIntervals>();
  private readonly conversationStartsMs = new Map<number, number>();

  /** @throws Error if the header is from a later release, or names an unknown time zone. */
  constructor(header: TimelineHeader, path: string) {
    const { schema = SCHEMA_VERSION, timezone } = header;
    if (schema > SCHEMA_VERSION)
      throw new Error(`schema ${schema} is from a later release; expected ${SCHEMA_VERSION} or less`);
    if (timezone !== undefined) parseTimeZone(String(timezone));
    this.header = header;
    this.path = path;
  }

  /** Adds an event, and ignores types that no result uses. Throws if it is malformed or has no clock time. */
  addEvent(event: StoredEvent): void {
    // Nearly all events are of these types, and looking fields up by name is slow.
    if (
      (event.type === 'context' || event.type === 'turn') &&
      typeof event.start === 'number' &&
      typeof event.end === 'number'
    )
      return this.addTimedEvent(event);
    const numberFields = NUMBER_FIELDS[event.type];
    if (!Array.isArray(numberFields)) return;
    for (const field of numberFields) {
      const value = event[field as keyof StoredEvent];
      if (!Number.isFinite(value))
        throw new Error(`the ${field} of a ${event.type} must be a number, not ${JSON.stringify(value)}`);
    }
    this.addTimedEvent(event as TimedEvent);
  }

  /** Ends the timeline, which takes no further events. */
  close(): void {
    for (const packed of [this.windows, this.turns, ...this.contexts.values(), ...this.gaps.values()]) packed.shrink();
    if (this.conversationStartsMs.size === 0) return;
    const turns = this.unpackTurns();
    for (const startMs of this.conversationStartsMs.values()) {
      const endMs = this.conversations.find((next) => next.startMs >= startMs)?.startMs ?? Infinity;
      this.conversations.push(recoverConversation({ startMs, endMs }, turns));
      this.endMs = Math.max(this.endMs, this.conversations.at(-1)!.endMs);
    }
  }

  /** Unpacks everything that the timeline holds. */
  getContent(): TimelineContent {
    const toSets = <Key>(packed: Map<Key, PackedIntervals>): Map<Key, IntervalSet> =>
      new Map([...packed].map(([key, intervals]) => [key, intervals.toSet()]));
    const [windows, gaps] = [sortIntervals(this.windows.unpack()), toSets(this.gaps)];
    const analyzed = this.getAnalyzedTime(windows, IntervalSet.unionAll([...gaps.values()]));
    gaps.delete('missing');
    return {
      ...{ analyzed, gaps, contexts: toSets(this.contexts), turns: this.unpackTurns() },
      conversations: addScores(this.conversations.toSorted(compareIntervals), windows),
      recordings: this.getRecordings(),
    };
  }

  private addTimedEvent(event: TimedEvent): void {
    const { type, start } = event;
    const end = 'end' in event ? event.end : start;
    // Parsing a clock time is slow, so turns and contexts use the mapping that the last other event gave.
    if ((type !== 'turn' && type !== 'context') || Number.isNaN(this.originMs)) this.updateClock(event);
    const startMs = Math.round(this.originMs + 1000 * start);
    const endMs = Math.round(this.originMs + 1000 * end);
    const isTooLong = type !== 'gap' && end - start > MAX_EVENT_SECONDS;
    if (!(start <= end && Math.abs(startMs) < MAX_EPOCH_MS && endMs < MAX_EPOCH_MS) || isTooLong)
      throw new Error(`a ${type} cannot run from ${start} to ${end}`);

    if (type === 'context') getPacked(this.contexts, String(event.label)).push(startMs, endMs);
    else if (type === 'turn')
      this.turns.push(startMs, endMs, getSpeakerIndex(event.speaker) + SPEAKERS.length * packScore(event.score));
    else if (type === 'gap') getPacked(this.gaps, event.reason).push(startMs, endMs);
    else if (type === 'window') this.addWindow(event, { startMs, endMs });
    else if (type === 'conversation_start') this.conversationStartsMs.set(event.id, startMs);
    else if (type === 'recording')
      this.recordings.push({ path: String(event.path), startMs, originMs: startMs - Math.round(1000 * event.offset) });
    else if (type === 'conversation') {
      const { turns, wearerSeconds, partnerSeconds, setting, substantive, engagement } = event;
      const fields = { turns, wearerSeconds, partnerSeconds, setting, substantive, engagement };
      this.conversations.push({ startMs, endMs, ...fields });
      this.conversationStartsMs.delete(event.id);
    }
    if (type === 'turn' || type === 'context') this.detailEndMs = Math.max(this.detailEndMs, endMs);
    if (type === 'gap' && event.reason === 'missing') return;
    this.startMs = Math.min(this.startMs, startMs);
    this.endMs = Math.max(this.endMs, endMs);
  }

  private updateClock({ at, start, source }: TimedEvent): void {
    const atMs = typeof at === 'string' ? Date.parse(at) : NaN;
    const utcOffset = this.header.timezone ?? /Z$|[+-]\d\d:\d\d$/.exec(String(at))?.[0];
    if (Number.isNaN(atMs) || utcOffset === undefined) throw new MissingClockError(source);
    const originMs = atMs - 1000 * start;
    if (!(Math.abs(originMs - this.originMs) < ROUNDING_MS)) this.originMs = originMs;
    this.firstOriginMs ??= Math.round(originMs);
    if (this.header.timezone === undefined) this.utcOffsets.getOrInsert(utcOffset.replace('Z', '+00:00'), atMs);
  }

  private addWindow({ start, end, heardSeconds, scores }: StoredEvent & { type: 'window' }, interval: Interval): void {
    const isContiguous =
      start === this.lastWindow.end && Math.abs(interval.startMs - this.lastWindow.endMs) < MAX_DRIFT_MS;
    const startMs = isContiguous ? Math.min(this.lastWindow.endMs, interval.endMs) : interval.startMs;
    this.windows.push(startMs, interval.endMs, packScore(scores?.conversation));
    if (1000 * (end - start - heardSeconds) > ROUNDING_MS)
      this.partialWindows.push({ ...interval, analyzedMs: Math.round(1000 * heardSeconds) });
    this.lastWindow = { end, endMs: interval.endMs };
  }

  private getAnalyzedTime(windows: Interval[], gaps: IntervalSet): IntervalSet {
    // A run that was killed has turns and contexts in a window that it never wrote.
    const unwrittenWindow = {
      startMs: Math.max(this.lastWindow.endMs, this.firstOriginMs!, this.detailEndMs - 1000 * WINDOW_SECONDS),
      endMs: this.isComplete ? -Infinity : this.detailEndMs,
    };
    const covered = IntervalSet.from([...windows, ...this.conversations, unwrittenWindow]).subtract(gaps);
    // If the gaps were not stored, only `heardSeconds` tells how much of a window was analyzed.
    const unexplained = this.partialWindows
      .filter((window) => gaps.clip(window).isEmpty)
      .map(({ startMs, endMs, analyzedMs }) => ({ startMs: startMs + Math.max(0, analyzedMs), endMs }));
    return covered.subtract(IntervalSet.from(unexplained));
  }

  private unpackTurns(): StoredTurn[] {
    const turns: StoredTurn[] = [];
    this.turns.forEach((startMs, endMs, tag) => {
      const score = tag < SPEAKERS.length ? undefined : (Math.floor(tag / SPEAKERS.length) - 1) / SCORE_SCALE;
      turns.push({ startMs, endMs, speaker: SPEAKERS[tag % SPEAKERS.length], score });
    });
    return sortIntervals(turns);
  }

  private getRecordings(): RecordingInterval[] {
    const source = this.header.source.replace(/^replay:/, '');
    if (this.recordings.length === 0 && hasAudioExtension(source))
      return [{ path: source, originMs: this.firstOriginMs!, startMs: this.firstOriginMs!, endMs: this.endMs }];
    const missing = this.gaps.get('missing')?.toSet() ?? IntervalSet.EMPTY;
    return this.recordings.map((recording, i) => {
      const interval = { startMs: recording.startMs, endMs: this.recordings.at(i + 1)?.startMs ?? this.endMs };
      const trailingGap = [...missing.clip(interval)].find(({ endMs }) => endMs >= interval.endMs - ROUNDING_MS);
      return { ...recording, endMs: trailingGap?.startMs ?? interval.endMs };
    });
  }
}

/** A timeline's events have no `at`. */
export class MissingClockError extends Error {
  override readonly name = 'MissingClockError';

  constructor(source: string) {
    super(`${source} has no clock time; detect it again with --start, --name-pattern or a manifest`);
  }
}

const createPacked = (): PackedIntervals => new PackedIntervals();
const getPacked = <Key>(map: Map<Key, PackedIntervals>, key: Key): PackedIntervals =>
  map.getOrInsertComputed(key, createPacked);

function getSpeakerIndex(speaker: StoredTurn['speaker']): number {
  const index = SPEAKERS.indexOf(speaker);
  if (index < 0) throw new Error(`the speaker of a turn is "${speaker}"; expected one of ${SPEAKERS.join(', ')}`);
  return index;
}

/** Both lists are in order of start. */
function addScores(conversations: StoredConversation[], windows: (Interval & { tag: number })[]): StoredConversation[] {
  let firstIndex = 0;
  return conversations.map((conversation) => {
    while (windows[firstIndex]?.endMs <= conversation.startMs) firstIndex++;
    let [weightedSum, totalMs] = [0, 0];
    for (let i = firstIndex; windows[i]?.startMs < conversation.endMs; i++) {
      const overlapMs = windows[i].tag > 0 ? Math.max(0, getOverlapMs(windows[i], conversation)) : 0;
      weightedSum += overlapMs * (windows[i].tag - 1);
      totalMs += overlapMs;
    }
    return totalMs > 0 ? { ...conversation, score: Math.round(weightedSum / totalMs) / SCORE_SCALE } : conversation;
  });
}
