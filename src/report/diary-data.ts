// The data that `diary.ts` embeds in diary.html, and that the page in web/diary reads. Times are seconds from the start
// of their day.
import type { ConversationEvent, GapReason, Span, Speaker } from '../common/events.ts';

/** Tracks hold whole numbers of this many milliseconds. */
export const TICK_MS = 100;

/** The index, which the page reads when it opens. */
export interface DiaryIndex {
  participants: DiaryParticipant[];
  correctionCount: number;
}

export interface DiaryParticipant {
  name: string;
  days: DiaryDay[];
}

/** The figures of `daily.csv` and `hourly.csv` that the diary shows. */
export interface DiaryDay {
  /** The ID of the element whose text is the day's `PackedTimeline`, as deflated JSON in base 64. */
  timelineId: string;
  date: string;
  timezone: string;
  startMs: number;
  seconds: number;
  /** From each of these times on, the local time of day is the time plus `shiftSeconds`. The first is 0. */
  clock: { start: number; shiftSeconds: number }[];
  analyzedSeconds: number;
  gatedSeconds: number;
  excludedSeconds: number;
  conversationSeconds: number;
  /** Absent if nothing, or only samples, were analyzed. */
  conversationCount?: number;
  wearerSeconds: number;
  partnerSeconds: number;
  sampleCount: number;
  conversationSampleCount: number;
  /** The hours that have analyzed time. */
  hours: [localHour: number, analyzedSeconds: number, conversationSeconds: number][];
}

export type TrackName =
  | 'analyzed'
  | 'excluded'
  | 'conversation'
  | 'wearer outside conversation'
  | Speaker
  | `gap ${GapReason}`
  | `context ${string}`;

/** A whole conversation, which may start before its day or end after it. */
export interface DiaryConversation
  extends
    Span,
    Pick<ConversationEvent, 'turns' | 'wearerSeconds' | 'partnerSeconds' | 'setting' | 'substantive' | 'engagement'> {
  /** Its length without gaps. Absent if it is sampled. */
  durationSeconds?: number;
  correction?: string;
}

/** A day's timeline, which the page unpacks only to show it. */
export interface PackedTimeline {
  /** Those that overlap the day, in order. */
  conversations: DiaryConversation[];
  /** For each interval of a track: the ticks since the end of the previous one, then its own length. */
  tracks: [name: TrackName, ticks: number[]][];
}
