import { round, sum } from '../../dsp/arrays.ts';
import { WINDOW_SECONDS } from '../../dsp/grid.ts';
import type { ConversationEvent, Span, Speaker } from '../../common/events.ts';

// Pure functions on the wearer's and the partners' turns. All input and output is sorted by start time.

export interface Turn extends Span {
  speaker: Speaker;
}

/** A turn is a reply if it starts less than this after the end of the other speaker's turn. */
export const MAX_REPLY_GAP_SECONDS = 5;
/** A shorter turn is a backchannel, and does not count as a change of speaker. */
const FULL_TURN_SECONDS = 0.75;

const getDuration = ({ start, end }: Span): number => end - start;

export const isFullTurn = (turn: Span): boolean => getDuration(turn) >= FULL_TURN_SECONDS;

export const sumDurations = (spans: readonly Span[]): number => sum(spans.map(getDuration));

export const getLatestEnd = (turns: readonly Span[]): number =>
  turns.reduce((last, { end }) => Math.max(last, end), -Infinity);

export const hasBothSides = (turns: readonly Turn[]): boolean =>
  turns.some(({ speaker }) => speaker !== turns[0].speaker);

/** Groups turns, starting a new group after each silence of at least `seconds`. */
export function splitAtSilence<T extends Span>(turns: readonly T[], seconds: number): T[][] {
  const groups: T[][] = [];
  let end = -Infinity;
  for (const turn of turns) {
    if (turn.start - end >= seconds) groups.push([]);
    groups[groups.length - 1].push(turn);
    end = Math.max(end, turn.end);
  }
  return groups;
}

/** Removes the one-speaker groups of turns before the first exchange (`start`) or after the last (`end`). */
export function trimUnanswered<T extends Turn>(turns: readonly T[], side: 'start' | 'end'): T[] {
  const groups = splitAtSilence(turns, MAX_REPLY_GAP_SECONDS);
  if (!groups.some(hasBothSides)) return [...turns];
  const retainedGroups =
    side === 'start'
      ? groups.slice(groups.findIndex(hasBothSides))
      : groups.slice(0, groups.findLastIndex(hasBothSides) + 1);
  return retainedGroups.flat();
}

/** Returns the seconds in the windows that a span overlaps. `timelineEnd` truncates the last window. */
export function measureTouchedWindows({ start, end }: Span, gridStart: number, timelineEnd: number): number {
  const first = Math.floor((start - gridStart) / WINDOW_SECONDS) * WINDOW_SECONDS;
  const last = Math.ceil((end - gridStart) / WINDOW_SECONDS) * WINDOW_SECONDS;
  return Math.min(last, timelineEnd - gridStart) - first;
}

export type TurnStatistics = Pick<
  ConversationEvent,
  'turns' | 'wearerSeconds' | 'partnerSeconds' | 'substantive' | 'engagement'
>;

/** Computes a conversation's statistics. `windowSeconds` is the duration of the windows that it overlaps. */
export function computeTurnStatistics(turns: readonly Turn[], windowSeconds: number): TurnStatistics {
  const sumSpeakerSeconds = (side: Speaker): number =>
    round(sumDurations(turns.filter(({ speaker }) => speaker === side)), 3);
  const talkSeconds = sum(splitAtSilence(turns, 0).map((group) => getLatestEnd(group) - group[0].start));
  const turnCount = countTurnsTaken(turns);
  return {
    turns: turnCount,
    wearerSeconds: sumSpeakerSeconds('wearer'),
    partnerSeconds: sumSpeakerSeconds('partner'),
    substantive: talkSeconds >= windowSeconds / 3,
    engagement: turnCount > 2 ? 'high' : 'low',
  };
}

/**
 * Merges consecutive turns of one speaker, and counts those that are a reply or receive one. One exchange counts as 2.
 */
export function countTurnsTaken(turns: readonly Turn[]): number {
  const mergedTurns: Turn[] = [];
  for (const turn of turns) {
    const last = mergedTurns.at(-1);
    if (last?.speaker === turn.speaker) last.end = Math.max(last.end, turn.end);
    else if (isFullTurn(turn)) mergedTurns.push({ ...turn });
  }
  const isReply = (i: number): boolean =>
    i > 0 && i < mergedTurns.length && mergedTurns[i].start - mergedTurns[i - 1].end < MAX_REPLY_GAP_SECONDS;
  return mergedTurns.filter((_, i) => isReply(i) || isReply(i + 1)).length;
}
