import { SPEAKERS } from '../../src/common/events.ts';
import { getOverlapMs, IntervalSet, type Interval } from '../../src/results/intervals.ts';
import { PEAK_STEP_MS, type ItemState } from '../../src/review/protocol.ts';
import { resetCanvas } from '../shared/tool.ts';
import { DAY_MS, HOUR_MS, STATE_NAMES } from './format.ts';
import type { Session } from './session.ts';

/** The lanes of the timeline, in CSS pixels. The waveform takes the remaining height. */
export const RULER_HEIGHT = 24;
export const ITEM_LANE_HEIGHT = 26;
const TURN_LANE_HEIGHT = 22;

const TICK_STEPS_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200];
const MIN_TICK_SPACING = 85;
/** A longer viewport has no waveform, which would decode all of its audio. */
const MAX_WAVEFORM_MS = 2 * HOUR_MS;
/** The waveform is scaled to its highest peak, or to this stored value (-36 dBFS) if that is lower. */
const MIN_FULL_SCALE = 32;

const getStateColor = (state: ItemState): string =>
  ({ reject: 'danger', exclude: 'muted', missed: 'wearer' })[state as string] ?? 'conversation';

/** Draws on a canvas whose width stands for a range of time. Colors are the names of CSS custom properties. */
class TimeCanvas {
  readonly width: number;
  readonly height: number;
  readonly context: CanvasRenderingContext2D;
  private readonly range: Interval;

  constructor(canvas: HTMLCanvasElement, range: Interval) {
    this.context = resetCanvas(canvas);
    this.context.font = '12px system-ui';
    this.context.textBaseline = 'middle';
    [this.width, this.height, this.range] = [canvas.clientWidth, canvas.clientHeight, range];
  }

  getX(ms: number): number {
    return (this.width * (ms - this.range.startMs)) / (this.range.endMs - this.range.startMs);
  }

  setColor(name: string, opacity = 1): void {
    // `light-dark()` resolves only as the value of a color property.
    this.context.canvas.style.color = `var(--${name})`;
    this.context.fillStyle = getComputedStyle(this.context.canvas).color;
    this.context.globalAlpha = opacity;
  }

  /** Fills each interval, at least one pixel wide. */
  fillIntervals(intervals: Iterable<Interval>, top: number, height: number, radius = 0): void {
    this.context.beginPath();
    for (const { startMs, endMs } of intervals) {
      const [left, right] = [Math.max(-10, this.getX(startMs)), Math.min(this.width + 10, this.getX(endMs))];
      if (left <= right) this.context.roundRect(left, top, Math.max(1, right - left), height, radius);
    }
    this.context.fill();
  }

  /** Draws vertical lines at both ends of an interval. */
  fillEdges({ startMs, endMs }: Interval, top: number): void {
    for (const ms of [startMs, endMs]) this.context.fillRect(this.getX(ms) - 1, top, 2, this.height);
  }
}

/** Returns the local day that contains the middle of the viewport. */
export function getVisibleDay({ viewport, clock }: Session): Interval {
  const middleMs = (viewport.startMs + viewport.endMs) / 2;
  const midnightMs = DAY_MS * Math.floor((middleMs + clock.getOffsetMs(middleMs)) / DAY_MS);
  return { startMs: clock.toInstantMs(midnightMs), endMs: clock.toInstantMs(midnightMs + DAY_MS) };
}

/** Draws the overview of a day: its analyzed time, its items and the viewport. */
export function drawDay(element: HTMLCanvasElement, session: Session): void {
  const { view, clock, viewport } = session;
  const day = getVisibleDay(session);
  const canvas = new TimeCanvas(element, day);
  canvas.setColor('border', 0.7);
  canvas.fillIntervals(view.analyzed, 22, 14);
  const items = view.items.filter((item) => item.state !== 'missed' && getOverlapMs(item, day) > 0);
  for (const [state, group] of Map.groupBy(items, (item) => item.state)) {
    canvas.setColor(getStateColor(state), state === 'detected' ? 0.45 : 1);
    canvas.fillIntervals(group, 22, 14);
  }
  canvas.setColor('muted');
  canvas.context.fillText(clock.formatDate(day.startMs), 8, 12);
  const stepMs = HOUR_MS * (canvas.width > 700 ? 3 : 6);
  for (let ms = day.startMs + stepMs; ms < day.endMs - HOUR_MS; ms += stepMs) {
    canvas.context.fillRect(canvas.getX(ms), 7, 1, 12);
    canvas.context.fillText(clock.formatTime(ms).slice(0, 5), canvas.getX(ms) + 4, 12);
  }
  canvas.setColor('text');
  const [left, right] = [canvas.getX(viewport.startMs), canvas.getX(viewport.endMs)];
  canvas.context.strokeStyle = canvas.context.fillStyle;
  canvas.context.lineWidth = 1.5;
  canvas.context.strokeRect(left - 2, 19.5, right - left + 4, 19);
}

/**
 * Draws the viewport, and requests the tiles that it lacks.
 *
 * @returns Why the audio in view cannot be read, if it cannot.
 */
