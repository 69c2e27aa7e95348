import type { Span } from '../../src/common/events.ts';

const MIN_VISIBLE_SECONDS = 5;
/** The microphone's timeline shows this much until the user zooms. */
const LIVE_VISIBLE_SECONDS = 30;
/** A pointer that moves less than this is a click. */
const DRAG_THRESHOLD_PIXELS = 5;

/** The visible part of a timeline, in seconds. */
export class Viewport implements Span {
  start = 0;
  private totalSeconds = LIVE_VISIBLE_SECONDS;
  private requestedSeconds = Infinity;

  get seconds(): number {
    return Math.min(this.requestedSeconds, this.totalSeconds);
  }

  get end(): number {
    return this.start + this.seconds;
  }

  get isZoomed(): boolean {
    return this.seconds < this.totalSeconds;
  }

  reset(isLive: boolean): void {
    [this.start, this.requestedSeconds] = [0, isLive ? LIVE_VISIBLE_SECONDS : Infinity];
  }

  /** Sets the length of the timeline. A live one keeps its end in view, unless the user has moved away from it. */
  setDuration(seconds: number, isLive: boolean): void {
    const isFollowing = isLive && this.end >= this.totalSeconds - 1e-6;
    this.totalSeconds = Math.max(seconds, isLive || seconds === 0 ? LIVE_VISIBLE_SECONDS : 0);
    this.moveTo(isFollowing ? Infinity : this.start);
  }

  moveTo(start: number): void {
    this.start = Math.max(0, Math.min(start, this.totalSeconds - this.seconds));
  }

  /** Magnifies by `factor`, and keeps the time at `anchorFraction` of the width where it is. */
  zoomBy(factor: number, anchorFraction = 0.5): void {
    const anchor = this.getTimeAt(anchorFraction);
    const seconds = Math.max(MIN_VISIBLE_SECONDS, this.seconds / factor);
    this.requestedSeconds = seconds < this.totalSeconds ? seconds : Infinity;
    this.moveTo(anchor - anchorFraction * this.seconds);
  }

  /** Fills the view with a span and a small margin. */
  showSpan({ start, end }: Span): void {
    this.requestedSeconds = Math.max(MIN_VISIBLE_SECONDS, 1.2 * (end - start));
    this.moveTo((start + end - this.seconds) / 2);
  }

  /** Scrolls by a page if `time` is out of view. */
  revealTime(time: number): void {
    if (time < this.start || time > this.end) this.moveTo(time - 0.05 * this.seconds);
  }

  getTimeAt(fraction: number): number {
    return this.start + fraction * this.seconds;
  }

  getFractionAt(time: number): number {
    return (time - this.start) / this.seconds;
  }
}

/** Lets the user drag to pan, pinch or Ctrl-scroll to zoom, and click to seek. */
export function bindGestures(
  element: HTMLElement,
  viewport: Viewport,
  { onChange, onSeek }: { onChange: () => void; onSeek: (time: number) => void },
): void {
  const pointerXs = new Map<number, number>();
  let isDragging = false;
  const getFraction = (clientX: number): number => (clientX - element.getBoundingClientRect().x) / element.clientWidth;
  const panBy = (pixels: number): void =>
    viewport.moveTo(viewport.start + (pixels / element.clientWidth) * viewport.seconds);

  element.onpointerdown = ({ pointerId, clientX, button }) => {
    if (button !== 0) return;
    element.setPointerCapture(pointerId);
    pointerXs.set(pointerId, clientX);
    isDragging = pointerXs.size > 1;
  };
  element.onpointermove = ({ pointerId, clientX }) => {
    const previousX = pointerXs.get(pointerId);
    if (previousX === undefined || (!isDragging && Math.abs(clientX - previousX) < DRAG_THRESHOLD_PIXELS)) return;
    isDragging = true;
    const otherX = [...pointerXs].find(([id]) => id !== pointerId)?.[1];
    const measureSpread = (x: number): number => Math.max(20, Math.abs(x - otherX!));
    if (otherX === undefined) panBy(previousX - clientX);
    else viewport.zoomBy(measureSpread(clientX) / measureSpread(previousX), getFraction(otherX));
    pointerXs.set(pointerId, clientX);
    onChange();
  };
  element.onpointerup = ({ pointerId, clientX }) => {
    if (pointerXs.delete(pointerId) && !isDragging) onSeek(viewport.getTimeAt(getFraction(clientX)));
  };
  element.onpointercancel = ({ pointerId }) => pointerXs.delete(pointerId);
  element.onwheel = (event) => {
    const { ctrlKey, metaKey, deltaX, deltaY, clientX } = event;
    if (ctrlKey || metaKey) viewport.zoomBy(2 ** (-Math.max(-50, Math.min(50, deltaY)) / 80), getFraction(clientX));
    else if (Math.abs(deltaX) > Math.abs(deltaY)) panBy(deltaX);
    else return;
    event.preventDefault();
    onChange();
  };
}
