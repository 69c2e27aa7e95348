import { formatCount } from '../common/text.ts';
import { escapeXml } from '../common/xml.ts';
import { round } from '../dsp/arrays.ts';
import type { DailyAgreement, DailyMinutes } from './daily.ts';

// Sizes in pixels.
const PANEL = 320;
const MARGIN = { left: 64, right: 16, top: 72, bottom: 56 };
const PANEL_STRIDE = MARGIN.left + PANEL + MARGIN.right;
const [WIDTH, HEIGHT] = [2 * PANEL_STRIDE + 80, MARGIN.top + PANEL + MARGIN.bottom];
const TICK_COUNT = 5;
const COLORS = { point: '#1f6fb2', line: '#444', grid: '#e4e4e4' };

interface Axis {
  title: string;
  ticks: number[];
  /** Maps a value to the range 0 to 1. */
  scale(value: number): number;
}

/** A horizontal line at `y`, or the line y = x. */
interface Guide {
  y: number | 'identity';
  label?: string;
  isDashed?: boolean;
}

/** Draws detected against true minutes per day, and beside it their Bland–Altman plot, as an SVG document. */
export function drawAgreementPlot({ days, bias, limits }: DailyAgreement): string {
  const minutes = days.flatMap(({ trueMinutes, detectedMinutes }) => [trueMinutes, detectedMinutes]);
  const guides = [
    { y: bias.value, label: 'mean' },
    { y: limits.high, label: 'upper', isDashed: true },
    { y: limits.low, label: 'lower', isDashed: true },
  ].filter(({ y }) => Number.isFinite(y));
  const differences = days.map(({ trueMinutes, detectedMinutes }) => detectedMinutes - trueMinutes);
  const maxDifference = Math.max(0, ...[...differences, ...guides.map(({ y }) => y)].map(Math.abs));
  const createMinuteAxis = (title: string): Axis => createAxis(title, 0, Math.max(0, ...minutes) || 1);

  const scatter = drawPanel(
    'Detected against labelled, with the line of equality',
    [createMinuteAxis('Labelled minutes'), createMinuteAxis('Detected minutes')],
    days.map((day) => [day.trueMinutes, day.detectedMinutes, day]),
    [{ y: 'identity' }],
  );
  const blandAltman = drawPanel(
    guides.length > 1 ? 'Difference, with 95% limits of agreement' : 'Difference',
    [
      createMinuteAxis('Mean of detected and labelled minutes'),
      createAxis('Detected minus labelled minutes', -maxDifference || -1, maxDifference || 1),
    ],
    days.map((day, index) => [(day.trueMinutes + day.detectedMinutes) / 2, differences[index], day]),
    guides,
  );
  const title = `Conversation minutes per day (${formatCount(days.length, 'day')})`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${HEIGHT}" viewBox="0 0 ${WIDTH} ${HEIGHT}"` +
      ` font-family="sans-serif" font-size="12" role="img" aria-label="${title}">`,
    `<rect width="${WIDTH}" height="${HEIGHT}" fill="#fff"/>`,
    `<text x="${MARGIN.left}" y="28" font-size="16" font-weight="bold">${title}</text>`,
    ...[scatter, blandAltman].map(
      (panel, index) =>
        `<g transform="translate(${MARGIN.left + index * PANEL_STRIDE} ${MARGIN.top})">\n${panel}\n</g>`,
    ),
    '</svg>\n',
  ].join('\n');
}

/** Creates an axis that includes `min` and `max`, with ticks at 1, 2 or 5 times a power of ten. */
function createAxis(title: string, min: number, max: number): Axis {
  const minStep = (max - min) / TICK_COUNT;
  const power = 10 ** Math.floor(Math.log10(minStep));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= minStep)!;
  const [first, last] = [Math.floor(min / step), Math.ceil(max / step)];
  return {
    title,
    ticks: Array.from({ length: last - first + 1 }, (_, index) => round((first + index) * step, 9)),
    scale: (value) => (value / step - first) / (last - first),
  };
}

function drawPanel(
  title: string,
  [xAxis, yAxis]: [Axis, Axis],
  points: [x: number, y: number, day: DailyMinutes][],
  guides: readonly Guide[],
): string {
  const toX = (value: number): number => round(PANEL * xAxis.scale(value), 1);
  const toY = (value: number): number => round(PANEL * (1 - yAxis.scale(value)), 1);
  const drawGuide = ({ y, label, isDashed }: Guide): string => {
    const style = `stroke="${COLORS.line}"${isDashed ? ' stroke-dasharray="5 4"' : ''}`;
    if (y === 'identity') return `<path d="M0 ${PANEL}L${PANEL} 0" ${style}/>`;
    const text = `<text x="${PANEL + 6}" y="${toY(y) + 4}" font-size="11">${label} ${Number(y.toPrecision(2))}</text>`;
    return `<path d="M0 ${toY(y)}H${PANEL}" ${style}/>${text}`;
  };
  return [
    `<text y="-14" font-size="13">${title}</text>`,
    ...xAxis.ticks.map(
      (tick) =>
        `<path d="M${toX(tick)} 0V${PANEL}" stroke="${COLORS.grid}"/>` +
        `<text x="${toX(tick)}" y="${PANEL + 18}" text-anchor="middle">${tick}</text>`,
    ),
    ...yAxis.ticks.map(
      (tick) =>
        `<path d="M0 ${toY(tick)}H${PANEL}" stroke="${COLORS.grid}"/>` +
        `<text x="-8" y="${toY(tick) + 4}" text-anchor="end">${tick}</text>`,
    ),
    `<text x="${PANEL / 2}" y="${PANEL + 40}" text-anchor="middle">${xAxis.title}</text>`,
    `<text transform="translate(-46 ${PANEL / 2}) rotate(-90)" text-anchor="middle">${yAxis.title}</text>`,
    ...guides.map(drawGuide),
    ...points.map(
      ([x, y, { participant, day }]) =>
        `<circle cx="${toX(x)}" cy="${toY(y)}" r="4" fill="${COLORS.point}" fill-opacity="0.7">` +
        `<title>${escapeXml(`${participant}, ${day}`)}</title></circle>`,
    ),
  ].join('\n');
}
