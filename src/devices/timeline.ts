import type { GapReason } from '../common/events.ts';
import { SAMPLE_RATE } from '../dsp/grid.ts';
import { GapMerger } from '../streams/gaps.ts';
import { createEmptyBlock, createGap, type Signals, type SourceMessage } from '../streams/messages.ts';
import type { AudioPacket } from './link.ts';
import { MuteDetector } from './mute-detector.ts';

/** A device that sends signals but no audio for this long has muted itself. */
const MAX_AUDIO_WAIT_SAMPLES = 3 * SAMPLE_RATE;
/** Audio that first arrives within this time starts the timeline, with no gap for the microphone's start-up. */
const START_UP_SAMPLES = 2 * SAMPLE_RATE;
/** Audio may still be in transit, so time without audio is emitted only up to this long ago. */
export const IN_FLIGHT_SAMPLES = SAMPLE_RATE / 2;

/**
 * Converts a device's packets to contiguous messages, so that all of its time is either audio or a gap. Positions,
 * including each `now`, are samples at 16 kHz.
 */
export class Timeline {
  private readonly source: string;
  private readonly emit: (message: SourceMessage) => void;
  private readonly gaps = new GapMerger();
  private readonly muteDetector = new MuteDetector();
  /** The reason for time that passes without audio. It is `dropped` while audio is expected. */
  private gapReason: GapReason = 'dropped';
  private position = 0;
  /** Converts the device's clock to the timeline, within one connection. */
  private deviceOffset?: number;
  private lastArrival = 0;
  private isMuted = false;

  constructor(source: string, emit: (message: SourceMessage) => void) {
    this.source = source;
    this.emit = emit;
  }

  /** Emits a packet, after a gap for any time before it, and returns the position at which it ends. */
  addAudio({ samples, rate, deviceSample, after }: AudioPacket, now: number): number {
    const ratio = SAMPLE_RATE / rate;
    const length = samples.length * ratio;
    if (this.deviceOffset === undefined) {
      const isFirst = this.position === 0 && this.isAudioExpected && now < START_UP_SAMPLES;
      this.deviceOffset = (isFirst ? 0 : now - length) - deviceSample;
    }
    // Emitted time is final, and a position must be an integer at the packet's rate.
    const start = Math.ceil(Math.max(this.position, deviceSample + this.deviceOffset) / ratio) * ratio;
    this.deviceOffset = start - deviceSample;
    this.skipTo(start, this.isAudioExpected ? (after ?? (this.isMuted ? 'muted' : 'dropped')) : this.gapReason);
    this.lastArrival = now;
    this.isMuted = false;

    if (this.muteDetector.isMutedAfter(samples, rate)) {
      this.skipTo(start + length, 'muted');
    } else {
      this.gaps.flush().forEach(this.emit);
      // The block may wait in a queue, while the link reuses its buffer.
      const block = { samples: samples.slice(), rate, startSample: start / ratio };
      this.emit({ type: 'audio', source: this.source, ...block, live: true });
      this.position = start + length;
    }
    return this.position;
  }

  /** Emits what the device reports of its wearer. */
  addSignals(signals: Signals, now: number): void {
    this.isMuted = this.isAudioExpected && now - this.lastArrival > MAX_AUDIO_WAIT_SAMPLES;
    if (this.isMuted) this.skipTo(now - IN_FLIGHT_SAMPLES, 'muted');
    // While audio flows, its position is more exact than the host's clock.
    const position = this.isAudioExpected ? this.position : Math.max(this.position, now);
    this.emit({ type: 'signals', source: this.source, start: position / SAMPLE_RATE, signals });
  }

  /** From now on, time without audio is a `dropped` gap. */
  expectAudio(): void {
    this.gapReason = 'dropped';
  }

  /** From now on, time without audio is a gap for this reason. So is any time since the last expected audio. */
  expectGap(reason: 'gated' | 'disconnected', now: number): void {
    if (reason === this.gapReason) return;
    this.advanceTo(now);
    this.gapReason = reason;
    if (reason === 'disconnected') this.deviceOffset = undefined;
  }

  /** Extends the current gap to `position`. It does nothing while audio is expected. */
  advanceTo(position: number): void {
    if (!this.isAudioExpected) this.skipTo(position, this.gapReason);
  }

  /** Emits the gap so far, without waiting for a full chunk. */
  flushGap(now: number): void {
    this.advanceTo(now);
    this.gaps.flush().forEach(this.emit);
  }

  /** Emits the last gap, or an empty block if nothing has started the timeline. */
  finish(now: number): void {
    this.flushGap(now);
    if (this.position === 0) this.emit(createEmptyBlock(this.source));
  }

  private get isAudioExpected(): boolean {
    return this.gapReason === 'dropped';
  }

  private skipTo(position: number, reason: GapReason): void {
    if (position <= this.position) return;
    const gap = createGap(this.source, this.position / SAMPLE_RATE, position / SAMPLE_RATE, reason);
    this.gaps.add(gap).forEach(this.emit);
    this.position = position;
  }
}
