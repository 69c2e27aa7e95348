import type { ConversationEvent, Speaker } from '../common/events.ts';
import { WINDOW_SECONDS } from '../dsp/grid.ts';
import { computeTurnStatistics } from '../operators/conversations/turn-statistics.ts';
import { compareIntervals, getExtent, getOverlapMs, groupOverlapping, type Interval } from './intervals.ts';

/** The wearer's turns belong to a recovered conversation if they start within this time of the last reply. */
const MAX_REPLY_DISTANCE_MS = 8_000;
/** The least that a confirmed conversation lasts, for one whose turns had not been written. */
const MIN_CONVERSATION_MS = 1_000;

/** A turn in clock time. */
export interface StoredTurn extends Interval {
  speaker: Speaker;
  /** As in the `turn` event, to two decimals. */
  score?: number;
}

type ConversationStatistics = Pick<
  ConversationEvent,
  'turns' | 'wearerSeconds' | 'partnerSeconds' | 'substantive' | 'engagement'
>;

/** A conversation in clock time. */
export interface StoredConversation extends Interval, ConversationStatistics, Pick<ConversationEvent, 'setting'> {
  /** The mean probability of `conversation` in the windows that it overlaps, weighted by the overlap. */
  score?: number;
  /** Its run was killed before the `conversation` event, so it was rebuilt from its turns. Its setting is `other`. */
  isRecovered?: true;
}

/** Returns the parts of `turns` that lie within `interval`, in order of start. */
export function clipTurns(turns: readonly StoredTurn[], interval: Interval): StoredTurn[] {
  return turns
    .filter((turn) => getOverlapMs(turn, interval) > 0)
    .map(({ speaker, startMs, endMs }) => ({
      speaker,
      startMs: Math.max(startMs, interval.startMs),
      endMs: Math.min(endMs, interval.endMs),
    }))
    .sort(compareIntervals);
}

/** Computes the statistics of a conversation over `interval` from any turns. */
export function computeIntervalStatistics(interval: Interval, turns: readonly StoredTurn[]): ConversationStatistics {
  const toSeconds = (ms: number): number => (ms - interval.startMs) / 1000;
  const foreground = clipTurns(turns, interval)
    .filter(({ speaker }) => speaker !== 'background')
    .map(({ speaker, startMs, endMs }) => ({ speaker, start: toSeconds(startMs), end: toSeconds(endMs) }));
  return computeTurnStatistics(foreground, WINDOW_SECONDS * Math.ceil(toSeconds(interval.endMs) / WINDOW_SECONDS));
}

/**
 * Rebuilds a conversation that has a `conversation_start` event and no `conversation` event.
 *
 * @param bounds - From its start to the start of the next conversation, or the end of the timeline.
 */
export function recoverConversation(bounds: Interval, turns: readonly StoredTurn[]): StoredConversation {
  const { startMs } = bounds;
  const candidates = clipTurns(turns, bounds).filter(({ speaker }) => speaker !== 'background');
  const lastReplyEndMs = Math.max(startMs, getExtent(candidates.filter(({ speaker }) => speaker === 'partner')).endMs);
  const members = candidates.filter((turn) => turn.startMs < lastReplyEndMs + MAX_REPLY_DISTANCE_MS);
  const interval = { startMs, endMs: Math.max(startMs + MIN_CONVERSATION_MS, getExtent(members).endMs) };
  return { ...interval, ...computeIntervalStatistics(interval, members), setting: 'other', isRecovered: true };
}

/**
 * Returns the union of the conversations of overlapping timelines, in order. Where several overlap, the longest gives
 * the fields of the result; if the others extend it, its statistics are computed from `turns`.
 *
 * @param conversations - Of equal intervals, the first is used.
 */
export function uniteConversations(
  conversations: readonly StoredConversation[],
  turns: readonly StoredTurn[],
): StoredConversation[] {
  return groupOverlapping(conversations).map((group) => {
    const extent = getExtent(group);
    const longest = group.reduce((a, b) => (getOverlapMs(b, extent) > getOverlapMs(a, extent) ? b : a));
    if (compareIntervals(longest, extent) === 0) return longest;
    const statistics = computeIntervalStatistics(extent, turns);
    return { ...longest, ...extent, ...(statistics.wearerSeconds + statistics.partnerSeconds > 0 && statistics) };
  });
}
