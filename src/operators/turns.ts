import type { OperatorFunction } from 'rxjs';
import { SPEAKERS, type FrameEvent, type Speaker, type TurnEvent } from '../common/events.ts';
import { round } from '../dsp/arrays.ts';
import { FRAMES_PER_SECOND } from '../dsp/grid.ts';
import { stage, type Actor, type StageOptions } from '../streams/stage.ts';
import type { FusionMessage, Prediction } from './messages.ts';

/** A shorter pause does not end a turn. */
const PAUSE_SECONDS = 0.55;
/** Shorter speech is no turn. */
const MIN_TURN_SECONDS = 0.35;

/** The options of {@link turns}. */
export interface TurnOptions {
  /** Also emits a `frame` event for every 100 ms. The default is false. */
  frames?: boolean;
}

/** What `turns` emits. */
export type TurnsMessage = FusionMessage | TurnEvent | FrameEvent;

/** Joins the frames in which one kind of speaker talks into `turn` events. Turns of different speakers may overlap. */
export function turns(options: TurnOptions & StageOptions = {}): OperatorFunction<FusionMessage, TurnsMessage> {
  return stage('turns', () => new TurnTracker(options.frames ?? false), options);
}

/** Whether a kind of speaker talks in the frame whose scores start at `offset`. */
function isSpeaking(scores: Float32Array, offset: number, speakerIndex: number): boolean {
  const [wearer, partner, background] = [scores[offset], scores[offset + 1], scores[offset + 2]];
  const score = scores[offset + speakerIndex];
  // Clear speech whose speaker is in doubt splits its score, and goes to the likeliest.
  return score > 0.5 || (wearer + partner + background > 0.5 && score === Math.max(wearer, partner, background));
}

interface OpenTurn extends Omit<TurnEvent, 'score'> {
  frameCount: number;
  totalScore: number;
}

const isLongEnough = ({ start, end }: OpenTurn): boolean => end - start >= MIN_TURN_SECONDS;

function createTurnEvent({ type, source, start, end, speaker, frameCount, totalScore }: OpenTurn): TurnEvent {
  return { type, source, start, end, speaker, score: round(totalScore / frameCount, 3) };
}

class TurnTracker implements Actor<FusionMessage, TurnsMessage> {
  private readonly emitsFrames: boolean;
  private readonly openTurns = new Map<Speaker, OpenTurn>();

  constructor(emitsFrames: boolean) {
    this.emitsFrames = emitsFrames;
  }

  receive(message: FusionMessage): TurnsMessage[] {
    if (message.type === 'end') return [...this.flush(), message];
    if (message.type === 'gap') return [...this.endTurnsBy(message.end), message];
    if (message.type !== 'prediction') return [message];
    const messages = this.addFrames(message);
    const openTurns = [...this.openTurns.values()].filter(isLongEnough).map(createTurnEvent);
    messages.push(openTurns.length > 0 ? { ...message, openTurns } : message);
    return messages;
  }

  flush(): TurnsMessage[] {
    return this.endTurnsBy(Infinity);
  }

  private addFrames({ source, start: from, end: to, speakers: { values, columns } }: Prediction): TurnsMessage[] {
    const messages: TurnsMessage[] = [];
    const getTime = (frame: number): number => round(Math.min(to, from + frame / FRAMES_PER_SECOND), 3);
    for (let frame = 0, start = getTime(0), end = getTime(1); start < end; start = end, end = getTime(++frame + 1)) {
      const offset = frame * columns;
      if (this.emitsFrames) {
        const [wearer, partner, background] = SPEAKERS.map((_, index) => round(values[offset + index], 3));
        messages.push({ type: 'frame', source, start, end, scores: { wearer, partner, background } });
      }
      for (let index = 0; index < SPEAKERS.length; index++) {
        if (!isSpeaking(values, offset, index)) continue;
        const speaker = SPEAKERS[index];
        const turn = this.openTurns.get(speaker) ?? {
          type: 'turn',
          source,
          start,
          end,
          speaker,
          frameCount: 0,
          totalScore: 0,
        };
        turn.end = end;
        turn.frameCount++;
        turn.totalScore += values[offset + index];
        this.openTurns.set(speaker, turn);
      }
      if (this.openTurns.size > 0) messages.push(...this.endTurnsBy(end));
    }
    return messages;
  }

  private endTurnsBy(time: number): TurnEvent[] {
    const ended: TurnEvent[] = [];
    for (const turn of this.openTurns.values()) {
      if (time - turn.end < PAUSE_SECONDS) continue;
      this.openTurns.delete(turn.speaker);
      if (isLongEnough(turn)) ended.push(createTurnEvent(turn));
    }
    return ended;
  }
}
