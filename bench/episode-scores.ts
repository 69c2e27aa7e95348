import { quantile, sum } from '../src/dsp/arrays.ts';
import { compareWithTurns } from '../src/evaluation/recording-result.ts';
import { overlaps, summarizeConversations, summarizeOutcomes } from '../src/evaluation/summary.ts';
import { LABELS, SETTINGS, type Span, type TalkspanEvent } from '../src/index.ts';
import { DEFAULT_HOLD_SECONDS } from '../src/operators/conversations/conversations.ts';
import {
  computeTurnStatistics,
  getLatestEnd,
  measureTouchedWindows,
  splitAtSilence,
  sumDurations,
  type Turn,
} from '../src/operators/conversations/turn-statistics.ts';
import type { Episode } from '../src/simulation/episode.ts';
import { getSettingAt, listTrueConversations, listTrueTurns, type TrueConversation } from '../src/simulation/truth.ts';
import { formatEstimate, formatFraction, formatPercent, type Metrics } from './setup.ts';

/** What is known of an episode, without its audio. */
export interface EpisodeTruth extends Pick<Episode, 'scenes' | 'activities'> {
  turns: Turn[];
  conversations: TrueConversation[];
}

export interface EpisodeRun {
  truth: EpisodeTruth;
  /** In a live run, each has the position of the audio when it was emitted, in seconds. */
  events: (TalkspanEvent & { emittedAt?: number })[];
}

/** Conversations less than the hold apart are one, as they are in the events. */
export function describeEpisode({ talkers, activities, scenes }: Episode): EpisodeTruth {
  const turns = listTrueTurns(talkers);
  const dialogues = activities.filter(({ kind }) => kind === 'dialogue' || kind === 'single_exchange');
  const conversations = splitAtSilence(listTrueConversations(turns, dialogues), DEFAULT_HOLD_SECONDS).map((group) => {
    const span = { start: group[0].start, end: getLatestEnd(group) };
    return {
      ...group[0],
      ...span,
      turns: turns.filter((turn) => turn.speaker !== 'background' && overlaps(turn, span)),
    };
  });
  return { turns, conversations, activities, scenes };
}

export const sumOverlaps = (first: readonly Span[], second: readonly Span[]): number =>
  sum(first.flatMap((a) => second.map((b) => Math.max(0, Math.min(a.end, b.end) - Math.max(a.start, b.start)))));

export function scoreWindows(runs: EpisodeRun[]): Metrics {
  const windows = runs.flatMap(({ truth, events }, index) =>
    compareWithTurns(String(index), events, truth.turns).windows.map((window) => {
      const hasSpeaker = (speaker: string): boolean =>
        truth.turns.some((turn) => turn.speaker === speaker && overlaps(turn, window));
      const isInDialogue = truth.conversations.some((conversation) => overlaps(conversation, window));
      return {
        ...window,
        isOnlyBackground: hasSpeaker('background') && !hasSpeaker('wearer') && !hasSpeaker('partner'),
        isInDialogue,
      };
    }),
  );
  const isConversation = ({ predicted }: { predicted: string }): boolean => predicted === 'conversation';
  return {
    'macro F1, three classes': formatEstimate(summarizeOutcomes(windows, LABELS).macroF1),
    'only television or bystanders, called conversation': formatFraction(
      windows.filter(({ isOnlyBackground }) => isOnlyBackground),
      isConversation,
    ),
    'monologues and phone calls, called conversation': formatFraction(
      windows.filter(({ truth, isInDialogue }) => truth === 'other_speech' && !isInDialogue),
      isConversation,
    ),
  };
}

export function scoreConversations(runs: EpisodeRun[]): Metrics {
  const results = runs.map(({ truth, events }) => ({
    truth: truth.conversations.map((conversation) => ({
      ...conversation,
      ...computeTurnStatistics(conversation.turns, measureTouchedWindows(conversation, 0, getLatestEnd(truth.scenes))),
      setting: getSettingAt(truth, (conversation.start + conversation.end) / 2),
    })),
    detected: events.filter((event) => event.type === 'conversation'),
  }));
  const { count, shareFound, durationError, turnCorrelation } = summarizeConversations(results);
  const sharedSeconds = sum(results.map(({ truth, detected }) => sumOverlaps(truth, detected)));
  const pairs = results.flatMap(({ truth, detected }, index) =>
    truth.flatMap((expected) =>
      detected
        .filter((conversation) => overlaps(conversation, expected))
        .slice(0, 1)
        .map((actual) => ({ index, expected, actual })),
    ),
  );
  const scoreField = (field: 'setting' | 'substantive' | 'engagement', classes: readonly string[]): string => {
    const outcomes = pairs.map(({ index, expected, actual }) => ({
      recording: String(index),
      truth: String(expected[field]),
      predicted: String(actual[field]),
    }));
    return formatEstimate(summarizeOutcomes(outcomes, classes).macroF1);
  };
  return {
    [`detected, of ${count} conversations`]: formatEstimate(shareFound),
    'conversation time, precision': formatPercent(
      sharedSeconds / sumDurations(results.flatMap(({ detected }) => detected)),
    ),
    'conversation time, recall': formatPercent(sharedSeconds / sumDurations(results.flatMap(({ truth }) => truth))),
    'error in total duration': formatEstimate(durationError),
    'correlation of turn counts': formatEstimate(turnCorrelation),
    'macro F1, setting': scoreField('setting', SETTINGS),
    'macro F1, substantive': scoreField('substantive', ['true', 'false']),
    'macro F1, engagement': scoreField('engagement', ['high', 'low']),
  };
}

/** The delay of an event that was emitted in error says nothing, so those are counted apart. */
export function scoreDelays(runs: EpisodeRun[]): Metrics {
  const formatMedian = (delays: number[]): string =>
    delays.length > 0 ? `${quantile(delays, 0.5).toFixed(1)} s of ${delays.length}` : 'none';
  const speechDelays = runs.flatMap(({ truth, events }) => {
    const starts = events.filter((event) => event.type === 'speech_start' && event.speaker === 'wearer');
    return truth.turns.flatMap(({ speaker, start, end }) => {
      const event =
        speaker === 'wearer' && starts.find(({ emittedAt = NaN }) => emittedAt > start && emittedAt < end + 1);
      return event ? [event.emittedAt! - start] : [];
    });
  });
  const matches = runs.flatMap(({ truth, events }) =>
    truth.conversations.flatMap(({ firstReply, ...span }) => {
      const conversation = events.find((event) => event.type === 'conversation' && overlaps(event, span));
      if (conversation?.type !== 'conversation') return [];
      const announcement = events.find((event) => event.type === 'conversation_start' && event.id === conversation.id)!;
      return [
        { startDelay: announcement.emittedAt! - firstReply, endDelay: conversation.emittedAt! - conversation.end },
      ];
    }),
  );
  const wearerTurnCount = sum(
    runs.map(({ truth }) => truth.turns.filter(({ speaker }) => speaker === 'wearer').length),
  );
  return {
    [`median delay of the wearer's speech_start (${wearerTurnCount} turns)`]: formatMedian(speechDelays),
    'median delay of conversation_start after the first reply': formatMedian(
      matches.map(({ startDelay }) => startDelay).filter((delay) => delay > 0),
    ),
    'announced before the first reply': formatFraction(matches, ({ startDelay }) => startDelay <= 0),
    'median delay of conversation after its end': formatMedian(
      matches.map(({ endDelay }) => endDelay).filter((delay) => delay >= DEFAULT_HOLD_SECONDS),
    ),
  };
}
