import type { OperatorFunction } from 'rxjs';
import { SETTINGS, type Span, type TalkspanEvent, type TurnEvent } from '../../common/events.ts';
import { argmax } from '../../dsp/arrays.ts';
import { FRAMES_PER_SECOND, WINDOW_SECONDS } from '../../dsp/grid.ts';
import { stage, type Actor, type StageOptions } from '../../streams/stage.ts';
import type { Prediction } from '../messages.ts';
import type { TurnsMessage } from '../turns.ts';
import {
  computeTurnStatistics,
  getLatestEnd,
  MAX_REPLY_GAP_SECONDS,
  measureTouchedWindows,
} from './turn-statistics.ts';

export const DEFAULT_HOLD_SECONDS = 60;

/** Frames are active from one with this "in conversation" score, until one falls below the second. */
const ACTIVATION_SCORE = 0.8;
const DEACTIVATION_SCORE = 0.4;

/** The options of {@link conversations}. */
export interface ConversationOptions {
  /** A conversation ends after this many seconds with no turn of it. The default is 60. */
  holdSeconds?: number;
  /** As for `fusion`. If it is above 0.8, frames need this score too. */
  threshold?: number;
}

/**
 * Gathers turns into conversations, by a state machine on the model's "in conversation" score:
 *
 * - A turn of the wearer or a partner is *marked* if it overlaps active frames. So are the turns of a `conversation`
 *   window that no conversation overlaps.
 * - A marked turn extends the open conversation over the turns in between. If there is none it opens one, which
 *   begins with the turns that it replies to.
 * - The conversation closes `holdSeconds` after its last marked turn, or when the input ends.
 *
 * @throws RangeError if `holdSeconds` is not above 0.
 */
export function conversations(
  options: ConversationOptions & StageOptions = {},
): OperatorFunction<TurnsMessage, TalkspanEvent> {
  const { holdSeconds = DEFAULT_HOLD_SECONDS, threshold = 0 } = options;
  if (!(holdSeconds > 0)) throw new RangeError(`holdSeconds must be above 0, not ${holdSeconds}`);
  return stage(
    'conversations',
    () => new ConversationTracker(holdSeconds, Math.max(ACTIVATION_SCORE, threshold)),
    options,
  );
}

interface OpenConversation extends Span {
  id: number;
  source: string;
  gridStart: number;
  settingScores: number[];
}

class ConversationTracker implements Actor<TurnsMessage, TalkspanEvent> {
  private readonly holdSeconds: number;
  private readonly activationScore: number;
  private open?: OpenConversation;
  private isActive = false;
  /** The wearer's and the partners' turns that are or could become part of a conversation, in order of their start. */
  private turns: TurnEvent[] = [];
  private markedTurns: TurnEvent[] = [];
  private lastPrediction?: Prediction;
  private conversationCount = 0;
  private previousEnd = -Infinity;

  constructor(holdSeconds: number, activationScore: number) {
    this.holdSeconds = holdSeconds;
    this.activationScore = activationScore;
  }

  receive(message: TurnsMessage): TalkspanEvent[] {
    switch (message.type) {
      case 'prediction':
        return this.processPrediction(message);
      case 'turn':
        this.updateTurn(message);
        return [message];
      case 'window': {
        const isUncovered = message.label === 'conversation' && (this.open?.end ?? this.previousEnd) <= message.start;
        return isUncovered ? [message, ...this.markSpan(message, true)] : [message];
      }
      case 'gap':
        this.isActive = false;
        return [message, ...this.closeIfExpired(message.end)];
      case 'end':
        return [...this.flush(), message];
      default:
        return [message];
    }
  }

  flush(): TalkspanEvent[] {
    return this.closeConversation(this.lastPrediction?.end);
  }

