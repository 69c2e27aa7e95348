import { SPEAKERS, type Label, type Setting, type Span, type Speaker } from '../common/events.ts';
import { FRAMES_PER_SECOND } from '../dsp/grid.ts';
import {
  getLatestEnd,
  hasBothSides,
  isFullTurn,
  MAX_REPLY_GAP_SECONDS,
  splitAtSilence,
  trimUnanswered,
  type Turn,
} from '../operators/conversations/turn-statistics.ts';
import type { Episode } from './episode.ts';
import { findRuns } from './signal.ts';
import type { Talker } from './talkers.ts';

/** Speech shorter than this is a lone word, and from `TURN_SECONDS` up it is a turn. In between it is neither. */
const WORD_SECONDS = 0.5;
const TURN_SECONDS = 1.2;
/** A pause of this many frames ends a true turn, as it does a detected one. */
const PAUSE_FRAMES = 6;

export interface TrueConversation extends Span {
  /** When the second side begins its first full turn. */
  firstReply: number;
  /** The wearer's and the partners', in order of their start. */
  turns: Turn[];
}

/** Returns a window's class from each side's speaking time, or `undefined` if that is too short to decide. */
export function selectTrueLabel(wearerSeconds: number, partnerSeconds: number): Label | undefined {
  if (wearerSeconds < WORD_SECONDS) return 'ambient';
  if (wearerSeconds < TURN_SECONDS) return undefined;
  if (partnerSeconds < WORD_SECONDS) return 'other_speech';
  return partnerSeconds < TURN_SECONDS ? undefined : 'conversation';
}

/** Returns 1 for each of `frameCount` frames in which any of the talkers speaks. */
export function mergeActivity(talkers: readonly Pick<Talker, 'activity'>[], frameCount: number): Uint8Array {
  const merged = new Uint8Array(frameCount);
  for (const { activity } of talkers) for (let frame = 0; frame < frameCount; frame++) merged[frame] |= activity[frame];
  return merged;
}

export function getRoleActivity(
  talkers: readonly Talker[],
  speaker: Speaker,
  frameCount = talkers[0].activity.length,
): Uint8Array {
  return mergeActivity(
    talkers.filter(({ role }) => role === speaker),
    frameCount,
  );
}

/** Returns the turns of each kind of speaker, in order of their start. */
export function listTrueTurns(talkers: readonly Talker[]): Turn[] {
  return SPEAKERS.flatMap((speaker) =>
    findRuns(getRoleActivity(talkers, speaker), PAUSE_FRAMES).map(({ first, last }) => ({
      speaker,
      start: first / FRAMES_PER_SECOND,
      end: (last + 1) / FRAMES_PER_SECOND,
    })),
  ).sort((a, b) => a.start - b.start);
}

/** Returns the conversation of each span in which both sides take a full turn, without unanswered speech at its ends. */
export function listTrueConversations(turns: readonly Turn[], spans: readonly Span[]): TrueConversation[] {
  return spans.flatMap((span) => {
    const foreground = turns.filter(
      ({ speaker, start, end }) => speaker !== 'background' && end > span.start && start < span.end,
    );
    const answered = trimUnanswered(trimUnanswered(foreground, 'start'), 'end');
    const exchange = splitAtSilence(answered.filter(isFullTurn), MAX_REPLY_GAP_SECONDS).find(hasBothSides);
    const reply = exchange?.find(({ speaker }) => speaker !== exchange[0].speaker);
    return reply
      ? [{ start: answered[0].start, end: getLatestEnd(answered), firstReply: reply.start, turns: answered }]
      : [];
  });
}

export const getSettingAt = ({ scenes }: Pick<Episode, 'scenes'>, seconds: number): Setting | undefined =>
  scenes.find(({ end }) => seconds < end)?.setting;
