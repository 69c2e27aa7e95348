import type { Span } from '../../src/common/events.ts';
import type { DiaryConversation, DiaryDay } from '../../src/report/diary-data.ts';
import { createElement } from '../shared/tool.ts';
import { formatAddress, navigateTo, replaceAddress, type Address } from './address.ts';
import type { Timeline } from './data.ts';
import { createExportButton } from './export.ts';
import { formatClockTime, formatDate, formatDuration } from './format.ts';
import { attachGestures } from './gestures.ts';
import { createLink, createSection, createTable, formatWearerShare } from './layout.ts';
import { createLegend } from './legend.ts';
import { createResponsiveSvg, renderDrawing, type Drawing } from './svg.ts';
import { drawLanes, listCoverageLegend } from './tracks.ts';

const MIN_RANGE_SECONDS = 10;
const CLICK_TOLERANCE_PIXELS = 4;
const HELP =
  'Click a conversation to zoom to it. Drag to move; pinch or Ctrl + wheel to zoom. ' +
  'Keys: ← → move, + − zoom, N and P next and previous, 0 fit.';

/** Adds a margin on both sides. */
export function padSpan({ start, end }: Span): Span {
  const margin = 2 + 0.05 * (end - start);
  return { start: start - margin, end: end + margin };
}

/** Returns the conversation that is nearest to a time, if one is within a few pixels of it. */
export function findConversationAt(
  conversations: readonly DiaryConversation[],
  seconds: number,
  secondsPerPixel: number,
): DiaryConversation | undefined {
  const getDistance = ({ start, end }: Span): number => Math.max(0, start - seconds, seconds - end);
  const nearest = conversations.toSorted((a, b) => getDistance(a) - getDistance(b)).at(0);
  return nearest && getDistance(nearest) <= CLICK_TOLERANCE_PIXELS * secondsPerPixel ? nearest : undefined;
}

/** One day at any scale, from all of it down to single turns, and the list of its conversations. */
export class DayView {
  readonly element: HTMLElement;
  readonly svg: SVGSVGElement;
  private readonly day: DiaryDay;
  private readonly timeline: Timeline;
  private readonly address: Address;
  private readonly drawing: Drawing;
  private readonly rangeLabel = createElement('small', { id: 'range' });
  /** The range cannot leave the day, except to show a conversation over midnight. */
  private readonly limits: Span;
  private range: Span;

  /** @param address - Of this day, with no zoom. */
  constructor(day: DiaryDay, timeline: Timeline, address: Address) {
    const { conversations, tracks } = timeline;
    const padded = conversations.map(padSpan);
    [this.day, this.timeline, this.address] = [day, timeline, address];
    this.limits = { start: Math.min(0, padded.at(0)?.start ?? 0), end: Math.max(day.seconds, padded.at(-1)?.end ?? 0) };
    this.range = this.limits;
    this.drawing = drawLanes(day, tracks, () => this.range);
    const label = `Timeline of ${formatDate(day.date)}`;
    this.svg = createResponsiveSvg(this.drawing, { id: 'zoom', tabindex: 0, role: 'img', 'aria-label': label });
    attachGestures(this.svg, {
      scale: (factor, anchor) => this.scale(factor, anchor),
      pan: (distance) => this.pan(distance),
      click: (position) => this.selectConversationAt(position),
      fit: () => navigateTo(address),
      step: (direction) => this.stepToConversation(direction),
    });

    const legend = listCoverageLegend(day.gatedSeconds > 0, day.excludedSeconds > 0);
    const createButton = (text: string, ariaLabel: string, onclick: () => void): HTMLElement =>
      createElement('button', { ariaLabel, onclick }, text);
    const controls = [
      this.rangeLabel,
      createButton('−', 'Zoom out', () => this.scale(3, 0.5)),
      createButton('+', 'Zoom in', () => this.scale(1 / 3, 0.5)),
      createButton('Fit', 'Fit the day', () => navigateTo(address)),
      createExportButton(() => {
        return {
          title: `${address.participant}: ${day.date}, ${this.rangeLabel.textContent}`,
          legend,
          body: this.drawing,
        };
      }),
    ];
    const help = createElement('small', { className: 'screen-only' }, HELP);
    this.element = createSection(
      formatDate(day.date),
      controls,
      createLegend(legend),
      this.svg,
      help,
      this.createList(),
    );
  }

  /** Shows a range, as far as the limits allow. The default is all that was recorded on the day. */
  show(range = this.getRecordedRange()): void {
    const seconds = Math.max(MIN_RANGE_SECONDS, Math.min(this.limits.end - this.limits.start, range.end - range.start));
    const start = Math.max(this.limits.start, Math.min(this.limits.end - seconds, range.start));
    this.range = { start, end: start + seconds };
    this.rangeLabel.textContent = `${formatClockTime(this.day, start)} to ${formatClockTime(this.day, start + seconds)}`;
    renderDrawing(this.svg, this.drawing);
  }

