// Pure functions on a researcher's corrections. `corrections-table.ts` reads and writes them; see docs/review.md.
import { resolve } from 'node:path';
import { WINDOW_SECONDS } from '../dsp/grid.ts';
import { computeIntervalStatistics, type StoredConversation, type StoredTurn } from './conversations.ts';
import { compareIntervals, getExtent, getOverlapMs, IntervalSet, type Interval } from './intervals.ts';
import { createOverlapSearch } from './overlap-search.ts';
import type { Participant } from './participant.ts';

export const CORRECTION_ACTIONS = ['confirm', 'reject', 'trim', 'split', 'merge', 'add', 'exclude'] as const;

export type CorrectionAction = (typeof CORRECTION_ACTIONS)[number];

/** A position in a recording file. */
export interface RecordingPosition {
  /** An absolute path. */
  file: string;
  offsetSeconds: number;
}

/** What a correction states about a time range. It does not refer to any model's conversations. */
export interface Edit extends Interval {
  action: CorrectionAction;
  /** For `split`: where the first conversation ends and the second starts. */
  splitMs?: number;
  /** For `trim`: the range before trimming. The part of it outside the new range holds no conversation. */
  original?: Interval;
}

/** One row of `corrections.csv`. */
export interface Correction extends Edit {
  participant: string;
  /** The zone in which the row's times are written. */
  timezone: string;
  /** The position of `startMs`. Absent for live events, which have no recording. */
  position?: RecordingPosition;
  /** The non-empty cells of the user's own columns, such as notes, by column. */
  otherCells?: Record<string, string>;
}

export interface CorrectedConversation extends StoredConversation {
  /** The action that set its boundaries. Absent if it is as detected, or a remainder of a detected one. */
  correction?: CorrectionAction;
}

/** A recording file of the current results. */
export interface RecordingOrigin {
  participant: string;
  /** An absolute path. */
  file: string;
  /** The clock time of the file's offset 0, in milliseconds since the Unix epoch. */
  originMs: number;
}

/** A reviewed interval of a recording, in seconds from the start of the file. */
export interface CorrectionLabel {
  participant: string;
  /** An absolute path. */
  file: string;
  start: number;
  /** It passes the end of the file if the conversation continues in the next file of a joined timeline. */
  end: number;
  isConversation: boolean;
}

/** A shorter remainder of a detected conversation, beside a reviewed range, is a boundary error and is dropped. */
const MIN_REMAINDER_MS = 1000 * WINDOW_SECONDS;

/** The column `offset_seconds` has two decimals. A smaller difference from the clock time is rounding. */
const OFFSET_PRECISION_MS = 10;

/** Returns the parts of `range` outside `removed`, in order, each with the other fields of `range`. */
const subtractIntervals = <T extends Interval>(range: T, removed: IntervalSet): T[] =>
  [...IntervalSet.from([range]).subtract(removed.clip(range))].map((part) => ({ ...range, ...part }));

/** Returns the time that one participant's corrections exclude from every feature, as sorted, disjoint ranges. */
export function getExcludedRanges(corrections: readonly Edit[]): Interval[] {
  return [...IntervalSet.from(corrections.filter(({ action }) => action === 'exclude'))];
}

/** A range that is exactly one conversation, or that holds none. */
export interface ReviewedRange<T extends Edit = Edit> extends Interval {
  isConversation: boolean;
  correction: T;
}

/**
 * Returns the ranges that one participant's corrections decide, sorted and disjoint. Where two corrections overlap,
 * the later one holds. Exclusions are not applied.
 */
export function getReviewedRanges<T extends Edit>(corrections: readonly T[]): ReviewedRange<T>[] {
  let reviewed: ReviewedRange<T>[] = [];
  for (const correction of corrections) {
    const { action, startMs, endMs, splitMs, original } = correction;
    if (action === 'exclude') continue;
    const range = { startMs, endMs, isConversation: action !== 'reject', correction };
    const added = [
      ...(splitMs === undefined
        ? [range]
        : [
            { ...range, endMs: splitMs },
            { ...range, startMs: splitMs },
          ]),
      ...(original
        ? subtractIntervals({ ...range, ...original, isConversation: false }, IntervalSet.from([range]))
        : []),
    ];
    const extent = getExtent(added);
    const isTouched = (earlier: Interval): boolean => getOverlapMs(earlier, extent) > 0;
    if (reviewed.some(isTouched)) {
      const replaced = IntervalSet.from(added);
      reviewed = reviewed.flatMap((earlier) => (isTouched(earlier) ? subtractIntervals(earlier, replaced) : earlier));
    }
    reviewed.push(...added);
  }
  return reviewed.sort(compareIntervals);
}

/**
 * Applies one participant's corrections to their conversations.
 *
 * A conversation whose boundaries change gets its statistics from the turns within it, and its setting from the
 * detected conversation that it overlaps most. An exclusion inside a conversation divides it in two.
 *
 * @param conversations - As detected, by any model.
 * @param corrections - In the order of the file.
 * @param turns - In any order.
 * @returns The conversations in order of start. Those that no correction touches are the objects that were passed.
 */
