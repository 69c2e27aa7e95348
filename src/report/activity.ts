import { SETTINGS, SPEAKERS, type GapReason, type Setting, type Speaker } from '../common/events.ts';
import type { StoredConversation } from '../results/conversations.ts';
import { applyCorrections, getExcludedRanges, type CorrectedConversation, type Edit } from '../results/corrections.ts';
import { findPartitionIndex, IntervalSet, type Interval } from '../results/intervals.ts';
import type { Participant } from '../results/participant.ts';
import { listDays, type Day } from './calendar.ts';
import { findSamples } from './sampling.ts';

/** A conversation as a report counts it. */
export interface ReportedConversation extends StoredConversation, CorrectedConversation {
  /** Its length without any gaps. */
  analyzedSeconds: number;
  /** It is what one sample shows of a conversation, whose own start and end are unknown. */
  isSampled: boolean;
}

/** A participant's results after corrections, as the sets from which features are measured. */
export interface Activity {
  /** As stored, before corrections. */
  participant: Participant;
  days: Day[];
  analyzed: IntervalSet;
  /** Time that was analyzed, and that a correction excludes. It is in no other set. */
  excluded: IntervalSet;
  gaps: Map<GapReason, IntervalSet>;
  contexts: Map<string, IntervalSet>;
  speech: Record<Speaker, IntervalSet>;
  /** In order of start. */
  conversations: ReportedConversation[];
  /** The analyzed time in any conversation, and in each kind. */
  conversationTime: Record<'all' | 'substantive' | 'engaged' | Setting, IntervalSet>;
  wearerOutsideConversation: IntervalSet;
  /** In order of start. */
  samples: (Interval & { hasConversation: boolean })[];
  /** The analyzed time outside samples, in which whole conversations can be counted. */
  continuous: IntervalSet;
}

/**
 * Applies a participant's corrections, and restricts everything to the time that remains analyzed.
 *
 * @param isSampled - Overrides the detection of sampled recordings.
 */
export function computeActivity(participant: Participant, corrections: readonly Edit[], isSampled?: boolean): Activity {
  const days = listDays(participant);
  const exclusions = IntervalSet.from(getExcludedRanges(corrections));
  const analyzed = participant.analyzed.subtract(exclusions);
  const samples = findSamples(participant, days, isSampled).filter((sample) => analyzed.measureMs(sample) > 0);
  const continuous = analyzed.subtract(IntervalSet.from(samples));
  const conversations = applyCorrections(participant.conversations, corrections, participant.turns)
    .map((conversation) => ({
      ...conversation,
      analyzedSeconds: analyzed.measureMs(conversation) / 1000,
      isSampled: continuous.measureMs(conversation) < analyzed.measureMs(conversation) / 2,
    }))
    .filter(({ analyzedSeconds }) => analyzedSeconds > 0);

  const selectTime = (isSelected: (conversation: ReportedConversation) => boolean): IntervalSet =>
    IntervalSet.from(conversations.filter(isSelected)).intersect(analyzed);
  const conversationTime = {
    all: selectTime(() => true),
    substantive: selectTime(({ substantive }) => substantive),
    engaged: selectTime(({ engagement }) => engagement === 'high'),
    ...Object.fromEntries(SETTINGS.map((name) => [name, selectTime(({ setting }) => setting === name)])),
  } as Activity['conversationTime'];
  const removeExclusions = <Key>(sets: Map<Key, IntervalSet>): Map<Key, IntervalSet> =>
    new Map([...sets].map(([key, set]) => [key, set.subtract(exclusions)]));
  const selectSpeech = (name: Speaker): IntervalSet =>
    IntervalSet.from(participant.turns.filter(({ speaker }) => speaker === name)).subtract(exclusions);
  const speech = Object.fromEntries(SPEAKERS.map((name) => [name, selectSpeech(name)])) as Activity['speech'];
  return {
    ...{ participant, days, analyzed, speech, conversations, conversationTime, continuous },
    excluded: participant.analyzed.intersect(exclusions),
    gaps: removeExclusions(participant.gaps),
    contexts: removeExclusions(participant.contexts),
    wearerOutsideConversation: speech.wearer.subtract(conversationTime.all),
    samples: samples.map((sample) => ({ ...sample, hasConversation: conversationTime.all.measureMs(sample) > 0 })),
  };
}

/** Returns the items, which are in order of start, that start within `interval`. */
export function selectStartingIn<T extends Interval>(items: readonly T[], { startMs, endMs }: Interval): T[] {
  const countStartingBefore = (ms: number): number => findPartitionIndex(items, (item) => item.startMs < ms);
  return items.slice(countStartingBefore(startMs), countStartingBefore(endMs));
}
