import { round, sum } from '../dsp/arrays.ts';
import { computeIntervalStatistics, type StoredConversation, type StoredTurn } from '../results/conversations.ts';
import { applyCorrections, getReviewedRanges, type Edit } from '../results/corrections.ts';
import {
  compareIntervals,
  getDurationMs,
  getExtent,
  groupOverlapping,
  IntervalSet,
  type Interval,
} from '../results/intervals.ts';
import { createOverlapSearch } from '../results/overlap-search.ts';
import type { Participant } from '../results/participant.ts';
import type { ReviewItem } from './protocol.ts';

/** The wearer's turns form one possible miss while they are less than this far apart. */
const MAX_MISS_PAUSE_MS = 60_000;
/** A possible miss has at least this much of the wearer's speech. */
const MIN_MISS_SPEECH_MS = 2_000;

/**
 * Returns the weakest evidence for a conversation: the lowest of its mean window score and the mean scores of the
 * wearer's and the partners' turns, weighted by duration. It is a rank, not a calibrated probability.
 *
 * @param turns - Those that overlap the conversation.
 * @returns Undefined if no score was stored.
 */
export function computeCertainty({ score }: StoredConversation, turns: readonly StoredTurn[]): number | undefined {
  const turnScores = ['wearer', 'partner'].map((speaker) => {
    const scored = turns.filter((turn) => turn.speaker === speaker && turn.score !== undefined);
    return sum(scored.map((turn) => turn.score! * getDurationMs(turn))) / sum(scored.map(getDurationMs));
  });
  const scores = [score ?? NaN, ...turnScores].filter((value) => !Number.isNaN(value));
  return scores.length > 0 ? round(Math.min(...scores), 2) : undefined;
}

/** Lists what there is to review of one participant. What does not depend on corrections is computed once. */
export class ItemLister {
  /** Returns the turns that overlap a range. */
  readonly findTurns: (range: Interval) => StoredTurn[];
  private readonly participant: Participant;
  private readonly findDetected: (range: Interval) => (Interval & { certainty?: number })[];
  private readonly unmatchedWearerTurns: StoredTurn[];

  constructor(participant: Participant) {
    const { conversations, turns } = participant;
    this.participant = participant;
    this.findTurns = createOverlapSearch(turns);
    this.findDetected = createOverlapSearch(
      conversations.map((conversation) => ({
        ...conversation,
        certainty: computeCertainty(conversation, this.findTurns(conversation)),
      })),
    );
    const detected = IntervalSet.from(conversations);
    this.unmatchedWearerTurns = turns.filter((turn) => turn.speaker === 'wearer' && detected.clip(turn).isEmpty);
  }

  /** Returns the corrected conversations, the rejected and excluded ranges, and possible misses, in order of start. */
  listItems(edits: readonly Edit[]): ReviewItem[] {
    const reviewed = getReviewedRanges(edits);
    const exclusions = edits.filter(({ action }) => action === 'exclude');
    const conversations = applyCorrections(this.participant.conversations, edits, this.participant.turns);
    return [
      ...conversations.map((conversation) =>
        this.createItem(conversation, conversation.correction ?? 'detected', conversation),
      ),
      ...reviewed
        .filter(({ correction }) => correction.action === 'reject')
        .map((range) => this.createItem(range, 'reject')),
      ...exclusions.map((range) => this.createItem(range, 'exclude')),
      ...this.listMisses(IntervalSet.from([...conversations, ...reviewed, ...exclusions])),
    ].sort(compareIntervals);
  }

  private createItem(range: Interval, state: ReviewItem['state'], statistics?: ReviewItem['statistics']): ReviewItem {
    const certainties = this.findDetected(range).flatMap(({ certainty }) => certainty ?? []);
    const item: ReviewItem = { startMs: range.startMs, endMs: range.endMs, state };
    if (certainties.length > 0) item.certainty = Math.min(...certainties);
    if (statistics) {
      const { turns, wearerSeconds, partnerSeconds } = statistics;
      item.statistics = { turns, wearerSeconds, partnerSeconds };
    }
    return item;
  }

  /** @param decided - The time that is in a conversation, or that a correction covers. No miss overlaps it. */
  private listMisses(decided: IntervalSet): ReviewItem[] {
    return groupOverlapping(this.unmatchedWearerTurns, MAX_MISS_PAUSE_MS).flatMap((group) => {
      const speech = IntervalSet.from(group);
      const extent = getExtent(group);
      return [...IntervalSet.from([extent]).subtract(decided.clip(extent))]
        .filter((part) => speech.measureMs(part) >= MIN_MISS_SPEECH_MS)
        .map((part) => {
          const range = getExtent([...speech.clip(part)]);
          const turns = this.findTurns(range).map((turn): StoredTurn =>
            turn.speaker === 'background' ? { ...turn, speaker: 'partner' } : turn,
          );
          return this.createItem(range, 'missed', computeIntervalStatistics(range, turns));
        });
    });
  }
}
