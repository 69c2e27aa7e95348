import { SPEAKERS, type Span } from '../../src/common/events.ts';
import { formatDuration, formatPosition } from './dom.ts';
import { findFirstIndex, type Session } from './session.ts';
import type { Viewport } from './viewport.ts';

const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400, 43_200, 86_400];
const MIN_TICK_PIXELS = 72;
const BAR_PITCH_PIXELS = 4;
/** The waveform is scaled to the peak, but not beyond this level, so that a quiet room looks quiet. */
const MIN_REFERENCE_DBFS = -30;

/** The vertical extent of a lane, in CSS pixels from the top of the canvas. */
interface Lane {
  top: number;
  height: number;
}

/** Draws one frame of the timeline. The style sheet gives the colors, and the `data-lane` elements the layout. */
export class TimelinePainter {
  private readonly canvas: HTMLCanvasElement;
  private readonly context: CanvasRenderingContext2D;
  private readonly style: CSSStyleDeclaration;
  private readonly viewport: Viewport;
  private width = 0;

  constructor(canvas: HTMLCanvasElement, viewport: Viewport) {
    this.canvas = canvas;
    this.context = canvas.getContext('2d')!;
    this.style = getComputedStyle(canvas);
    this.viewport = viewport;
  }

  /** @param cursor - The time of the playhead in seconds, if there is one. */
  drawFrame(session: Session | undefined, cursor: number | undefined): void {
    const { canvas, context } = this;
    this.width = canvas.clientWidth;
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `500 12px ${this.style.fontFamily}`;
    context.textBaseline = 'middle';
    this.drawAxis();
    if (!session) return;
    this.drawWaveform(session);
    this.drawConversations(session);
    for (const speaker of SPEAKERS) {
      const lane = this.getLane(speaker);
      const provisional = session.speech.filter((span) => span.speaker === speaker);
      const clipped = provisional.map(({ start, end }) => ({ start, end: Math.min(end, session.position) }));
      this.drawSpans(clipped, lane, `${speaker}-soft`);
      this.drawSpans(session.turns[speaker], lane, speaker);
    }
    this.drawSpans(session.contexts, this.getLane('context'), 'context', ({ label }) => label, 'text-soft');
    this.drawSpans(session.gaps, this.getLane('level'), 'context', ({ label }) => `No audio: ${label}`, 'text-soft');
    if (cursor !== undefined) this.drawCursor(cursor);
  }

  private getLane(name: string): Lane {
    const { y, height } = document.querySelector(`[data-lane="${name}"]`)!.getBoundingClientRect();
    return { top: y - this.canvas.getBoundingClientRect().y, height };
  }

  private getColor(name: string): string {
    return this.style.getPropertyValue(`--${name}`);
  }

  private getX(time: number): number {
    return this.viewport.getFractionAt(time) * this.width;
  }

  private fillRoundedRect(x: number, y: number, width: number, height: number, radius: number): void {
    this.context.beginPath();
    this.context.roundRect(x, y, width, height, radius);
    this.context.fill();
  }

  private drawAxis(): void {
    const { context, viewport, width } = this;
    const { top, height } = this.getLane('axis');
    const step = TICK_SECONDS.find((seconds) => (seconds / viewport.seconds) * width >= MIN_TICK_PIXELS);
    if (step === undefined) return;
    for (let time = Math.ceil(viewport.start / step) * step; time < viewport.end; time += step) {
      const [x, label] = [Math.round(this.getX(time)), formatPosition(time)];
      context.fillStyle = this.getColor('grid');
      if (x > 0) context.fillRect(x, 0, 1, top + height);
      context.fillStyle = this.getColor('text-soft');
      if (x + 6 + context.measureText(label).width <= width) context.fillText(label, x + 6, top + height / 2);
    }
  }

  private drawWaveform(session: Session): void {
    const { viewport } = this;
    const { top, height } = this.getLane('level');
    const referenceDbfs = Math.max(session.envelope.peakDbfs, MIN_REFERENCE_DBFS);
    const colors = Object.fromEntries([...SPEAKERS, 'waveform'].map((name) => [name, this.getColor(name)]));
    // Bars lie on a grid of time, so that they keep their heights while the view scrolls.
    const barSeconds = (BAR_PITCH_PIXELS / this.width) * viewport.seconds;
    for (let time = Math.floor(viewport.start / barSeconds) * barSeconds; time < viewport.end; time += barSeconds) {
      const levelDbfs = session.envelope.getMaxDbfs(time, time + barSeconds);
      if (levelDbfs === -Infinity) continue;
      const barHeight = Math.max(2, height * 10 ** ((levelDbfs - referenceDbfs) / 30));
      this.context.fillStyle = colors[session.getSpeakersAt(time + barSeconds / 2).at(0) ?? 'waveform'];
      this.fillRoundedRect(this.getX(time), top + (height - barHeight) / 2, BAR_PITCH_PIXELS - 1.5, barHeight, 1.25);
    }
  }

  private drawConversations({ conversations, openConversationStart: start, position }: Session): void {
    const lane = this.getLane('conversation');
    const formatLabel = ({ start, end }: Span): string => formatDuration(end - start);
    this.drawSpans(conversations, lane, 'conversation', formatLabel, 'on-conversation');
    if (start === undefined) return;
    this.drawSpans([{ start, end: position }], lane, 'conversation-soft', () => 'In progress', 'text');
  }

  private drawSpans<T extends Span>(
    spans: readonly T[],
    { top, height }: Lane,
    color: string,
    getLabel?: (span: T) => string,
    labelColor = 'text',
  ): void {
    const { context, viewport } = this;
    const [fill, labelFill] = [this.getColor(color), this.getColor(labelColor)];
    let previousRight = -Infinity;
    for (let index = findFirstIndex(spans, viewport.start); spans[index]?.start < viewport.end; index++) {
      const left = Math.max(-8, this.getX(spans[index].start));
      const right = Math.min(this.width + 8, this.getX(spans[index].end));
      // A long recording has many spans in each pixel, and one is enough.
      if (right < previousRight + 0.5) continue;
      previousRight = right;
      context.fillStyle = fill;
      const separation = right - left > 8 ? 1.5 : 0;
      this.fillRoundedRect(left, top, Math.max(1, right - left - separation), height, Math.min(6, (right - left) / 3));
      if (!getLabel || right - left < 30) continue;
      const [label, labelX] = [getLabel(spans[index]), Math.max(0, left) + 8];
      context.fillStyle = labelFill;
      if (labelX + context.measureText(label).width + 6 < right) context.fillText(label, labelX, top + height / 2);
    }
  }

  private drawCursor(time: number): void {
    const x = this.getX(time);
    this.context.fillStyle = this.getColor('text');
    this.context.fillRect(x - 0.75, 0, 1.5, this.getLane('axis').top);
    this.fillRoundedRect(x - 4, 0, 8, 8, 4);
  }
}
