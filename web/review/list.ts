import { formatCount } from '../../src/common/text.ts';
import type { ReviewItem } from '../../src/review/protocol.ts';
import { createElement, getElement } from '../shared/tool.ts';
import { formatDuration, STATE_NAMES, type LocalClock } from './format.ts';

export const isUnreviewed = ({ state }: ReviewItem): boolean => state === 'detected' || state === 'missed';
export const isConversation = ({ state }: ReviewItem): boolean => !['missed', 'reject', 'exclude'].includes(state);

const FILTERS = {
  conversations: ({ state }: ReviewItem) => state !== 'missed' && state !== 'exclude',
  misses: ({ state }: ReviewItem) => state === 'missed',
  corrections: (item: ReviewItem) => !isUnreviewed(item),
};

export interface ListOptions {
  filter: keyof typeof FILTERS;
  order: 'doubt' | 'time';
}

/** A possible miss is more doubtful the more exchanges it has. Items with no certainty come last. */
const getDoubt = ({ state, certainty = Infinity, statistics }: ReviewItem): number =>
  state === 'missed' ? statistics!.turns : -certainty;

/** @param items - In order of start, which also breaks ties. */
export function selectItems(items: readonly ReviewItem[], { filter, order }: ListOptions): ReviewItem[] {
  const selected = items.filter(FILTERS[filter]);
  return order === 'time' ? selected : selected.sort((a, b) => getDoubt(b) - getDoubt(a) || 0);
}

/** The list of items. Its rows are rebuilt only when the items change. */
export class ListView {
  private readonly element = getElement('#list');
  private items: readonly ReviewItem[] = [];
  private selectedRow?: HTMLElement;

  constructor(onSelect: (item: ReviewItem) => void) {
    this.element.onclick = ({ target }) => {
      const index = [...this.element.children].findIndex((row) => row.contains(target as Node));
      if (index >= 0) onSelect(this.items[index]);
    };
  }

  render(items: readonly ReviewItem[], selected: ReviewItem | undefined, clock: LocalClock): void {
    const { element } = this;
    if (items !== this.items) element.replaceChildren(...items.map((item) => createRow(item, clock)));
    this.items = items;
    const row = element.children[items.indexOf(selected!)] as HTMLElement | undefined;
    if (row === this.selectedRow) return;
    if (this.selectedRow) this.selectedRow.ariaSelected = 'false';
    this.selectedRow = row;
    element.ariaActiveDescendantElement = row ?? null;
    if (!row) return;
    row.ariaSelected = 'true';
    // `scrollIntoView` would also scroll the page, away from the timeline on a phone.
    const { offsetTop, offsetHeight } = row;
    const minScrollTop = offsetTop + 2 * offsetHeight - element.clientHeight;
    element.scrollTop = Math.min(offsetTop - offsetHeight, Math.max(minScrollTop, element.scrollTop));
  }
}

function createRow(item: ReviewItem, clock: LocalClock): HTMLElement {
  const { startMs, endMs, state, certainty, statistics } = item;
  const marker = createElement('span', {});
  if (!isUnreviewed(item)) {
    Object.assign(marker, { className: 'badge', textContent: STATE_NAMES[state] }).dataset.state = state;
  } else if (certainty !== undefined) {
    Object.assign(marker, { className: 'certainty', textContent: certainty.toFixed(2), title: 'Certainty' });
    marker.style.setProperty('--certainty', String(certainty));
  }
  const details = [formatDuration(endMs - startMs), ...(statistics ? [formatCount(statistics.turns, 'turn')] : [])];
  return createElement(
    'div',
    { role: 'option' },
    createElement('span', {}, `${clock.formatDate(startMs)}, ${clock.formatTime(startMs)}`),
    createElement('small', {}, details.join(' · ')),
    marker,
  );
}
