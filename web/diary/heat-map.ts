import type { DiaryDay } from '../../src/report/diary-data.ts';
import { createExportButton } from './export.ts';
import { formatDuration, formatPercent, getWeekdayIndex, WEEKDAYS } from './format.ts';
import { createSection } from './layout.ts';
import { createLegend, type LegendEntry } from './legend.ts';
import { createResponsiveSvg, createSvgElement, drawRectangle, drawText, type Box } from './svg.ts';

const TITLE = 'Time in conversation, by hour of the week';
const [LABEL_WIDTH, ROW_HEIGHT] = [34, 20];
/** A cell with less analyzed time is too noisy to set the top of the color scale. */
const MIN_SCALE_SECONDS = 600;

type Totals = Pick<DiaryDay, 'analyzedSeconds' | 'conversationSeconds'>;

/** Shades cells by the fraction of their analyzed time that is conversation. */
export class ColorScale {
  private readonly maxFraction: number;

  constructor(cells: readonly Totals[]) {
    const reliable = cells.filter(({ analyzedSeconds }) => analyzedSeconds >= MIN_SCALE_SECONDS);
    this.maxFraction = (reliable.length > 0 ? reliable : cells).reduce(
      (max, cell) => Math.max(max, cell.conversationSeconds / cell.analyzedSeconds || 0),
      0.05,
    );
  }

  get legend(): LegendEntry[] {
    const labels = [
      formatPercent(0),
      formatPercent(this.maxFraction / 2),
      `${formatPercent(this.maxFraction)} in conversation`,
    ];
    const steps = labels.map((label, i): LegendEntry => ({ label, paint: 'conversation', opacity: i / 2 }));
    return [...steps, { label: 'not analyzed', paint: 'hatch' }];
  }

  drawCell({ analyzedSeconds, conversationSeconds }: Totals, box: Box, name: string): SVGElement {
    const createTitle = (text: string): SVGElement => createSvgElement('title', {}, `${name}: ${text}`);
    if (analyzedSeconds === 0)
      return createSvgElement('g', { class: 'cell none' }, createTitle('not analyzed'), drawRectangle(box, 'hatch'));
    const opacity = Math.min(1, conversationSeconds / analyzedSeconds / this.maxFraction).toFixed(3);
    return createSvgElement(
      'g',
      { class: 'cell' },
      createTitle(
        `${formatDuration(conversationSeconds)} of conversation in ${formatDuration(analyzedSeconds)} analyzed`,
      ),
      drawRectangle(box, 'analyzed'),
      drawRectangle(box, 'conversation', { opacity }),
    );
  }
}

/** @param subject - Whose days they are, for the exported figure. */
export function createHeatMap(days: readonly DiaryDay[], subject: string): HTMLElement {
  const week = WEEKDAYS.map(() => Array.from({ length: 24 }, () => ({ analyzedSeconds: 0, conversationSeconds: 0 })));
  for (const { date, hours } of days) {
    for (const [hour, analyzedSeconds, conversationSeconds] of hours) {
      const cell = week[getWeekdayIndex(date)][hour];
      cell.analyzedSeconds += analyzedSeconds;
      cell.conversationSeconds += conversationSeconds;
    }
  }
  const scale = new ColorScale(week.flat());
  function draw(width: number): SVGElement[] {
    const columnWidth = (width - LABEL_WIDTH) / 24;
    const getBox = (row: number, hour: number): Box => {
      return {
        x: LABEL_WIDTH + hour * columnWidth,
        y: row * ROW_HEIGHT,
        width: columnWidth - 2,
        height: ROW_HEIGHT - 2,
      };
    };
    const rows = week.flatMap((cells, row) => [
      drawText(WEEKDAYS[row], 0, row * ROW_HEIGHT + 13),
      ...cells.map((cell, hour) => scale.drawCell(cell, getBox(row, hour), `${WEEKDAYS[row]} ${hour}:00`)),
    ]);
    const axis = [0, 3, 6, 9, 12, 15, 18, 21].map((hour) =>
      drawText(String(hour), getBox(0, hour).x, 7 * ROW_HEIGHT + 13),
    );
    return [...rows, ...axis];
  }
  const body = { height: 8 * ROW_HEIGHT, draw };
  const exportButton = createExportButton(() => ({
    title: `${subject}: ${TITLE.toLowerCase()}`,
    legend: scale.legend,
    body,
  }));
  const svg = createResponsiveSvg(body, { class: 'heat', role: 'img', 'aria-label': TITLE });
  return createSection(TITLE, [exportButton], createLegend(scale.legend), svg);
}