export function applyCorrections(
  conversations: readonly StoredConversation[],
  corrections: readonly Edit[],
  turns: readonly StoredTurn[],
): CorrectedConversation[] {
  const reviewed = getReviewedRanges(corrections);
  const [reviewedTime, excluded] = [IntervalSet.from(reviewed), IntervalSet.from(getExcludedRanges(corrections))];
  const [findConversations, findTurns] = [createOverlapSearch(conversations), createOverlapSearch(turns)];

  function describeRange({ startMs, endMs }: Interval): StoredConversation {
    const range = { startMs, endMs };
    const closest = findConversations(range)
      .sort((a, b) => getOverlapMs(b, range) - getOverlapMs(a, range))
      .at(0);
    if (closest && compareIntervals(closest, range) === 0) return closest;
    return { ...range, setting: closest?.setting ?? 'other', ...computeIntervalStatistics(range, findTurns(range)) };
  }

  const unreviewed = conversations.flatMap((conversation) => {
    if (reviewedTime.clip(conversation).isEmpty && excluded.clip(conversation).isEmpty) return [conversation];
    return subtractIntervals(conversation, reviewedTime)
      .filter((part) => part.endMs - part.startMs >= MIN_REMAINDER_MS || compareIntervals(part, conversation) === 0)
      .flatMap((part) => subtractIntervals(part, excluded))
      .map(describeRange);
  });
  const corrected = reviewed
    .filter(({ isConversation }) => isConversation)
    .flatMap((range) => subtractIntervals(range, excluded))
    .map((range) => ({ ...describeRange(range), correction: range.correction.action }));
  return [...unreviewed, ...corrected].sort(compareIntervals);
}

/**
 * Moves corrections onto the current results, so that they follow their audio when a new batch changes a recording's
 * clock time or its participant's name. A correction whose file is not in `recordings` keeps its clock time.
 *
 * @param recordings - Of every participant. A file that several participants share is matched by participant too.
 * @returns One correction for each that was given, in the same order.
 */
export function anchorCorrections<T extends Correction>(
  corrections: readonly T[],
  recordings: readonly RecordingOrigin[],
): T[] {
  const byFile = Map.groupBy(recordings, ({ file }) => file);
  const participants = new Set(recordings.map(({ participant }) => participant));
  return corrections.map((correction) => {
    const { participant, position, startMs, endMs, splitMs, original } = correction;
    const candidates = (position && byFile.get(position.file)) ?? [];
    const isRenamed =
      !participants.has(participant) && new Set(candidates.map((origin) => origin.participant)).size === 1;
    const recording = candidates.find((candidate) => isRenamed || candidate.participant === participant);
    if (!position || !recording) return correction;
    const shiftMs = Math.round(recording.originMs + 1000 * position.offsetSeconds - startMs);
    if (Math.abs(shiftMs) <= OFFSET_PRECISION_MS) return { ...correction, participant: recording.participant };
    return {
      ...correction,
      participant: recording.participant,
      startMs: startMs + shiftMs,
      endMs: endMs + shiftMs,
      ...(splitMs !== undefined && { splitMs: splitMs + shiftMs }),
      ...(original && { original: { startMs: original.startMs + shiftMs, endMs: original.endMs + shiftMs } }),
    };
  });
}

/**
 * Returns one participant's corrections, anchored to their recordings, each with its index in `corrections`.
 *
 * @param participantNames - Everyone in the study. A row that names none of them follows its file to this participant,
 * unless the file's channels may be different people's.
 */
export function selectCorrections(
  corrections: readonly Correction[],
  { name, recordings }: Pick<Participant, 'name' | 'recordings'>,
  participantNames: ReadonlySet<string>,
): (Correction & { index: number })[] {
  const canBeRenamed = recordings.every(({ channel }) => channel === undefined);
  const candidates = corrections.flatMap((correction, index) =>
    correction.participant === name || (canBeRenamed && !participantNames.has(correction.participant))
      ? { ...correction, index }
      : [],
  );
  const origins = recordings.map(({ path, originMs }) => ({ participant: name, file: resolve(path), originMs }));
  return anchorCorrections(candidates, origins).filter(({ participant }) => participant === name);
}

/**
 * Converts the corrections of any participants to labels. Only reviewed time is labelled, excluded time is left out,
 * and so are corrections that name no recording.
 */
export function listCorrectionLabels(corrections: readonly Correction[]): CorrectionLabel[] {
  // Rows from before and after a change of a recording's clock time are compared on the latest row's clock.
  const origins = corrections
    .toReversed()
    .flatMap(({ participant, position, startMs }) =>
      position ? { participant, file: position.file, originMs: startMs - 1000 * position.offsetSeconds } : [],
    );
  const byParticipant = Map.groupBy(anchorCorrections(corrections, origins), ({ participant }) => participant);
  return [...byParticipant].flatMap(([participant, participantCorrections]) => {
    const excluded = IntervalSet.from(getExcludedRanges(participantCorrections));
    return getReviewedRanges(participantCorrections)
      .flatMap((range) => subtractIntervals(range, excluded))
      .flatMap(({ startMs, endMs, isConversation, correction }) => {
        if (!correction.position) return [];
        const { file, offsetSeconds } = correction.position;
        const toOffset = (ms: number): number =>
          Math.max(0, Math.round(1000 * offsetSeconds + ms - correction.startMs) / 1000);
        const [start, end] = [toOffset(startMs), toOffset(endMs)];
        return start < end ? [{ participant, file, start, end, isConversation }] : [];
      });
  });
}

/** Returns why the times of `edit` are inconsistent, in the column names of `corrections.csv`, or undefined. */
export function findEditError({ action, startMs, endMs, splitMs, original }: Edit): string | undefined {
  if (!(startMs < endMs)) return 'end must be later than start';
  if ((action === 'split') !== (splitMs !== undefined)) return 'split_at is required for split, and only for split';
  if (splitMs !== undefined && !(startMs < splitMs && splitMs < endMs)) return 'split_at must be between start and end';
  if ((action === 'trim') !== (original !== undefined))
    return 'original_start and original_end are required for trim, and only for trim';
  if (original && !(original.startMs < original.endMs)) return 'original_end must be later than original_start';
  return undefined;
}
