import type { BenchResult } from '../../../benchmark/benchmark.ts';
import type { Change, SavedResult } from '../../../benchmark/compare.ts';
import { BINS_PER_DECADE, type Histogram } from '../../../benchmark/distribution.ts';
import { escapeXml } from '../../../common/xml.ts';
import { createChangeTable, describeBench, type Table } from './table.ts';

const CHART = { width: 300, height: 90, margin: 20 };
const RANGE_WIDTH = 160;

const STYLE = `
:root { color-scheme: light dark; --before: light-dark(#767d88, #a3aab5); --after: light-dark(#1769c2, #62a8f5); }
body { font: 14px/1.5 system-ui, sans-serif; max-width: 1060px; margin: 2rem auto; padding: 0 1rem; }
h2 { margin-top: 2rem; }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(300px, 1fr)); gap: 1rem; }
figure { margin: 0; }
figcaption { font-weight: 600; }
text { fill: currentColor; font-size: 11px; text-anchor: middle; }
line { stroke: #8885; }
.before { color: var(--before); }
.after { color: var(--after); }
rect { fill: currentColor; fill-opacity: 0.65; }
.table { overflow-x: auto; margin: 1rem 0; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { padding: 0.2rem 0.6rem; text-align: right; border-bottom: 1px solid #8884; }
tr > :first-child { text-align: left; }
td svg { vertical-align: middle; }
tr:has(.regression) { background: #e5484d26; font-weight: 600; }`;

interface Series {
  className: 'before' | 'after';
  stages: { stage: string; workHistogram: Histogram }[];
}

/** Returns a self-contained page with a result's tables and the distribution of each stage's work. */
export function renderBenchPage(result: BenchResult): string {
  return renderPage('talkspan bench', [
    renderDistributions('in replay', [{ className: 'after', stages: result.latency.replay }]),
    renderDistributions('paced as live', [{ className: 'after', stages: result.latency.paced }]),
    '<h2>Results</h2>',
    ...describeBench(result)
      .filter((part) => part !== '')
      .map((part) => (typeof part === 'string' ? `<p>${escapeXml(part)}</p>` : renderTable(part))),
  ]);
}

/** Returns a self-contained page with both results' distributions overlaid, and the ranges of each metric. */
export function renderComparisonPage(before: SavedResult, after: SavedResult, changes: Change[]): string {
  return renderPage('talkspan bench: comparison', [
    '<p><b class="before">■ before</b> <b class="after">■ after</b></p>',
    renderDistributions('in replay', [
      { className: 'before', stages: before.latency.replay },
      { className: 'after', stages: after.latency.replay },
    ]),
    '<h2>Metrics</h2>',
    renderTable(createChangeTable(changes), changes.map(renderRanges)),
  ]);
}

function renderPage(title: string, parts: string[]): string {
  return [
    '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
    `<title>${title}</title><style>${STYLE}</style><h1>${title}</h1>`,
    ...parts,
    '</html>',
  ].join('\n');
}

/** `rowCharts` are markup, for an extra cell at the end of each row. */
function renderTable([header, ...rows]: Table, rowCharts?: string[]): string {
  const renderCells = (cells: Table[number], tag: string): string =>
    cells.map((cell) => `<${tag}>${escapeXml(String(cell))}</${tag}>`).join('');
  const body = rows.map((row, i) => `<tr>${renderCells(row, 'td')}${rowCharts ? `<td>${rowCharts[i]}</td>` : ''}</tr>`);
  const head = renderCells(rowCharts ? [...header, 'range, from zero'] : header, 'th');
  return `<div class="table"><table><tr>${head}</tr>${body.join('\n')}</table></div>`;
}

/** Draws a histogram for each stage, all on the same logarithmic axis. */
function renderDistributions(mode: string, series: Series[]): string {
  const stages = series.flatMap(({ className, stages }) => stages.map((stage) => ({ ...stage, className })));
  const exponents = stages.flatMap(({ workHistogram }) => workHistogram.map(({ fromMs }) => Math.log10(fromMs)));
  if (exponents.length === 0) return '';
  const { width, height, margin } = CHART;
  const minExponent = Math.floor(Math.min(...exponents));
  const decadeCount = Math.floor(Math.max(...exponents)) + 1 - minExponent;
  const decadeWidth = (width - 2 * margin) / decadeCount;
  const getX = (ms: number): string => (margin + decadeWidth * (Math.log10(ms) - minExponent)).toFixed(1);

  const axis = Array.from({ length: decadeCount + 1 }, (_, i) => {
    const ms = Number(`1e${minExponent + i}`);
    const x = getX(ms);
    return `<line x1="${x}" x2="${x}" y2="${height}"/><text x="${x}" y="${height + 14}">${ms}</text>`;
  });
  const renderBars = ({ className, workHistogram }: (typeof stages)[number]): string[] => {
    const maxCount = Math.max(...workHistogram.map(({ count }) => count));
    return workHistogram.map(({ fromMs, count }) => {
      const barHeight = Math.max(1, Math.round((height * count) / maxCount));
      const size = `width="${(decadeWidth / BINS_PER_DECADE).toFixed(1)}" height="${barHeight}"`;
      const position = `x="${getX(fromMs)}" y="${height - barHeight}"`;
      return `<rect class="${className}" ${position} ${size}><title>${count} from ${fromMs} ms</title></rect>`;
    });
  };
  const figures = [...Map.groupBy(stages, ({ stage }) => escapeXml(stage))].map(
    ([name, histograms]) =>
      `<figure><figcaption>${name}</figcaption>` +
      `<svg viewBox="0 0 ${width} ${height + margin}" role="img" aria-label="Histogram of work time: ${name}">` +
      `${[...axis, ...histograms.flatMap(renderBars)].join('')}</svg></figure>`,
  );
  return `<h2>Milliseconds of work per message, ${mode}</h2><div class="charts">${figures.join('\n')}</div>`;
}

function renderRanges({ before, after, regression }: Change): string {
  const scale = (RANGE_WIDTH - 2) / (Math.max(before.high, after.high) || 1);
  const bars = Object.entries({ before, after }).map(
    ([className, { low, high }], i) =>
      `<rect class="${className}" x="${(scale * low).toFixed(1)}" y="${8 * i}" ` +
      `width="${(2 + scale * (high - low)).toFixed(1)}" height="7"/>`,
  );
  const attributes = `width="${RANGE_WIDTH}" height="15" aria-hidden="true"${regression ? ' class="regression"' : ''}`;
  return `<svg ${attributes}><line y2="15"/>${bars.join('')}</svg>`;
}