  private processPrediction(prediction: Prediction): TalkspanEvent[] {
    const { source, start, end, conversation, settings, openTurns = [] } = prediction;
    this.lastPrediction = prediction;
    for (const turn of openTurns) this.updateTurn(turn);

    const events: TalkspanEvent[] = [];
    for (let frame = 0; frame < conversation.length; frame++) {
      this.isActive = conversation[frame] >= (this.isActive ? DEACTIVATION_SCORE : this.activationScore);
      const middle = start + (frame + 0.5) / FRAMES_PER_SECOND;
      if (this.isActive) events.push(...this.markSpan({ source, start: middle, end: middle }));
    }
    if (this.isActive)
      this.open?.settingScores.forEach((_, index, scores) => (scores[index] += settings[index] * (end - start)));
    // A turn in progress that began within the hold may still be marked.
    if (
      !openTurns.some(({ speaker }) => speaker !== 'background') ||
      end - (this.open?.end ?? end) > this.holdSeconds + 5
    ) {
      events.push(...this.closeIfExpired(end));
    }
    if (!this.open && this.turns[0]?.end < end - 2 * WINDOW_SECONDS) this.turns.shift();
    return events;
  }

  /** Adds a turn, or brings one up to date that was added while it was in progress. */
  private updateTurn(turn: TurnEvent): void {
    if (turn.speaker === 'background') return;
    const known = this.turns.findLast(({ speaker }) => speaker === turn.speaker);
    if (known?.start === turn.start) known.end = turn.end;
    else this.turns.splice(this.turns.findLastIndex(({ start }) => start <= turn.start) + 1, 0, { ...turn });
    if (this.open) this.open.end = Math.max(this.open.end, getLatestEnd(this.markedTurns));
  }

  /** Marks the turns that overlap a span. With `isRequired`, the span itself stands in if there are none. */
  private markSpan({ source, start, end }: Span & { source: string }, isRequired = false): TalkspanEvent[] {
    // One speaker's turns do not overlap, so the search stops at each side's last turn before the span.
    const lastEarlierIndices = ['wearer', 'partner'].map((speaker) =>
      this.turns.findLastIndex((turn) => turn.speaker === speaker && turn.end <= start),
    );
    const marked = this.turns
      .slice(Math.min(...lastEarlierIndices) + 1)
      .filter((turn) => turn.start < end && turn.end > start);
    if (marked.length === 0 && !isRequired) return [];
    const [first, last] = marked.length > 0 ? [marked[0].start, getLatestEnd(marked)] : [start, end];
    const events = this.closeIfExpired(first);
    if (!this.open) {
      const [id, gridStart] = [++this.conversationCount, this.lastPrediction?.gridStart ?? start];
      const settingScores = [...(this.lastPrediction?.settings ?? [])];
      const leadIn = this.turns.find((turn) => turn.end > first - MAX_REPLY_GAP_SECONDS);
      this.open = {
        id,
        source,
        start: Math.max(Math.min(first, leadIn?.start ?? first), this.previousEnd),
        end: last,
        gridStart,
        settingScores,
      };
      events.push({ type: 'conversation_start', source, id, start: this.open.start });
    }
    this.open.end = Math.max(this.open.end, last);
    this.markedTurns = marked;
    return events;
  }

  private closeIfExpired(time: number): TalkspanEvent[] {
    return this.open && time - this.open.end >= this.holdSeconds ? this.closeConversation() : [];
  }

  /** `timelineEnd` cuts the conversation's last window short. */
  private closeConversation(timelineEnd = Infinity): TalkspanEvent[] {
    if (!this.open) return [];
    const { id, source, start, end, gridStart, settingScores } = this.open;
    const clippedTurns = this.turns
      .filter((turn) => turn.start < end && turn.end > start)
      .map((turn) => ({ ...turn, start: Math.max(start, turn.start), end: Math.min(end, turn.end) }));
    this.turns = this.turns.filter((turn) => turn.end > end);
    [this.open, this.markedTurns, this.previousEnd] = [undefined, [], end];

    const windowSeconds = measureTouchedWindows({ start, end }, gridStart, Math.max(end, timelineEnd));
    const { substantive, engagement, ...counts } = computeTurnStatistics(clippedTurns, windowSeconds);
    const setting = SETTINGS[argmax(settingScores)];
    return [{ type: 'conversation', source, id, start, end, ...counts, setting, substantive, engagement }];
  }
}
