import type { ConversationEvent, Span, Speaker, TalkspanEvent } from '../../src/common/events.ts';
import { LevelEnvelope } from './levels.ts';
import type { Update } from './protocol.ts';

/** Final turns have replaced provisional speech by this long after its end. */
const PROVISIONAL_SECONDS = 25;
const LINES_PER_BLOB = 2000;

export interface LabelledSpan extends Span {
  label: string;
}

/** Provisional speech. `end` is infinite while it lasts, and any speaker but the wearer counts as `partner`. */
export interface SpeechSpan extends Span {
  speaker: Speaker;
}

/** The results of one recording, or of one use of the microphone. It holds no audio. */
export class Session {
  readonly name: string;
  readonly isMicrophone: boolean;
  status: 'running' | 'finished' | 'stopped' | 'failed' = 'running';
  /** The last warning or error. */
  message = '';
  /** How far the audio has been read, in seconds. */
  position = 0;
  readonly envelope = new LevelEnvelope();
  readonly turns: Record<Speaker, Span[]> = { wearer: [], partner: [], background: [] };
  readonly conversations: ConversationEvent[] = [];
  /** The start of a conversation that is confirmed and has not been closed. */
  openConversationStart?: number;
  readonly contexts: LabelledSpan[] = [];
  readonly gaps: LabelledSpan[] = [];
  speech: SpeechSpan[] = [];
  private declaredSeconds = 0;
  /** The events as JSON Lines. Older lines are in blobs, which the browser keeps outside the page's heap. */
  private readonly blobs: Blob[] = [];
  private readonly lines: string[] = [];

  constructor(name: string, isMicrophone: boolean) {
    this.name = name;
    this.isMicrophone = isMicrophone;
  }

  /** The length of the timeline in seconds, as far as it is known. */
  get duration(): number {
    return Math.max(this.position, this.status === 'running' ? this.declaredSeconds : 0);
  }

  get isListening(): boolean {
    return this.isMicrophone && this.status === 'running';
  }

  applyUpdate(update: Update): void {
    switch (update.type) {
      case 'levels':
        this.envelope.addLevels(update);
        this.position = update.end;
        break;
      case 'duration':
        this.declaredSeconds = update.seconds;
        break;
      case 'warning':
        this.message = update.message;
        break;
      case 'error':
        [this.status, this.message, this.speech] = ['failed', update.message, []];
        break;
      default:
        this.recordEvent(update);
        this.applyEvent(update);
    }
  }

  /** Returns the speakers whose turn, or provisional speech, includes a time in seconds. */
  getSpeakersAt(time: number): Speaker[] {
    const speakers = Object.keys(this.turns) as Speaker[];
    const provisional = this.speech.filter(({ start, end }) => start <= time && time < end);
    return speakers.filter(
      (speaker) => findSpanAt(this.turns[speaker], time) ?? provisional.some((span) => span.speaker === speaker),
    );
  }

  isInConversationAt(time: number): boolean {
    return time >= (this.openConversationStart ?? Infinity) || findSpanAt(this.conversations, time) !== undefined;
  }

  /** Returns every event so far, as `talkspan detect` writes them. */
  exportJsonLines(): Blob {
    return new Blob([...this.blobs, ...this.lines], { type: 'application/jsonl' });
  }

  private recordEvent(event: TalkspanEvent): void {
    this.lines.push(`${JSON.stringify(event)}\n`);
    if (this.lines.length >= LINES_PER_BLOB) this.blobs.push(new Blob(this.lines.splice(0)));
  }

  private applyEvent(event: TalkspanEvent): void {
    switch (event.type) {
      case 'turn':
        this.turns[event.speaker].push({ start: event.start, end: event.end });
        break;
      case 'speech_start':
      case 'speech_end': {
        const speaker = event.speaker === 'wearer' ? 'wearer' : 'partner';
        const isRetained = (span: SpeechSpan): boolean =>
          span.end === Infinity ? span.speaker !== speaker : span.end > this.position - PROVISIONAL_SECONDS;
        const end = event.type === 'speech_end' ? event.end : Infinity;
        this.speech = [...this.speech.filter(isRetained), { start: event.start, end, speaker }];
        break;
      }
      case 'conversation_start':
        this.openConversationStart = event.start;
        break;
      case 'conversation':
        this.conversations.push(event);
        this.openConversationStart = undefined;
        break;
      case 'context':
        appendSpan(this.contexts, event, event.label);
        break;
      case 'gap':
        appendSpan(this.gaps, event, event.reason);
        this.position = Math.max(this.position, event.end);
        break;
      case 'end':
        [this.status, this.speech] = [event.interrupted ? 'stopped' : 'finished', []];
    }
  }
}

/** Appends a span, or extends the last one if they touch and have the same label. */
function appendSpan(spans: LabelledSpan[], { start, end }: Span, label: string): void {
  const last = spans.at(-1);
  if (last?.label === label && last.end === start) last.end = end;
  else spans.push({ start, end, label });
}

/** Returns the index of the first span that ends after `time`, in spans that are in order and do not overlap. */
export function findFirstIndex(spans: readonly Span[], time: number): number {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (spans[middle].end > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Returns the span that includes `time`, in spans that are in order and do not overlap. */
export function findSpanAt<T extends Span>(spans: readonly T[], time: number): T | undefined {
  const span = spans.at(findFirstIndex(spans, time));
  return span && span.start <= time ? span : undefined;
}
