import type { Span } from '../../src/common/events.ts';

/** A custom property of style.css, or the hatching of time that was not analyzed. */
export type Paint =
  | 'text'
  | 'muted'
  | 'card'
  | 'hatch'
  | 'analyzed'
  | 'gated'
  | 'excluded'
  | 'conversation'
  | 'wearer'
  | 'partner'
  | 'background'
  | 'context';

type Attributes = Record<string, string | number>;

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** Shapes of a known height, for any width. */
export interface Drawing {
  height: number;
  draw: (width: number) => SVGElement[];
}

export const FONT_SIZE = 12;
/** An upper estimate of the mean width of a character. */
export const CHARACTER_WIDTH = 7;

const getFill = (paint: Paint): string => (paint === 'hatch' ? 'url(#hatch)' : `var(--${paint})`);

/** Children that are strings become text nodes, never markup. */
export function createSvgElement<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Attributes,
  ...children: (Node | string)[]
): SVGElementTagNameMap[Tag] {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

export const drawRectangle = (box: Box, paint: Paint, attributes: Attributes = {}): SVGRectElement =>
  createSvgElement('rect', { ...box, fill: getFill(paint), ...attributes });

export const drawText = (text: string, x: number, y: number, attributes: Attributes = {}): SVGTextElement =>
  createSvgElement('text', { x, y, 'font-size': FONT_SIZE, fill: getFill('muted'), ...attributes }, text);

export const translateShapes = (x: number, y: number, shapes: readonly SVGElement[]): SVGElement =>
  shapes.reduce(
    (group, shape) => (group.append(shape), group),
    createSvgElement('g', { transform: `translate(${x} ${y})` }),
  );

/** Returns the horizontal extent in `box` of each interval that is in `range`. */
export function scaleIntervals(bounds: readonly number[], range: Span, box: Box): { x: number; width: number }[] {
  const pixelsPerSecond = box.width / (range.end - range.start);
  const extents = [];
  for (let i = 0; i < bounds.length; i += 2) {
    const [start, end] = [Math.max(bounds[i], range.start), Math.min(bounds[i + 1], range.end)];
    if (start < end)
      extents.push({ x: box.x + (start - range.start) * pixelsPerSecond, width: (end - start) * pixelsPerSecond });
  }
  return extents;
}

/**
 * Draws intervals as one path. Those narrower than a pixel are summed into a bar for each pixel, whose height is the
 * fraction that they cover, because PDF viewers and printers would widen each one.
 *
 * @param minWidth - In pixels. It keeps a short interval visible at full height, and overstates dense ones.
 */
export function drawIntervals(
  bounds: readonly number[] = [],
  range: Span,
  box: Box,
  paint: Paint,
  minWidth = 0,
): SVGElement {
  const [bottom, right] = [box.y + box.height, box.x + box.width];
  const formatBar = (x: number, width: number, fraction: number): string =>
    `M${x.toFixed(2)} ${bottom}h${width.toFixed(2)}v${(-fraction * box.height).toFixed(1)}H${x.toFixed(2)}z`;
  const commands: string[] = [];
  const coverageByPixel = new Map<number, number>();
  for (const extent of scaleIntervals(bounds, range, box)) {
    const [pixel, width] = [Math.floor(extent.x), Math.max(extent.width, minWidth)];
    if (width >= 1) commands.push(formatBar(Math.min(extent.x, right - width), width, 1));
    else coverageByPixel.set(pixel, (coverageByPixel.get(pixel) ?? 0) + width);
  }
  for (const [pixel, coverage] of coverageByPixel) commands.push(formatBar(pixel, 1, Math.min(1, coverage)));
  return createSvgElement('path', { d: commands.join(''), fill: getFill(paint), class: paint });
}

/** Replaces the content of `svg`, at its displayed width. Its view box lets it scale to a printed page. */
export function renderDrawing(svg: SVGSVGElement, { height, draw }: Drawing): void {
  const { width } = svg.getBoundingClientRect();
  if (width === 0) return;
  svg.setAttribute('viewBox', `0 0 ${width} ${height}`);
  svg.replaceChildren(translateShapes(0, 0, draw(width)));
}

/** Creates an `svg` that is drawn when it is shown, and again when its width changes. */
export function createResponsiveSvg(
  drawing: Drawing | (() => Promise<Drawing>),
  attributes: Attributes = {},
): SVGSVGElement {
  const svg = createSvgElement('svg', attributes);
  let renderedWidth = 0;
  // With its height known before the first layout, the page does not move when it is drawn.
  if (typeof drawing !== 'function') svg.style.maxHeight = `${drawing.height}px`;
  new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width === renderedWidth) return;
    renderedWidth = contentRect.width;
    void Promise.resolve(typeof drawing === 'function' ? drawing() : drawing).then((resolved) =>
      renderDrawing(svg, resolved),
    );
  }).observe(svg);
  return svg;
}
