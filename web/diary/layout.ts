import { formatCount } from '../../src/common/text.ts';
import type { DiaryDay } from '../../src/report/diary-data.ts';
import { createElement } from '../shared/tool.ts';
import { computeWeightedMean, sumField } from './data.ts';
import { formatDuration, formatPercent, NO_VALUE } from './format.ts';

type Content = Node | string;

export interface TableColumn<Row> {
  heading: Content;
  getCell: (row: Row) => Content;
  /** Left out on a narrow screen. */
  isOptional?: boolean;
}

export const createLink = (href: string, text: string): HTMLAnchorElement => createElement('a', { href }, text);

export function createSection(title: string, controls: readonly Content[], ...body: Content[]): HTMLElement {
  const heading = [createElement('h2', {}, title), createElement('div', { className: 'controls' }, ...controls)];
  return createElement('section', {}, createElement('div', { className: 'title' }, ...heading), ...body);
}

/** Creates a table whose first column holds row headers. The up and down keys move between their links. */
export function createTable<Row>(
  properties: { id: string; className?: string },
  columns: readonly TableColumn<Row>[],
  rows: readonly Row[],
): HTMLTableElement {
  const getClass = ({ isOptional }: TableColumn<Row>): string => (isOptional ? 'wide' : '');
  const headings = columns.map((column) =>
    createElement('th', { scope: 'col', className: getClass(column) }, column.heading),
  );
  const createRow = (row: Row): HTMLElement =>
    createElement(
      'tr',
      {},
      ...columns.map((column, i) =>
        createElement(i === 0 ? 'th' : 'td', { className: getClass(column) }, column.getCell(row)),
      ),
    );
  return createElement(
    'table',
    { ...properties, onkeydown: moveFocus },
    createElement('thead', {}, createElement('tr', {}, ...headings)),
    createElement('tbody', {}, ...rows.map(createRow)),
  );
}

function moveFocus(event: KeyboardEvent): void {
  const row = (event.target as Element).closest('tr');
  const next = { ArrowUp: row?.previousElementSibling, ArrowDown: row?.nextElementSibling }[event.key];
  if (!next || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  next.querySelector('a')?.focus();
}

export const formatWearerShare = (wearerSeconds: number, partnerSeconds: number): string =>
  formatPercent(wearerSeconds / (wearerSeconds + partnerSeconds));

/** Creates the headline figures of some days. */
export function createSummary(days: readonly DiaryDay[]): HTMLElement[] {
  const dayCount = days.filter(({ analyzedSeconds }) => analyzedSeconds > 0).length;
  const sampleCount = sumField(days, 'sampleCount');
  const continuousDays = days.filter(({ conversationCount }) => conversationCount !== undefined);
  const meanCount = computeWeightedMean(continuousDays, 'conversationCount');
  const hasMeans = continuousDays.length > 0 || sampleCount === 0;
  const figures = [
    [formatDuration(sumField(days, 'analyzedSeconds')), `analyzed on ${formatCount(dayCount, 'day')}`],
    hasMeans && [Number.isFinite(meanCount) ? meanCount.toFixed(1) : NO_VALUE, 'conversations a day'],
    hasMeans && [formatDuration(computeWeightedMean(continuousDays, 'conversationSeconds')), 'of conversation a day'],
    sampleCount > 0 && [
      formatPercent(sumField(days, 'conversationSampleCount') / sampleCount),
      `of ${formatCount(sampleCount, 'sample')} hold conversation`,
    ],
    [
      formatWearerShare(sumField(days, 'wearerSeconds'), sumField(days, 'partnerSeconds')),
      "of the speech is the wearer's",
    ],
  ];
  const items = figures
    .filter((figure) => figure !== false)
    .map(([value, name]) => createElement('div', {}, createElement('dt', {}, name), createElement('dd', {}, value)));
  const note = hasMeans
    ? 'Daily averages weigh each day by the time that it covers.'
    : 'Samples give no counts or durations.';
  return [createElement('dl', {}, ...items), createElement('small', {}, note)];
}
