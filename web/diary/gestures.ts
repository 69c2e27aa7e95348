/** What gestures do to a timeline. Positions and distances are fractions of its width. */
export interface GestureTarget {
  /** Multiplies the length of the visible range, and keeps the time at `anchor` where it is. */
  scale: (factor: number, anchor: number) => void;
  /** Moves the visible range towards later times. */
  pan: (distance: number) => void;
  click: (position: number) => void;
  fit: () => void;
  /** Shows the next conversation, or the previous one. */
  step: (direction: 1 | -1) => void;
}

/** A pointer that moves fewer pixels than this is a click. */
const DRAG_THRESHOLD = 4;
const WHEEL_PIXELS_PER_DOUBLING = 100;

/** Handles the keyboard, dragging, pinching and the wheel. A vertical wheel or swipe still scrolls the page. */
export function attachGestures(element: SVGSVGElement, target: GestureTarget): void {
  const getWidth = (): number => element.getBoundingClientRect().width;
  const getPosition = (clientX: number): number => (clientX - element.getBoundingClientRect().left) / getWidth();

  const keyActions: Partial<Record<string, () => void>> = {
    ArrowLeft: () => target.pan(-0.2),
    ArrowRight: () => target.pan(0.2),
    '+': () => target.scale(0.5, 0.5),
    '=': () => target.scale(0.5, 0.5),
    '-': () => target.scale(2, 0.5),
    '0': target.fit,
    Home: target.fit,
    n: () => target.step(1),
    p: () => target.step(-1),
  };
  element.onkeydown = (event) => {
    // With a modifier these keys are the browser's own zoom and Back.
    const action = event.altKey || event.ctrlKey || event.metaKey ? undefined : keyActions[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  };

  element.onwheel = (event) => {
    const { ctrlKey, metaKey, shiftKey, deltaX, deltaY, clientX } = event;
    // A pinch on a touchpad arrives as a wheel event with `ctrlKey`.
    if (ctrlKey || metaKey)
      target.scale(2 ** Math.max(-1, Math.min(1, deltaY / WHEEL_PIXELS_PER_DOUBLING)), getPosition(clientX));
    else if (shiftKey || Math.abs(deltaX) > Math.abs(deltaY)) target.pan((deltaX || deltaY) / getWidth());
    else return;
    event.preventDefault();
  };

  const pointerXs = new Map<number, number>();
  let isDragging = false;
  element.onpointerdown = ({ pointerId, clientX, button }) => {
    if (button !== 0) return;
    element.setPointerCapture(pointerId);
    isDragging = pointerXs.set(pointerId, clientX).size > 1;
  };
  element.onpointermove = ({ pointerId, clientX }) => {
    const previousX = pointerXs.get(pointerId);
    if (previousX === undefined || (!isDragging && Math.abs(clientX - previousX) < DRAG_THRESHOLD)) return;
    isDragging = true;
    pointerXs.set(pointerId, clientX);
    const otherX = [...pointerXs].find(([id]) => id !== pointerId)?.[1];
    if (otherX === undefined) return target.pan((previousX - clientX) / getWidth());
    const [before, after] = [previousX, clientX].map((x) => Math.max(5 * DRAG_THRESHOLD, Math.abs(x - otherX)));
    target.scale(before / after, getPosition(otherX));
  };
  element.onpointerup = element.onpointercancel = ({ pointerId }) => pointerXs.delete(pointerId);
  element.onclick = ({ clientX, detail }) => !isDragging && detail < 2 && target.click(getPosition(clientX));
  element.ondblclick = ({ clientX }) => target.scale(0.25, getPosition(clientX));
}
