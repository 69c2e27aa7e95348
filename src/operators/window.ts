import { map, pipe, type OperatorFunction } from 'rxjs';
import type { GapEvent } from '../common/events.ts';
import { round } from '../dsp/arrays.ts';
import { RESTART_GAP_SECONDS, SAMPLE_RATE, STEP_SAMPLES, TOKEN_SAMPLES, WINDOW_SAMPLES } from '../dsp/grid.ts';
import { SampleQueue } from '../dsp/sample-queue.ts';
import { resolveModel, type ModelOptions } from '../models/model.ts';
import { createGap, type AudioBlock, type SourceMessage } from '../streams/messages.ts';
import { takeOwnership } from '../streams/sample-ownership.ts';
import { stage, type Actor, type StageOptions } from '../streams/stage.ts';
import type { Marker, Step } from './messages.ts';

/** A tail shorter than this joins the window before it, and a window with less audio than this is left out. */
const MIN_WINDOW_SAMPLES = SAMPLE_RATE;
/** Positions counted at another rate can be off by this much once they are rounded to 16 kHz. */
const ROUNDING_SAMPLES = 16;

/** The options of {@link window}. */
export interface WindowOptions extends ModelOptions, StageOptions {
  /**
   * With a streaming model, makes each step as long as the audio that is waiting, from 0.5 s up to a window. Live audio
   * is then analyzed sooner and a replay faster, with the same events. The default is false, and `detect` sets it.
   */
  adaptiveSteps?: boolean;
}

/**
 * Cuts 16 kHz audio into steps of 3 s on a grid of 30 s windows. The grid starts at the first sample and runs on
 * through gaps, until one has lasted an hour.
 *
 * @throws RangeError if a block has another rate, or starts before the previous one ends.
 */
export function window(options: WindowOptions = {}): OperatorFunction<SourceMessage, Step | Marker> {
  const createActor = async (): Promise<StepCutter> =>
    new StepCutter(Boolean(options.adaptiveSteps) && (await resolveModel(options)).kind === 'streaming');
  return pipe(map(takeOwnership), stage('window', createActor, options));
}

const toSeconds = (sample: number): number => sample / SAMPLE_RATE;

class StepCutter implements Actor<SourceMessage, Step | Marker> {
  private readonly isAdaptive: boolean;
  private source?: string;
  private timelineStart = 0;
  private gridStart = 0;
  private windowStart = 0;
  private windowAudioSamples = 0;
  /** The audio from `stepStart` to `position`, which is in no step yet. */
  private readonly queue = new SampleQueue();
  private stepStart = 0;
  private position = 0;
  private lastAudioEnd = 0;
  /** How much audio must follow a window before it is closed, to show that what follows is more than a tail. */
  private tailSamples = 0;
  private output: (Step | Marker)[] = [];

  constructor(isAdaptive: boolean) {
    this.isAdaptive = isAdaptive;
  }

  get isBuffering(): boolean {
    return this.isAdaptive && this.getDrainPosition() > this.stepStart;
  }

  receive(message: SourceMessage): (Step | Marker)[] {
    if (message.type === 'signals') return [];
    if (this.source === undefined) {
      this.source = message.source;
      this.timelineStart = message.type === 'audio' ? message.startSample : Math.round(message.start * SAMPLE_RATE);
      this.gridStart = this.windowStart = this.stepStart = this.position = this.lastAudioEnd = this.timelineStart;
    }
    if (message.type === 'audio') this.appendAudio(message);
    else if (message.type === 'gap') this.skipTo(Math.round(message.end * SAMPLE_RATE), message.reason);
    else this.output.push(...this.drain(), message);
    return this.output.splice(0);
  }

  drain(): (Step | Marker)[] {
    if (this.isBuffering) this.cutStep(this.getDrainPosition());
    return this.output.splice(0);
  }

