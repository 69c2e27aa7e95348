import { createElement } from '../shared/tool.ts';
import {
  CHARACTER_WIDTH,
  createSvgElement,
  drawRectangle,
  drawText,
  translateShapes,
  type Drawing,
  type Paint,
} from './svg.ts';

const SWATCH = { x: 0, y: 0, width: 14, height: 14 };

/** What a color means. With `opacity`, the paint lies over the color of analyzed time. */
export interface LegendEntry {
  label: string;
  paint: Paint;
  opacity?: number;
}

const drawSwatch = ({ paint, opacity }: LegendEntry): SVGElement[] =>
  opacity === undefined
    ? [drawRectangle(SWATCH, paint)]
    : [drawRectangle(SWATCH, 'analyzed'), drawRectangle(SWATCH, paint, { opacity })];

/** Creates a legend for the page, where it wraps. */
export function createLegend(entries: readonly LegendEntry[]): HTMLElement {
  const items = entries.map((entry) =>
    createElement('span', {}, createSvgElement('svg', {}, ...drawSwatch(entry)), entry.label),
  );
  return createElement('small', { className: 'legend' }, ...items);
}

/** Draws a legend on one line, for an exported figure. */
export function drawLegend(entries: readonly LegendEntry[]): Drawing {
  const draw = (): SVGElement[] => {
    let x = 0;
    return entries.map((entry) => {
      const shapes = translateShapes(x, 0, [...drawSwatch(entry), drawText(entry.label, SWATCH.width + 5, 11)]);
      x += SWATCH.width + 18 + CHARACTER_WIDTH * entry.label.length;
      return shapes;
    });
  };
  return { height: 26, draw };
}
