import { sum } from '../dsp/arrays.ts';
import { LABELS, type Span } from '../common/events.ts';
import { sumDurations } from '../operators/conversations/turn-statistics.ts';
import { bootstrap, type Estimate } from './bootstrap.ts';
import { WEARER_CLASSES, type RecordingResult } from './recording-result.ts';
import { NO_CONVERSATION } from './reference.ts';
import {
  countConfusion,
  computeCorrelation,
  computeScores,
  type ClassScores,
  type Confusion,
  type Outcome,
} from './scores.ts';

/** The classification scores of some windows, seconds or frames. */
export interface Summary extends Record<'macroF1' | 'macroPrecision' | 'macroRecall' | 'accuracy', Estimate> {
  count: number;
  recordings: number;
  classes: Record<string, ClassScores>;
  confusion: Confusion;
}

export interface ConversationSummary {
  count: number;
  /** Detected conversations that overlap no true one. */
  spurious: number;
  /** The fraction of true conversations that a detected one overlaps. */
  shareFound: Estimate;
  /** Detected minus true duration, as a fraction of the true duration. */
  durationError: Estimate;
  /** Pearson's r over true conversations, a missed one having 0 turns. It is NaN where the labels have no turns. */
  turnCorrelation: Estimate;
}

export interface Evaluation {
  overall: Summary;
  by: Record<string, Record<string, Summary>>;
  conversations: ConversationSummary;
  wearerFrames?: Summary;
}

/**
 * Computes all the scores of some recordings. If any labels mark only conversations, the windows of all are scored in
 * the two classes `conversation` and `no_conversation`.
 *
 * @param columns - Windows are also scored for each value of each of these.
 */
export function evaluateResults(results: readonly RecordingResult[], columns: readonly string[]): Evaluation {
  const allWindows = results.flatMap((result) => result.windows);
  const isBinary = allWindows.some(({ truth }) => truth === NO_CONVERSATION);
  const classes = isBinary ? ['conversation', NO_CONVERSATION] : LABELS;
  const toClass = (label: string): string => (isBinary && label !== 'conversation' ? NO_CONVERSATION : label);
  const windows = allWindows.map((window) => ({
    ...window,
    truth: toClass(window.truth),
    predicted: toClass(window.predicted),
  }));
  const summarizeGroups = (column: string): [string, Summary][] =>
    [...Map.groupBy(windows, (window) => window.getColumnValue(column))].map(([value, group]) => [
      value,
      summarizeOutcomes(group, classes),
    ]);
  const frames = results.flatMap(({ wearerFrames }) => (wearerFrames ? [wearerFrames] : []));
  return {
    overall: summarizeOutcomes(windows, classes),
    by: Object.fromEntries(columns.map((column) => [column, Object.fromEntries(summarizeGroups(column))])),
    conversations: summarizeConversations(results),
    wearerFrames: frames.length > 0 ? summarizeConfusions(frames, WEARER_CLASSES) : undefined,
  };
}

/** Scores some outcomes, with intervals that resample their recordings. */
export function summarizeOutcomes(
  outcomes: readonly (Outcome & { recording: string })[],
  classes: readonly string[],
): Summary {
  const byRecording = [...Map.groupBy(outcomes, ({ recording }) => recording).values()];
  return summarizeConfusions(
    byRecording.map((group) => countConfusion(group, classes)),
    classes,
  );
}

function summarizeConfusions(confusions: readonly Confusion[], classes: readonly string[]): Summary {
  const sumConfusions = (matrices: readonly Confusion[]): Confusion => {
    const total = countConfusion([], classes);
    for (const truth of classes) {
      for (const predicted of classes)
        for (const matrix of matrices) total[truth][predicted] += matrix[truth][predicted];
    }
    return total;
  };
  const estimates = bootstrap(confusions, (sample) => {
    if (sample.length === 0) return { macroF1: NaN, macroPrecision: NaN, macroRecall: NaN, accuracy: NaN };
    const { macroF1, macroPrecision, macroRecall, accuracy } = computeScores(sumConfusions(sample));
    return { macroF1, macroPrecision, macroRecall, accuracy };
  });
  const confusion = sumConfusions(confusions);
  const count = sum(Object.values(confusion).flatMap((row) => Object.values(row)));
  return { count, recordings: confusions.length, ...estimates, classes: computeScores(confusion).classes, confusion };
}

/** Whether two spans have any time in common. */
export const overlaps = (a: Span, b: Span): boolean => a.start < b.end && b.start < a.end;

/** Scores conversations by overlap, duration and turn count, with intervals that resample the recordings. */
export function summarizeConversations(
  results: readonly Pick<RecordingResult, 'truth' | 'detected'>[],
): ConversationSummary {
  const recordings = results.map(({ truth, detected }) => ({
    trueSeconds: sumDurations(truth),
    detectedSeconds: sumDurations(detected),
    spurious: detected.filter((span) => !truth.some((trueSpan) => overlaps(span, trueSpan))).length,
    matches: truth.map((trueSpan) => {
      const overlapping = detected.filter((span) => overlaps(span, trueSpan));
      return {
        isDetected: overlapping.length > 0,
        trueTurns: trueSpan.turns ?? NaN,
        turns: sum(overlapping.map(({ turns = NaN }) => turns)),
      };
    }),
  }));
  const estimates = bootstrap(recordings, (sample) => {
    const matches = sample.flatMap((recording) => recording.matches);
    return {
      shareFound: matches.filter(({ isDetected }) => isDetected).length / matches.length,
      durationError:
        sum(sample.map(({ detectedSeconds }) => detectedSeconds)) /
          (sum(sample.map(({ trueSeconds }) => trueSeconds)) || NaN) -
        1,
      turnCorrelation: computeCorrelation(
        matches.map(({ trueTurns }) => trueTurns),
        matches.map(({ turns }) => turns),
      ),
    };
  });
  const count = sum(recordings.map(({ matches }) => matches.length));
  return { count, spurious: sum(recordings.map(({ spurious }) => spurious)), ...estimates };
}
