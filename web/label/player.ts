import type { Span } from '../../src/common/events.ts';
import { SAMPLE_RATE } from '../../src/dsp/grid.ts';
import { getElement, resetCanvas } from '../shared/tool.ts';

const WAV_HEADER_BYTES = 44;
/** The waveform is scaled to its peak, or to this if it is quieter, so that silence looks flat. */
const MIN_PEAK = 300;

/** Plays one item, and shows its waveform and a playhead that the rater can drag. */
export class ItemPlayer {
  private readonly audio = new Audio();
  private readonly canvas = getElement<HTMLCanvasElement>('canvas');
  private readonly playhead = getElement<HTMLInputElement>('#playhead');
  private samples = new Int16Array();
  private target: Span = { start: 0, end: 0 };
  private stopSeconds = Infinity;

  constructor() {
    this.playhead.oninput = () => this.playFrom(this.playhead.valueAsNumber);
    this.audio.onplay = () => this.followPlayback();
    new ResizeObserver(() => this.drawWaveform()).observe(this.canvas);
  }

  /** @param wav - 16 kHz mono s16le. Without it, the player is stopped and emptied. */
  load(wav?: ArrayBuffer, target = this.target): void {
    this.audio.pause();
    URL.revokeObjectURL(this.audio.src);
    if (wav) this.audio.src = URL.createObjectURL(new Blob([wav], { type: 'audio/wav' }));
    this.samples = wav ? new Int16Array(wav, WAV_HEADER_BYTES) : new Int16Array();
    this.target = target;
    Object.assign(this.playhead, { max: this.samples.length / SAMPLE_RATE, value: 0 });
    this.drawWaveform();
  }

  playFrom(seconds: number, stopSeconds = Infinity): void {
    if (this.samples.length === 0) return;
    this.stopSeconds = stopSeconds;
    this.playhead.valueAsNumber = seconds;
    this.audio.currentTime = this.playhead.valueAsNumber;
    // A browser rejects this before the first key press or click, and when another item interrupts it.
    this.audio.play().catch(() => {});
  }

  playTarget(): void {
    this.playFrom(this.target.start, this.target.end);
  }

  togglePlayback(): void {
    if (!this.audio.paused) this.audio.pause();
    else this.playFrom(this.audio.currentTime >= this.target.end ? 0 : this.audio.currentTime);
  }

  seekBy(seconds: number): void {
    this.playFrom(this.audio.currentTime + seconds);
  }

  private followPlayback(): void {
    this.playhead.valueAsNumber = this.audio.currentTime;
    if (this.audio.currentTime >= this.stopSeconds) this.audio.pause();
    if (!this.audio.paused) requestAnimationFrame(() => this.followPlayback());
  }

  private drawWaveform(): void {
    const { canvas, samples, target } = this;
    const context = resetCanvas(canvas);
    if (samples.length === 0) return;
    const { clientWidth: width, clientHeight: height } = canvas;
    const samplesPerPixel = samples.length / width;
    const peaks = Array.from({ length: width }, (_, x) =>
      samples
        .subarray(x * samplesPerPixel, (x + 1) * samplesPerPixel)
        .reduce((peak, sample) => Math.max(peak, Math.abs(sample)), 0),
    );
    const scale = (0.46 * height) / Math.max(MIN_PEAK, ...peaks);
    const [left, right] = [target.start, target.end].map((seconds) => (seconds * SAMPLE_RATE) / samplesPerPixel);
    context.fillStyle = getComputedStyle(canvas).color;
    context.globalAlpha = 0.12;
    context.fillRect(left, 0, right - left, height);
    peaks.forEach((peak, x) => {
      context.globalAlpha = x >= left && x < right ? 1 : 0.35;
      context.fillRect(x, height / 2 - peak * scale, 1, 2 * peak * scale + 1);
    });
  }
}