  flush(cleanly: boolean): (Step | Marker)[] {
    if (this.source === undefined) return [];
    this.cutStep(this.position);
    this.closeWindow(this.position);
    const duration = round(toSeconds(this.position - this.timelineStart), 3);
    return cleanly ? [...this.output, { type: 'end', source: this.source, duration }] : this.output;
  }

  /** The end of the last whole token. A window's last token is left to the step that closes it. */
  private getDrainPosition(): number {
    const tokenEnd = this.position - ((this.position - this.gridStart) % TOKEN_SAMPLES);
    return Math.min(tokenEnd, this.windowStart + WINDOW_SAMPLES - TOKEN_SAMPLES);
  }

  private appendAudio({ source, samples, rate, startSample, live }: AudioBlock): void {
    if (rate !== SAMPLE_RATE)
      throw new RangeError(`${source}: window() needs 16 kHz, not ${rate} Hz; resample() first`);
    if (!(startSample >= this.position - ROUNDING_SAMPLES)) {
      throw new RangeError(`${source}: a block starts at sample ${startSample}, but the audio is at ${this.position}`);
    }
    if (startSample > this.position + ROUNDING_SAMPLES) this.skipTo(startSample, 'missing');
    if (samples.length === 0) return;
    if (this.position - this.lastAudioEnd >= RESTART_GAP_SECONDS * SAMPLE_RATE)
      this.gridStart = this.windowStart = this.position;
    this.queue.push(samples);
    this.lastAudioEnd = this.position += samples.length;
    this.tailSamples = live ? 0 : MIN_WINDOW_SAMPLES;
    this.cutWholeSteps();
  }

  private skipTo(toSample: number, reason: GapEvent['reason']): void {
    if (toSample <= this.position) return;
    this.tailSamples = 0;
    this.cutWholeSteps();
    this.cutStep(this.position);
    if (toSample >= this.windowStart + WINDOW_SAMPLES) {
      this.closeWindow(this.windowStart + WINDOW_SAMPLES);
      this.windowStart = toSample - ((toSample - this.gridStart) % WINDOW_SAMPLES);
    }
    const [start, end] = [this.position, toSample].map((sample) => round(toSeconds(sample), 3));
    this.output.push(createGap(this.source!, start, end, reason));
    this.stepStart = this.position = toSample;
  }

  private cutWholeSteps(): void {
    for (;;) {
      const offset = this.stepStart - this.gridStart;
      // After a gap, a short step brings the tokens back onto the grid.
      const interval = offset % TOKEN_SAMPLES !== 0 ? TOKEN_SAMPLES : this.isAdaptive ? WINDOW_SAMPLES : STEP_SAMPLES;
      const stepEnd = this.stepStart + interval - (offset % interval);
      const closesWindow = stepEnd === this.windowStart + WINDOW_SAMPLES;
      if (this.position < stepEnd + (closesWindow ? this.tailSamples : 0)) return;
      this.cutStep(stepEnd);
      if (closesWindow) this.closeWindow(stepEnd);
    }
  }

  private cutStep(toSample: number): void {
    if (toSample === this.stepStart) return;
    const samples = this.queue.take(toSample - this.stepStart);
    const [start, end, gridStart] = [this.stepStart, toSample, this.gridStart].map(toSeconds);
    this.output.push({ type: 'step', source: this.source!, start, end, gridStart, samples });
    this.windowAudioSamples += toSample - this.stepStart;
    this.stepStart = toSample;
  }

  private closeWindow(endSample: number): void {
    const isWholeRecording = this.windowAudioSamples > 0 && this.windowAudioSamples === endSample - this.timelineStart;
    if (this.windowAudioSamples >= MIN_WINDOW_SAMPLES || isWholeRecording) {
      const [start, end, heardSeconds] = [this.windowStart, endSample, this.windowAudioSamples].map(toSeconds);
      this.output.push({ type: 'window_close', source: this.source!, start, end, heardSeconds });
    }
    this.windowStart = endSample;
    this.windowAudioSamples = 0;
  }
}
