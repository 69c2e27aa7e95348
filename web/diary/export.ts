import { createElement } from '../shared/tool.ts';
import { drawLegend, type LegendEntry } from './legend.ts';
import { CHARACTER_WIDTH, createSvgElement, drawRectangle, drawText, translateShapes, type Drawing } from './svg.ts';

const FIGURE_WIDTH = 1_000;
const MARGIN = 16;
const MAX_LABEL_CHARACTERS = 30;

/** A figure as it is exported. */
export interface Figure {
  title: string;
  legend: readonly LegendEntry[];
  body: Drawing;
}

/** Puts drawings below each other. */
export function stackDrawings(drawings: readonly Drawing[], spacing = 0): Drawing {
  let height = 0;
  const tops = drawings.map((drawing) => (height += drawing.height + spacing) - drawing.height - spacing);
  return { height, draw: (width) => drawings.map(({ draw }, i) => translateShapes(0, tops[i], draw(width))) };
}

/** Stacks strips, each with a label at its left. */
export function stackLabelledDrawings(rows: readonly [label: string, drawing: Drawing][]): Drawing {
  const labelWidth =
    12 + CHARACTER_WIDTH * Math.min(MAX_LABEL_CHARACTERS, Math.max(...rows.map(([label]) => label.length)));
  const labelled = rows.map(([label, { height, draw }]) => ({
    height,
    draw: (width: number) => [
      drawText(label.slice(0, MAX_LABEL_CHARACTERS), 0, height / 2 + 4, { fill: 'var(--text)' }),
      translateShapes(labelWidth, 0, draw(width - labelWidth)),
    ],
  }));
  return stackDrawings(labelled, 4);
}

/** Creates a button that downloads a figure as a self-contained SVG file, in the light color scheme. */
export function createExportButton(getFigure: () => Figure | Promise<Figure>): HTMLButtonElement {
  async function downloadFigure(): Promise<void> {
    const figure = await getFigure();
    const href = URL.createObjectURL(new Blob([serializeFigure(figure)], { type: 'image/svg+xml' }));
    createElement('a', { href, download: `${figure.title.replace(/[^\p{L}\p{N}]+/gu, '-')}.svg` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
  return createElement('button', { className: 'export', onclick: downloadFigure }, 'Export SVG');
}

function serializeFigure({ title, legend, body }: Figure): string {
  const heading = { height: 28, draw: () => [drawText(title, 0, 14, { 'font-size': 16, fill: 'var(--text)' })] };
  const content = stackDrawings([heading, drawLegend(legend), body]);
  const size = { width: FIGURE_WIDTH + 2 * MARGIN, height: content.height + 2 * MARGIN };
  const svg = createSvgElement(
    'svg',
    { ...size, viewBox: `0 0 ${size.width} ${size.height}`, 'font-family': 'sans-serif' },
    document.querySelector('defs')!.cloneNode(true),
    drawRectangle({ x: 0, y: 0, ...size }, 'card'),
    translateShapes(MARGIN, MARGIN, content.draw(FIGURE_WIDTH)),
  );
  const style = getComputedStyle(document.documentElement);
  for (const attribute of [...svg.querySelectorAll('*')].flatMap((element) => [...element.attributes])) {
    attribute.value = attribute.value.replace(
      /^var\((.*)\)$/,
      (_, name: string) => /#\w+/.exec(style.getPropertyValue(name))![0],
    );
  }
  // XML cannot hold control characters, which a participant's name may have.
  return new XMLSerializer().serializeToString(svg).replace(/\p{Cc}/gu, ' ');
}
