import { MAX_AUDIO_MS } from '../../src/review/protocol.ts';
import { getApiUrl } from '../shared/tool.ts';

const SPEEDS = [1, 1.5, 2];
const GAINS_DB = [0, 12, 24];

const getNext = (values: number[], current: number): number => values[(values.indexOf(current) + 1) % values.length];

/** Plays a participant's audio by clock time. It streams a segment from the playhead, and then the next. */
export class Player {
  participant = '';
  gainDb = 0;
  /** Called when the position or a setting changes, and on each frame while playing. */
  onChange = (): void => {};
  /** Called with the browser's message when playback fails. */
  onError: (message: string) => void = () => {};

  private readonly audio = new Audio();
  private gainNode?: GainNode;
  /** The clock time at which the loaded segment starts or, with none loaded, the position. */
  private segmentStartMs = 0;
  private hasSegment = false;
  private stopMs = Infinity;
  private frameRequest = 0;

  constructor() {
    this.audio.onended = () => this.play(this.segmentStartMs + MAX_AUDIO_MS, this.stopMs);
    this.audio.onerror = () => {
      this.onError(this.audio.error?.message ?? '');
      this.unload(this.positionMs);
    };
    // Animation frames stop in a hidden tab, and this event does not.
    this.audio.ontimeupdate = this.audio.onplay = this.audio.onpause = () => this.reportPosition();
  }

  get positionMs(): number {
    return this.segmentStartMs + (this.hasSegment ? Math.round(1000 * this.audio.currentTime) : 0);
  }

  get isPlaying(): boolean {
    return this.hasSegment && !this.audio.paused;
  }

  get speed(): number {
    return this.audio.defaultPlaybackRate;
  }

  play(fromMs = this.positionMs, stopMs = Infinity): void {
    this.moveTo(fromMs);
    this.stopMs = stopMs;
    if (!this.hasSegment) {
      const { participant, segmentStartMs: startMs } = this;
      this.audio.src = getApiUrl('audio', { participant, startMs, endMs: startMs + MAX_AUDIO_MS });
      this.hasSegment = true;
    }
    // A seek that interrupts it rejects this, and a failure is reported by the `error` event.
    this.audio.play().catch(() => {});
    this.reportPosition();
  }

  pause(): void {
    this.audio.pause();
  }

  /** Moves the playhead, and keeps playing if it was. */
  seek(ms: number): void {
    if (this.isPlaying) this.play(ms);
    else this.moveTo(ms);
    this.onChange();
  }

  /** Stops, closes the stream and moves the playhead. */
  unload(positionMs: number): void {
    this.hasSegment = false;
    this.segmentStartMs = Math.round(positionMs);
    this.audio.removeAttribute('src');
    this.audio.load();
    this.onChange();
  }

  cycleSpeed(): void {
    this.audio.playbackRate = this.audio.defaultPlaybackRate = getNext(SPEEDS, this.speed);
  }

  /** A wrist recording of a distant partner can be too quiet at full volume. */
  cycleGain(): void {
    if (!this.gainNode) {
      const context = new AudioContext();
      this.gainNode = context.createMediaElementSource(this.audio).connect(context.createGain()) as GainNode;
      this.gainNode.connect(context.createDynamicsCompressor()).connect(context.destination);
    }
    this.gainDb = getNext(GAINS_DB, this.gainDb);
    this.gainNode.gain.value = 10 ** (this.gainDb / 20);
  }

  private moveTo(ms: number): void {
    const offsetMs = ms - this.segmentStartMs;
    if (!this.hasSegment || offsetMs < 0 || offsetMs >= MAX_AUDIO_MS) this.unload(ms);
    else if (ms !== this.positionMs) this.audio.currentTime = offsetMs / 1000;
  }

  private reportPosition(): void {
    cancelAnimationFrame(this.frameRequest);
    if (this.positionMs >= this.stopMs) this.pause();
    if (this.isPlaying) this.frameRequest = requestAnimationFrame(() => this.reportPosition());
    this.onChange();
  }
}
