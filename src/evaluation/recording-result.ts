import type { Span, Speaker, TalkspanEvent } from '../common/events.ts';
import { sum } from '../dsp/arrays.ts';
import { FRAMES_PER_SECOND } from '../dsp/grid.ts';
import { DEFAULT_HOLD_SECONDS } from '../operators/conversations/conversations.ts';
import {
  countTurnsTaken,
  getLatestEnd,
  splitAtSilence,
  trimUnanswered,
  type Turn,
} from '../operators/conversations/turn-statistics.ts';
import { createClassifier, type Reference, type WindowClass } from './reference.ts';
import type { Confusion, Outcome } from './scores.ts';
import { SpanSet, WHOLE_RECORDING } from './spans.ts';

export const WEARER_CLASSES = ['wearer', 'not_wearer'] as const;

/** Annotators' boundaries are not exact, so a window that lacks at most this much counts as wholly annotated. */
const BOUNDARY_TOLERANCE_SECONDS = 1;

export interface WindowOutcome extends Outcome<WindowClass>, Span {
  recording: string;
  /** Returns the window's value in a column of its labels. */
  getColumnValue(column: string): string;
}

/** A conversation, with its number of turns if that is known. */
export type ConversationSpan = Span & { turns?: number };

/** One recording's labels, compared with a model's output. */
export interface RecordingResult {
  windows: WindowOutcome[];
  /** The true conversations. */
  truth: ConversationSpan[];
  /** The detected conversations. */
  detected: ConversationSpan[];
  /** The time that was scored: both annotated and analyzed. */
  ranges: Span[];
  /** The confusion matrix of `WEARER_CLASSES` over 100 ms frames, if the labels have turns. */
  wearerFrames?: Confusion;
}

/** Returns 1 for each of `frameCount` frames from `fromSeconds` at whose center `speaker` talks, and otherwise 0. */
export function rasterizeTurns(
  turns: readonly Turn[],
  speaker: Speaker,
  fromSeconds: number,
  frameCount: number,
): Uint8Array {
  return rasterizeSpans(
    turns.filter((turn) => turn.speaker === speaker),
    fromSeconds,
    frameCount,
  );
}

function rasterizeSpans(spans: readonly Span[], fromSeconds: number, frameCount: number): Uint8Array {
  const activity = new Uint8Array(frameCount);
  const toFrame = (seconds: number): number => Math.max(0, Math.round((seconds - fromSeconds) * FRAMES_PER_SECOND));
  for (const { start, end } of spans) activity.fill(1, toFrame(start), toFrame(end));
  return activity;
}

/** Groups true turns, in order of start, into conversations by the rules of the `conversations` operator. */
export function groupConversations(turns: readonly Turn[]): ConversationSpan[] {
  return splitAtSilence(selectForeground(turns), DEFAULT_HOLD_SECONDS)
    .map((group) => trimUnanswered(trimUnanswered(group, 'start'), 'end'))
    .map((group) => ({ start: group[0].start, end: getLatestEnd(group), turns: countTurnsTaken(group) }))
    .filter((conversation) => conversation.turns > 0);
}

const selectForeground = (turns: readonly Turn[]): Turn[] => turns.filter(({ speaker }) => speaker !== 'background');

/** Compares the events of a whole recording with its true turns, which are in order of start. */
export function compareWithTurns(
  recording: string,
  events: readonly TalkspanEvent[],
  turns: readonly Turn[],
): RecordingResult {
  return compareWithReference(recording, events, { turns });
}

/** Compares a recording's events with its ground truth, over the time that was both annotated and analyzed. */
export function compareWithReference(
  recording: string,
  events: readonly TalkspanEvent[],
  reference: Reference,
): RecordingResult {
  const { turns, conversations, ranges = [WHOLE_RECORDING], excluded = [] } = reference;
  const windows = events.filter((event) => event.type === 'window');
  const detectedTurns = events.filter((event) => event.type === 'turn');
  const gaps = events.filter((event) => event.type === 'gap');
  const analyzed = new SpanSet(windows).subtract(gaps);
  const annotated = new SpanSet(ranges).subtract(excluded);
  const scored = annotated.intersect(analyzed.list());

  const classify = createClassifier({ ...reference, turns: turns && scored.clip(turns) });
  const outcomes = windows.flatMap(({ start, end, label: predicted }) => {
    const spans = scored.list({ start, end });
    const seconds = analyzed.measure({ start, end });
    const minSeconds = reference.scoresPartialWindows ? seconds / 2 : seconds - BOUNDARY_TOLERANCE_SECONDS;
    if (spans.length === 0 || scored.measure({ start, end }) < minSeconds) return [];
    const truth = classify({ start: spans[0].start, end: getLatestEnd(spans) });
    return truth ? [{ recording, start, end, truth, predicted, getColumnValue: () => recording }] : [];
  });

  /** A conversation that is cut at the edge of the scored time keeps only the turns on its side. */
  function clipConversations(spans: readonly ConversationSpan[], allTurns?: readonly Turn[]): ConversationSpan[] {
    const foreground = allTurns && selectForeground(allTurns);
    return spans.flatMap((span) =>
      scored.list(span).map((part) => {
        const isWhole = Math.abs(part.end - part.start - (span.end - span.start)) < 0.01;
        if (isWhole && span.turns !== undefined) return { start: span.start, end: span.end, turns: span.turns };
        return { ...part, turns: foreground && countTurnsTaken(new SpanSet([part]).clip(foreground)) };
      }),
    );
  }
  const detected = events.filter((event) => event.type === 'conversation');
  return {
    windows: outcomes,
    truth: clipConversations(conversations ?? groupConversations(turns ?? []), turns),
    detected: clipConversations(detected, detectedTurns),
    ranges: scored.list(),
    wearerFrames: turns && countWearerFrames(turns, detectedTurns, scored.list()),
  };
}

function countWearerFrames(truth: readonly Turn[], detected: readonly Turn[], ranges: readonly Span[]): Confusion {
  const frameCount = Math.round((ranges.at(-1)?.end ?? 0) * FRAMES_PER_SECOND);
  const isScored = rasterizeSpans(ranges, 0, frameCount);
  const [isTrue, isDetected] = [truth, detected].map((turns) => rasterizeTurns(turns, 'wearer', 0, frameCount));
  const countRow = (trueValue: number): Record<string, number> => {
    const inRow = isScored.map((scored, frame) => (isTrue[frame] === trueValue ? scored : 0));
    const wearer = sum(inRow.map((value, frame) => value & isDetected[frame]));
    return { wearer, not_wearer: sum(inRow) - wearer };
  };
  return { wearer: countRow(1), not_wearer: countRow(0) };
}