export function drawTimeline(element: HTMLCanvasElement, session: Session): string | undefined {
  const { view, viewport, selected, marked } = session;
  const canvas = new TimeCanvas(element, viewport);
  const waveformTop = RULER_HEIGHT + ITEM_LANE_HEIGHT;
  const turnsTop = canvas.height - SPEAKERS.length * TURN_LANE_HEIGHT - 4;

  canvas.setColor('fill');
  canvas.fillIntervals(IntervalSet.from([viewport]).subtract(IntervalSet.from(view.analyzed)), 0, canvas.height);
  drawRuler(canvas, session);
  if (selected) {
    canvas.setColor(getStateColor(selected.state), 0.08);
    canvas.fillIntervals([selected], RULER_HEIGHT, canvas.height);
    canvas.setColor(getStateColor(selected.state));
    canvas.fillEdges(selected, RULER_HEIGHT);
  }
  drawItems(canvas, session);
  const audioError = drawWaveform(canvas, session, waveformTop + 6, turnsTop - waveformTop - 12);
  drawTurns(canvas, session, turnsTop);
  canvas.setColor('card', 0.65);
  const exclusions = view.items.filter(({ state }) => state === 'exclude');
  canvas.fillIntervals(exclusions, waveformTop, canvas.height);
  if (marked) {
    canvas.setColor('text', 0.14);
    canvas.fillIntervals([marked], 0, canvas.height);
    canvas.setColor('text', 0.5);
    canvas.fillEdges(marked, 0);
  }
  return audioError;
}

function drawRuler(canvas: TimeCanvas, { viewport, clock }: Session): void {
  const minStepSeconds = ((viewport.endMs - viewport.startMs) / 1000) * (MIN_TICK_SPACING / canvas.width);
  const stepMs = 1000 * (TICK_STEPS_SECONDS.find((seconds) => seconds >= minStepSeconds) ?? 43_200);
  const firstMs = viewport.startMs - ((viewport.startMs + clock.getOffsetMs(viewport.startMs)) % stepMs);
  for (let ms = Math.round(firstMs); ms < viewport.endMs; ms += stepMs) {
    canvas.setColor('border', 0.6);
    canvas.context.fillRect(Math.round(canvas.getX(ms)), 0, 1, canvas.height);
    canvas.setColor('muted');
    canvas.context.fillText(clock.formatTime(ms).slice(0, stepMs < 60_000 ? 8 : 5), canvas.getX(ms) + 5, 13);
  }
}

function drawItems(canvas: TimeCanvas, { view, viewport }: Session): void {
  for (const item of view.items.filter((candidate) => getOverlapMs(candidate, viewport) > 0)) {
    const isPending = item.state === 'detected' || item.state === 'missed';
    canvas.setColor(getStateColor(item.state), isPending ? 0.28 : 1);
    canvas.fillIntervals([item], RULER_HEIGHT, ITEM_LANE_HEIGHT - 2, 4);
    const [name, left] = [STATE_NAMES[item.state], Math.max(0, canvas.getX(item.startMs)) + 8];
    if (left + canvas.context.measureText(name).width > canvas.getX(item.endMs)) continue;
    canvas.setColor(isPending ? 'text' : 'card');
    canvas.context.fillText(name, left, RULER_HEIGHT + ITEM_LANE_HEIGHT / 2);
  }
}

function drawWaveform(canvas: TimeCanvas, session: Session, top: number, height: number): string | undefined {
  const { viewport, peaks, player, view } = session;
  const durationMs = viewport.endMs - viewport.startMs;
  if (view.recordings.length === 0)
    return 'These results name no recording. If they come from files, run the batch again to listen to them.';
  if (durationMs > MAX_WAVEFORM_MS) return undefined;
  const tiles = peaks.requestTiles(viewport, player.positionMs);

  const columns = Array.from({ length: Math.ceil(canvas.width / 2) }, (_, index) => {
    const startMs = viewport.startMs + (2 * index * durationMs) / canvas.width;
    let peak = -1;
    for (let ms = startMs; ms < startMs + (2 * durationMs) / canvas.width; ms += PEAK_STEP_MS)
      peak = Math.max(peak, peaks.getTile(ms)?.[Math.floor((ms % peaks.tileMs) / PEAK_STEP_MS)] ?? -1);
    return peak;
  });
  const scale = height / Math.max(MIN_FULL_SCALE, ...columns);
  canvas.setColor('muted', 0.85);
  columns.forEach((peak, index) => {
    if (peak >= 0) canvas.context.fillRect(2 * index, top + (height - scale * peak) / 2, 1.5, scale * peak + 1);
  });
  return tiles.find(({ error }) => error)?.error?.message;
}

function drawTurns(canvas: TimeCanvas, { turns, viewport, player }: Session, top: number): void {
  const visible = turns.requestTiles(viewport, player.positionMs).flatMap(({ value }) => value ?? []);
  for (const [index, speaker] of SPEAKERS.entries()) {
    const laneTop = top + index * TURN_LANE_HEIGHT;
    const ownTurns = visible.filter((turn) => turn.speaker === speaker);
    canvas.setColor(speaker);
    canvas.fillIntervals(ownTurns, laneTop + 3, TURN_LANE_HEIGHT - 6, 3);
  }
}
