import { EventEmitter, once } from 'node:events';
import { lastValueFrom, toArray } from 'rxjs';
import type { Span, TalkspanEvent } from '../common/events.ts';
import { runWithTimeout } from '../common/timeout.ts';
import { concat } from '../dsp/arrays.ts';
import { FRAME_SAMPLES, SAMPLE_RATE } from '../dsp/grid.ts';
import { DEFAULT_HOLD_SECONDS } from '../operators/conversations/conversations.ts';
import { resample } from '../operators/resample.ts';
import { getBlockEnd, getBlockStart, type AudioBlock, type SourceMessage } from '../streams/messages.ts';
import { source } from '../streams/source.ts';
import type { Situation } from './adapt.ts';
import {
  AFTER_WAKE_SECONDS,
  BEFORE_WAKE_SECONDS,
  classifyPause,
  type PauseOptions,
  type WakeContext,
} from './pause.ts';

/** Audio is retained so that a wake time up to this long ago can be classified. */
export const RETAINED_SECONDS = 10;
/** A wait ends if the pipeline makes no progress for this long. */
const PROGRESS_TIMEOUT_MS = 2_000;
const MAX_RETAINED_CONVERSATIONS = 8;

/** The surroundings at a wake word. */
export interface WakeSituation extends Situation {
  context?: WakeContext;
  inConversation: boolean;
}

/** The models, and the pipeline's `holdSeconds`: how long after its last turn a conversation still counts. */
export type EarshotOptions = PauseOptions & { holdSeconds?: number };

/** Follows a pipeline's input and events, to report the situation at a wake word. It holds 13 s of audio in memory. */
export class Earshot {
  /** The position of the input on the timeline, in seconds. */
  now = 0;
  private readonly options: EarshotOptions;
  private blocks: AudioBlock[] = [];
  private readonly pendingWakeTimes: number[] = [];
  private readonly progress = new EventEmitter().setMaxListeners(0);
  /** The position of the events, in seconds. In a replay it is far behind the input. */
  private classifiedUntil = 0;
  private hasEnded = false;
  private conversations: Span[] = [];

  constructor(options: EarshotOptions = {}) {
    this.options = options;
  }

  /** Receives each message that goes into `detect`. Samples are copied, so the source may reuse its buffer. */
  observe(message: SourceMessage): void {
    if (message.type === 'signals' || message.type === 'recording') return;
    this.now = message.type === 'audio' ? getBlockEnd(message) : message.end;
    const retainedFrom = Math.min(this.now - RETAINED_SECONDS, ...this.pendingWakeTimes) - BEFORE_WAKE_SECONDS;
    this.blocks = this.blocks.filter((block) => getBlockEnd(block) > retainedFrom);
    if (message.type === 'audio') this.blocks.push({ ...message, samples: message.samples.slice() });
    this.progress.emit('progress');
  }

  /** Receives each event that comes out of `detect`. */
  write(event: TalkspanEvent): void {
    const { conversations } = this;
    if (event.type === 'conversation_start')
      this.conversations = [...conversations.slice(-MAX_RETAINED_CONVERSATIONS), { start: event.start, end: Infinity }];
    if (event.type === 'conversation' && conversations.length > 0) conversations.at(-1)!.end = event.end;
    if (event.type === 'window' || event.type === 'gap') this.classifiedUntil = event.end;
    if (event.type === 'end') this.hasEnded = true;
    this.progress.emit('progress');
  }

  /**
   * Waits for the 1.7 s of audio after a wake word, and classifies the pause in it. The result has no `context` if that
   * audio is in a gap, or is no longer retained.
   *
   * @param wakeSeconds - When the wake word ended, on the timeline. The default is `now`.
   */
  async situationAt(wakeSeconds = this.now): Promise<WakeSituation> {
    this.pendingWakeTimes.push(wakeSeconds);
    try {
      await this.waitUntil(() => this.now >= wakeSeconds + AFTER_WAKE_SECONDS);
      const isLive = this.blocks.at(-1)?.live ?? this.blocks.length === 0;
      const audio = await this.extractAudio(wakeSeconds);
      await this.waitUntil(() => isLive || this.classifiedUntil >= wakeSeconds);
      const { holdSeconds = DEFAULT_HOLD_SECONDS } = this.options;
      const containsWake = ({ start, end }: Span): boolean => start <= wakeSeconds && wakeSeconds < end + holdSeconds;
      return {
        context: audio && (await classifyPause(audio, wakeSeconds, this.options)),
        inConversation: this.conversations.some(containsWake),
      };
    } finally {
      this.pendingWakeTimes.splice(this.pendingWakeTimes.indexOf(wakeSeconds), 1);
    }
  }

  /** Returns early if the events end, or the pipeline stalls. */
  private async waitUntil(isSatisfied: () => boolean): Promise<void> {
    const waitForProgress = (signal: AbortSignal): Promise<unknown> => once(this.progress, 'progress', { signal });
    while (!isSatisfied() && !this.hasEnded) {
      if (!(await runWithTimeout('waiting for audio', PROGRESS_TIMEOUT_MS, waitForProgress).catch(() => false))) return;
    }
  }

  /** Returns the contiguous audio around the wake time, at 16 kHz. */
  private async extractAudio(wakeSeconds: number): Promise<{ samples: Float32Array; start: number } | undefined> {
    const [from, to] = [wakeSeconds - BEFORE_WAKE_SECONDS, wakeSeconds + AFTER_WAKE_SECONDS];
    const overlapping = this.blocks.filter((block) => getBlockEnd(block) > from && getBlockStart(block) < to);
    const runs: AudioBlock[][] = [];
    for (const block of await lastValueFrom(source(overlapping).pipe(resample(), toArray()))) {
      if (block.type !== 'audio') continue;
      const run = runs.at(-1);
      if (run && getBlockStart(block) - getBlockEnd(run.at(-1)!) < 0.01) run.push(block);
      else runs.push([block]);
    }
    const run = runs.findLast(([first]) => getBlockStart(first) <= wakeSeconds);
    if (!run || getBlockEnd(run.at(-1)!) < wakeSeconds - 0.5) return undefined;
    const start = Math.max(from, getBlockStart(run[0]));
    const toOffset = (seconds: number): number => Math.round(seconds * SAMPLE_RATE) - run[0].startSample;
    const samples = concat(run.map((block) => block.samples)).subarray(toOffset(start), toOffset(to));
    return samples.length >= FRAME_SAMPLES ? { samples, start } : undefined;
  }
}
