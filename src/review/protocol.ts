// What the review server and its page exchange. The page names audio by participant and clock time, never by path.
import type { CorrectionAction, Edit } from '../results/corrections.ts';
import type { Interval } from '../results/intervals.ts';

/** `GET /peaks` has one byte for each step of this length. */
export const PEAK_STEP_MS = 20;

/** The longest range that `GET /audio` and `GET /peaks` accept. */
export const MAX_AUDIO_MS = 300_000;

/** `detected` and `missed` are not reviewed yet. `missed` is the wearer's speech outside any conversation. */
export type ItemState = 'detected' | 'missed' | CorrectionAction;

/** One entry of the page's list. */
export interface ReviewItem extends Interval {
  state: ItemState;
  /** From 0 to 1: how certain the model is of the conversation detected here. Absent if none was, or it has no scores. */
  certainty?: number;
  /** As in the `conversation` event. For `missed`, every other speaker counts as a partner. */
  statistics?: { turns: number; wearerSeconds: number; partnerSeconds: number };
}

/** The response to `POST /corrections`. */
export interface ReviewState {
  /** In order of start. */
  items: ReviewItem[];
  /** The participant's corrections, in the order of the file. */
  edits: Edit[];
}

/** The response to `GET /participant`. */
export interface ParticipantView extends ReviewState {
  /** Each zone holds from its start until the next. The first also holds before its start. */
  zones: { startMs: number; timeZoneId: string }[];
  analyzed: Interval[];
  /** `name` is the file's base name, and `originMs` the clock time of its offset 0. */
  recordings: (Interval & { name: string; originMs: number })[];
}

/** The body of `POST /corrections`. Sending it twice has the same effect as sending it once. */
export interface Change {
  /** `remove` deletes the participant's last correction that equals `edit`. */
  operation: 'add' | 'remove';
  edit: Edit;
}
