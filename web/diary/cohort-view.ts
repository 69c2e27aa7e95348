import { formatCount } from '../../src/common/text.ts';
import type { DiaryDay, DiaryParticipant } from '../../src/report/diary-data.ts';
import { createElement } from '../shared/tool.ts';
import { formatAddress, getDayKey } from './address.ts';
import { DAY_SECONDS, INDEX, sumField } from './data.ts';
import { createExportButton, stackLabelledDrawings } from './export.ts';
import { formatDate, formatDayAndMonth, formatDuration, formatPercent, NO_VALUE } from './format.ts';
import { ColorScale, createHeatMap } from './heat-map.ts';
import { createLink, createSection, createSummary, createTable, formatWearerShare } from './layout.ts';
import { createLegend } from './legend.ts';
import { createResponsiveSvg, createSvgElement, drawRectangle, drawText, type Drawing } from './svg.ts';

const STRIP_HEIGHT = 22;
const MIN_CELL_WIDTH = 1.5;
const MIN_LABEL_SPACING = 56;

const getDayNumber = ({ date }: DiaryDay): number => Date.parse(date) / (1000 * DAY_SECONDS);

/** Creates the overview of all participants. */
export function createCohortView(participants: readonly DiaryParticipant[]): Node[] {
  const days = participants.flatMap((participant) => participant.days);
  const title = formatCount(participants.length, 'participant');
  const corrections = INDEX.correctionCount > 0 ? `, with ${formatCount(INDEX.correctionCount, 'correction')}` : '';
  return [
    createElement(
      'header',
      {},
      createElement('p', {}, `Conversation diary${corrections}`),
      createElement('h1', {}, title),
    ),
    ...createSummary(days),
    createParticipantTable(participants, days),
    createHeatMap(days, title),
  ];
}

/** All strips have the same date axis. */
function createParticipantTable(participants: readonly DiaryParticipant[], allDays: readonly DiaryDay[]): HTMLElement {
  const dayNumbers = allDays.map(getDayNumber).sort((a, b) => a - b);
  const firstDay = dayNumbers.at(0) ?? 0;
  const dayCount = (dayNumbers.at(-1) ?? -1) + 1 - firstDay;
  const scale = new ColorScale(allDays);

  const drawAxis = (width: number): SVGElement[] => {
    const step = Math.ceil((MIN_LABEL_SPACING * dayCount) / width);
    return Array.from({ length: Math.ceil(dayCount / step) }, (_, i) => i * step)
      .map((index) => ({
        x: (index * width) / dayCount,
        text: formatDayAndMonth(1000 * DAY_SECONDS * (firstDay + index)),
      }))
      .filter(({ x }) => x < width - MIN_LABEL_SPACING + 8)
      .flatMap(({ x, text }) => [drawRectangle({ x, y: 4, width: 1, height: 14 }, 'muted'), drawText(text, x + 4, 14)]);
  };
  const createStrip = ({ name, days }: DiaryParticipant, hasLinks: boolean): Drawing => ({
    height: STRIP_HEIGHT,
    draw: (width) =>
      [...Map.groupBy(days, getDayNumber)].map(([dayNumber, group]) => {
        const columnWidth = width / dayCount;
        const cellWidth = Math.max(MIN_CELL_WIDTH, columnWidth - 1);
        const box = { x: (dayNumber - firstDay) * columnWidth, y: 0, width: cellWidth, height: STRIP_HEIGHT };
        const totals = {
          analyzedSeconds: sumField(group, 'analyzedSeconds'),
          conversationSeconds: sumField(group, 'conversationSeconds'),
        };
        const cell = scale.drawCell(totals, box, formatDate(group[0].date));
        const href = formatAddress({ participant: name, day: getDayKey(days, group[0]) });
        return hasLinks ? createSvgElement('a', { href, tabindex: -1 }, cell) : cell;
      }),
  });
  const axis = { height: 18, draw: drawAxis };

  const table = createTable<DiaryParticipant>(
    { id: 'participants', className: 'strips' },
    [
      { heading: 'Name', getCell: ({ name }) => createLink(formatAddress({ participant: name }), name) },
      {
        heading: createResponsiveSvg(axis, { role: 'img', 'aria-label': 'Days' }),
        getCell: (participant) => createResponsiveSvg(createStrip(participant, true), { preserveAspectRatio: 'none' }),
      },
      {
        heading: 'Analyzed',
        getCell: ({ days }) => (days.length > 0 ? formatDuration(sumField(days, 'analyzedSeconds')) : 'no data'),
      },
      {
        heading: 'In conversation',
        getCell: ({ days }) => formatPercent(sumField(days, 'conversationSeconds') / sumField(days, 'analyzedSeconds')),
      },
      {
        heading: 'Conversations',
        isOptional: true,
        getCell: ({ days }) =>
          days.some((day) => day.conversationCount !== undefined)
            ? String(sumField(days, 'conversationCount'))
            : NO_VALUE,
      },
      {
        heading: "Wearer's share",
        isOptional: true,
        getCell: ({ days }) => formatWearerShare(sumField(days, 'wearerSeconds'), sumField(days, 'partnerSeconds')),
      },
    ],
    participants,
  );
  const exportButton = createExportButton(() => ({
    title: 'Time in conversation, by participant and day',
    legend: scale.legend,
    body: stackLabelledDrawings([
      ['', axis],
      ...participants.map((participant): [string, Drawing] => [participant.name, createStrip(participant, false)]),
    ]),
  }));
  return createSection('Participants', [exportButton], createLegend(scale.legend), table);
}
