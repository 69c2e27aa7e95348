import type { Interval } from '../../src/results/intervals.ts';
import { getVisibleDay, ITEM_LANE_HEIGHT, RULER_HEIGHT } from './drawing.ts';
import { containsTime, type Session } from './session.ts';

/** In CSS pixels: how near an edge a drag must start to trim, and how far a pointer must move to drag. */
const EDGE_TOLERANCE = 8;
const DRAG_THRESHOLD = 5;

function getEventTime({ clientX }: MouseEvent, canvas: HTMLElement, { startMs, endMs }: Interval): number {
  const { left, width } = canvas.getBoundingClientRect();
  return Math.round(startMs + ((clientX - left) / width) * (endMs - startMs));
}

/** A click on the day's overview goes to that time. */
export function bindDayPointer(canvas: HTMLElement, getSession: () => Session): void {
  canvas.onclick = (event) => getSession().goTo(getEventTime(event, canvas, getVisibleDay(getSession())));
}

/** A click seeks or selects, a drag marks a range or trims at an edge, a drag on the ruler pans, and a pinch zooms. */
export function bindTimelinePointer(canvas: HTMLElement, getSession: () => Session): void {
  let drag: { clientX: number; ms: number; edge?: keyof Interval; isPan: boolean; hasMoved: boolean } | undefined;
  const getTime = (event: MouseEvent): number => getEventTime(event, canvas, getSession().viewport);
  const getMsPerPixel = ({ viewport }: Session): number => (viewport.endMs - viewport.startMs) / canvas.clientWidth;

  function findEdge(event: MouseEvent): keyof Interval | undefined {
    const { selected } = getSession();
    if (!selected || selected.state === 'exclude' || selected.state === 'reject') return undefined;
    const toleranceMs = EDGE_TOLERANCE * getMsPerPixel(getSession());
    return (['startMs', 'endMs'] as const).find((edge) => Math.abs(selected[edge] - getTime(event)) < toleranceMs);
  }

  canvas.onpointerdown = (event) => {
    if (event.button !== 0 || !event.isPrimary) return;
    canvas.setPointerCapture(event.pointerId);
    const isPan = event.offsetY < RULER_HEIGHT;
    drag = { clientX: event.clientX, ms: getTime(event), edge: findEdge(event), isPan, hasMoved: false };
  };

  canvas.onpointermove = (event) => {
    const session = getSession();
    if (!drag) canvas.style.cursor = event.offsetY < RULER_HEIGHT ? 'grab' : findEdge(event) ? 'ew-resize' : 'text';
    if (!drag || !(drag.hasMoved ||= Math.abs(event.clientX - drag.clientX) > DRAG_THRESHOLD)) return;
    if (drag.isPan) return session.moveViewport(session.viewport.startMs + drag.ms - getTime(event));
    const fixedMs = drag.edge && session.selected?.[drag.edge === 'startMs' ? 'endMs' : 'startMs'];
    session.markRange(fixedMs ?? drag.ms, getTime(event));
  };

  canvas.onpointerup = (event) => {
    const session = getSession();
    if (drag && !drag.hasMoved) {
      const isOnItemLane = event.offsetY >= RULER_HEIGHT && event.offsetY < RULER_HEIGHT + ITEM_LANE_HEIGHT;
      const item = isOnItemLane && session.view.items.find((candidate) => containsTime(candidate, getTime(event)));
      if (item) session.select(item);
      else session.player.seek(drag.ms);
    } else if (drag?.edge && !drag.isPan && session.selected && !session.isSaving) void session.trim(session.marked!);
    drag = undefined;
  };

  canvas.onpointercancel = () => (drag = undefined);

  canvas.addEventListener(
    'wheel',
    (event) => {
      const session = getSession();
      // Browsers report a trackpad pinch as a wheel event with Control.
      if (event.ctrlKey || event.metaKey) session.zoom(2 ** (event.deltaY / 150), getTime(event));
      else session.moveViewport(session.viewport.startMs + (event.deltaX + event.deltaY) * getMsPerPixel(session));
      event.preventDefault();
    },
    { passive: false },
  );
}
