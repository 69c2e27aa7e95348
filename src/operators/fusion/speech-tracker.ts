import type { ProvisionalSpeaker, Span, SpeechEndEvent, SpeechStartEvent } from '../../common/events.ts';
import { round } from '../../dsp/arrays.ts';
import { FRAMES_PER_SECOND } from '../../dsp/grid.ts';

/** Speech starts after this many frames in a row. To replace another speaker's takes longer. */
const START_FRAMES = 2;
const TAKEOVER_FRAMES = 4;
/** Speech ends after this many frames without it, as a turn does. */
const PAUSE_FRAMES = 6;

type SpeechEvent = SpeechStartEvent | SpeechEndEvent;

interface Run extends Span {
  speaker: ProvisionalSpeaker;
  frameCount: number;
}

/** Turns provisional frame scores into `speech_start` and `speech_end` events, for one speaker at a time. */
export class SpeechTracker {
  private source = '';
  private current?: Run;
  /** The latest frames, if they have one speaker who is not the current one. */
  private candidate?: Run;
  private silentFrames = 0;

  /** `scores` has two values for each frame of `span`: the wearer speaks, and someone else does. */
  addFrames(source: string, span: Span, scores: Float32Array): SpeechEvent[] {
    this.source = source;
    const events: SpeechEvent[] = [];
    const getTime = (frame: number): number => round(Math.min(span.end, span.start + frame / FRAMES_PER_SECOND), 3);
    for (let frame = 0; 2 * frame < scores.length && getTime(frame) < getTime(frame + 1); frame++) {
      const [wearer, other] = [scores[2 * frame], scores[2 * frame + 1]];
      // Speech whose speaker is in doubt splits its score.
      const speaker = wearer + other < 0.5 ? undefined : wearer >= Math.min(0.5, other) ? 'wearer' : 'other';
      events.push(...this.addFrame(getTime(frame), getTime(frame + 1), speaker));
    }
    return events;
  }

  /** Ends any speech, at a gap or the end of the input. */
  flush(): SpeechEvent[] {
    this.candidate = undefined;
    return this.endSpeech();
  }

  private addFrame(start: number, end: number, speaker?: ProvisionalSpeaker): SpeechEvent[] {
    if (speaker && speaker === this.current?.speaker) {
      [this.current.end, this.silentFrames, this.candidate] = [end, 0, undefined];
      return [];
    }
    const previous = this.candidate?.speaker === speaker ? this.candidate : undefined;
    this.candidate = speaker && {
      speaker,
      start: previous?.start ?? start,
      end,
      frameCount: (previous?.frameCount ?? 0) + 1,
    };
    const events = ++this.silentFrames >= PAUSE_FRAMES ? this.endSpeech() : [];

    const run = this.candidate;
    if (!run) return events;
    const isInterruption = this.current !== undefined && this.silentFrames === run.frameCount;
    if (run.frameCount < (isInterruption ? TAKEOVER_FRAMES : START_FRAMES)) return events;
    events.push(...this.endSpeech(), {
      type: 'speech_start',
      source: this.source,
      start: run.start,
      speaker: run.speaker,
    });
    [this.current, this.silentFrames, this.candidate] = [run, 0, undefined];
    return events;
  }

  private endSpeech(): SpeechEvent[] {
    if (!this.current) return [];
    const { start, end, speaker } = this.current;
    this.current = undefined;
    return [{ type: 'speech_end', source: this.source, start, end, speaker }];
  }
}
