import type { DiaryDay, DiaryParticipant } from '../../src/report/diary-data.ts';
import { createElement } from '../shared/tool.ts';
import { formatAddress, getDayKey, navigateTo, type Address } from './address.ts';
import { DAY_SECONDS, INDEX, loadExtendedTimeline, loadTimeline } from './data.ts';
import { DayView, findConversationAt, padSpan } from './day-view.ts';
import { createExportButton, stackLabelledDrawings } from './export.ts';
import { formatDate, formatMinutes, NO_VALUE } from './format.ts';
import { createHeatMap } from './heat-map.ts';
import { createLink, createSection, createSummary, createTable, type TableColumn } from './layout.ts';
import { createLegend, type LegendEntry } from './legend.ts';
import { createResponsiveSvg, type Drawing } from './svg.ts';
import { drawStrip, listCoverageLegend, STRIP_AXIS } from './tracks.ts';

const loadStrip = async (day: DiaryDay): Promise<Drawing> => drawStrip(day, (await loadTimeline(day)).tracks);

/** A participant's figures and days, with one day in detail. */
export class ParticipantView {
  readonly participant: DiaryParticipant;
  readonly nodes: Node[];
  private readonly dayContainer = createElement('div', {});
  private readonly dayLinks = new Map<DiaryDay, HTMLElement>();
  private selection?: { day: DiaryDay; view: Promise<DayView> };

  constructor(participant: DiaryParticipant) {
    this.participant = participant;
    const { name, days } = participant;
    const zones = [...new Set(days.map(({ timezone }) => timezone))].join(' and ');
    const parent = INDEX.participants.length > 1 ? createLink('#', 'All participants') : 'Conversation diary';
    const header = createElement(
      'header',
      {},
      createElement('p', { className: typeof parent === 'string' ? '' : 'screen-only' }, parent),
      createElement('h1', {}, name),
      createElement('p', {}, days.length > 0 ? `${days[0].date} to ${days.at(-1)!.date}, ${zones}` : 'No data'),
    );
    this.nodes =
      days.length > 0
        ? [header, ...createSummary(days), this.createDayTable(), this.dayContainer, createHeatMap(days, name)]
        : [header];
  }

  /** Shows the day and zoom of an address. The default is the first day with a conversation. */
  async showDay({ day: dayKey, zoom }: Address): Promise<void> {
    const { days } = this.participant;
    const defaultDay = days.find(({ conversationSeconds }) => conversationSeconds > 0) ?? days.at(0);
    const day =
      dayKey === undefined ? defaultDay : days.find((other) => [getDayKey(days, other), other.date].includes(dayKey));
    for (const [other, link] of this.dayLinks) link.ariaCurrent = other === day ? 'date' : null;
    if (!day) {
      this.selection = undefined;
      return this.dayContainer.replaceChildren(
        createElement('p', { role: 'alert' }, `This diary has no day ${dayKey}.`),
      );
    }
    if (this.selection?.day !== day) {
      const view = loadExtendedTimeline(days, day).then((timeline) => new DayView(day, timeline, this.getAddress(day)));
      this.selection = { day, view };
    }
    const { selection } = this;
    const view = await selection.view;
    if (this.selection !== selection) return;
    if (view.element.parentNode !== this.dayContainer) this.dayContainer.replaceChildren(view.element);
    view.show(zoom);
    if (dayKey !== undefined) view.svg.scrollIntoView({ block: 'nearest' });
  }

  private getAddress(day: DiaryDay): Address {
    return { participant: this.participant.name, day: getDayKey(this.participant.days, day) };
  }

  private createDayTable(): HTMLElement {
    const { name, days } = this.participant;
    const hasGated = days.some(({ gatedSeconds }) => gatedSeconds > 0);
    const hasSamples = days.some(({ sampleCount }) => sampleCount > 0);
    const hasCounts = days.some(({ conversationCount }) => conversationCount !== undefined);
    const columns: (TableColumn<DiaryDay> | false)[] = [
      { heading: 'Day', getCell: (day) => this.createDayLink(day) },
      {
        heading: createResponsiveSvg(STRIP_AXIS, { role: 'img', 'aria-label': 'Timeline' }),
        getCell: (day) => this.createStrip(day),
      },
      {
        heading: 'Conversation minutes',
        getCell: (day) => (day.analyzedSeconds > 0 ? formatMinutes(day.conversationSeconds) : 'no data'),
      },
      { heading: 'Analyzed minutes', getCell: (day) => formatMinutes(day.analyzedSeconds) },
      hasGated && { heading: 'Gated minutes', isOptional: true, getCell: (day) => formatMinutes(day.gatedSeconds) },
      hasCounts && {
        heading: 'Conversations',
        isOptional: true,
        getCell: (day) => String(day.conversationCount ?? NO_VALUE),
      },
      hasSamples && {
        heading: 'Samples with conversation',
        isOptional: true,
        getCell: (day) => (day.sampleCount > 0 ? `${day.conversationSampleCount} of ${day.sampleCount}` : NO_VALUE),
      },
    ];
    const legend: LegendEntry[] = [
      { label: 'conversation', paint: 'conversation' },
      { label: "wearer's other speech", paint: 'wearer' },
      ...listCoverageLegend(
        hasGated,
        days.some(({ excludedSeconds }) => excludedSeconds > 0),
      ),
    ];
    const exportButton = createExportButton(async () => {
      const rows = await Promise.all(
        days.map(async (day): Promise<[string, Drawing]> => [formatDate(day.date), await loadStrip(day)]),
      );
      return { title: `${name}: days`, legend, body: stackLabelledDrawings([['', STRIP_AXIS], ...rows]) };
    });
    const table = createTable(
      { id: 'days', className: 'strips' },
      columns.filter((column) => column !== false),
      days,
    );
    return createSection('Days', [exportButton], createLegend(legend), table);
  }

  private createDayLink(day: DiaryDay): HTMLElement {
    const link = createLink(formatAddress(this.getAddress(day)), formatDate(day.date));
    this.dayLinks.set(day, link);
    return link;
  }

  /** A click opens the day, zoomed to the conversation under the pointer if there is one. */
  private createStrip(day: DiaryDay): SVGElement {
    const svg = createResponsiveSvg(() => loadStrip(day), { preserveAspectRatio: 'none', 'aria-hidden': 'true' });
    svg.onclick = async ({ clientX }) => {
      const { left, width } = svg.getBoundingClientRect();
      const localSeconds = (DAY_SECONDS * (clientX - left)) / width;
      const { shiftSeconds } =
        day.clock.findLast((part) => part.start + part.shiftSeconds <= localSeconds) ?? day.clock[0];
      const conversation = findConversationAt(
        (await loadTimeline(day)).conversations,
        localSeconds - shiftSeconds,
        DAY_SECONDS / width,
      );
      navigateTo({ ...this.getAddress(day), zoom: conversation && padSpan(conversation) });
    };
    return svg;
  }
}