  private getRecordedRange(): Span {
    const { tracks, conversations } = this.timeline;
    const spans: Span[] = [...conversations];
    for (const bounds of (['analyzed', 'gap gated', 'excluded'] as const).map((name) => tracks.get(name) ?? [])) {
      for (let i = 0; i < bounds.length; i += 2)
        spans.push({ start: Math.max(0, bounds[i]), end: Math.min(this.day.seconds, bounds[i + 1]) });
    }
    const nonEmpty = spans.filter(({ start, end }) => start < end);
    if (nonEmpty.length === 0) return this.limits;
    const [start, end] = [
      nonEmpty.reduce((min, span) => Math.min(min, span.start), Infinity),
      nonEmpty.reduce((max, span) => Math.max(max, span.end), -Infinity),
    ];
    const margin = 0.01 * (end - start);
    return { start: start - margin, end: end + margin };
  }

  private scale(factor: number, anchor: number): void {
    const { start, end } = this.range;
    const anchorSeconds = start + anchor * (end - start);
    const seconds = Math.max(MIN_RANGE_SECONDS, (end - start) * factor);
    this.adjustRange({ start: anchorSeconds - anchor * seconds, end: anchorSeconds + (1 - anchor) * seconds });
  }

  private pan(distance: number): void {
    const { start, end } = this.range;
    this.adjustRange({ start: start + distance * (end - start), end: end + distance * (end - start) });
  }

  private adjustRange(range: Span): void {
    this.show(range);
    replaceAddress({ ...this.address, zoom: this.range });
  }

  private selectConversationAt(position: number): void {
    const { start, end } = this.range;
    const secondsPerPixel = (end - start) / this.svg.getBoundingClientRect().width;
    const conversation = findConversationAt(
      this.timeline.conversations,
      start + position * (end - start),
      secondsPerPixel,
    );
    // A click inside a conversation that fills the view must not zoom out.
    if (conversation && conversation.end - conversation.start < end - start)
      navigateTo({ ...this.address, zoom: padSpan(conversation) });
  }

  /** From a view of several conversations, goes to the first or last of them. */
  private stepToConversation(direction: 1 | -1): void {
    const { start, end } = this.range;
    const zooms = this.timeline.conversations.map(padSpan);
    const currentIndex = zooms.findIndex(
      (zoom) => Math.abs(zoom.start - start) < 0.5 && end - zoom.end < MIN_RANGE_SECONDS,
    );
    const zoom =
      currentIndex >= 0
        ? zooms[currentIndex + direction]
        : direction === 1
          ? zooms.find((other) => other.end > start)
          : zooms.findLast((other) => other.start < end);
    if (zoom) navigateTo({ ...this.address, zoom });
  }

  private createList(): HTMLElement {
    const { day, timeline, address } = this;
    if (timeline.conversations.length === 0)
      return createElement(
        'p',
        {},
        day.analyzedSeconds > 0 ? 'No conversation on this day.' : 'Nothing was analyzed on this day.',
      );
    const formatTime = (seconds: number): string =>
      formatClockTime(day, seconds) + (seconds < 0 ? ' (day before)' : seconds > day.seconds ? ' (next day)' : '');
    const createStartLink = (conversation: DiaryConversation): HTMLElement =>
      createLink(formatAddress({ ...address, zoom: padSpan(conversation) }), formatTime(conversation.start));
    const hasCorrections = timeline.conversations.some(({ correction }) => correction);
    return createTable<DiaryConversation>(
      { id: 'conversations' },
      [
        { heading: 'Start', getCell: createStartLink },
        { heading: 'End', getCell: ({ end }) => formatTime(end) },
        {
          heading: 'Length',
          getCell: ({ durationSeconds }) =>
            durationSeconds === undefined ? 'sample' : formatDuration(durationSeconds),
        },
        { heading: 'Turns', getCell: ({ turns }) => String(turns) },
        {
          heading: "Wearer's share",
          isOptional: true,
          getCell: (row) => formatWearerShare(row.wearerSeconds, row.partnerSeconds),
        },
        { heading: 'Setting', isOptional: true, getCell: ({ setting }) => String(setting).replaceAll('_', ' ') },
        { heading: 'Substantive', isOptional: true, getCell: ({ substantive }) => (substantive ? 'yes' : 'no') },
        { heading: 'Engagement', isOptional: true, getCell: ({ engagement }) => String(engagement) },
        ...(hasCorrections
          ? [{ heading: 'Correction', isOptional: true, getCell: (row: DiaryConversation) => row.correction ?? '' }]
          : []),
      ],
      timeline.conversations,
    );
  }
}
