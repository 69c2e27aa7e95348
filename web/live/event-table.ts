import type { TalkspanEvent } from '../../src/common/events.ts';
import { formatCount } from '../../src/common/text.ts';
import { createElement, getElement } from '../shared/tool.ts';
import type { ExpiredMessage } from './connection.ts';
import { formatLength, formatName, formatStart } from './format.ts';

const MAX_ROWS = 200;

/** Returns the detail of an event and the class that colors it, or `undefined` if it has no row. */
function describeEvent(event: TalkspanEvent | ExpiredMessage): [detail: string, className?: string] | undefined {
  switch (event.type) {
    case 'turn':
      return [`${event.speaker}, ${formatLength(event)}`, event.speaker];
    case 'window':
      return [`${formatName(event.label)}, ${Math.round(100 * event.scores[event.label])}%`, event.label];
    case 'conversation_start':
      return [`number ${event.id}`, 'conversation'];
    case 'conversation':
      return [
        `${formatLength(event)}, ${formatCount(event.turns, 'turn')}, ${event.engagement} engagement`,
        'conversation',
      ];
    case 'gap':
      return [`${event.reason}, ${formatLength(event)}`];
    case 'end':
      return [`${event.interrupted ? 'stopped' : 'finished'} after ${formatLength({ start: 0, end: event.duration })}`];
    case 'expired':
      return [event.missed === null ? 'the server restarted' : `${formatCount(event.missed, 'event')} missed`];
    default:
      return undefined;
  }
}

/** Adds an event at the top of the table. */
export function addEventRow(event: TalkspanEvent | ExpiredMessage): void {
  const [detail, className = ''] = describeEvent(event) ?? [];
  if (detail === undefined) return;
  const texts = ['start' in event ? formatStart(event) : '', formatName(event.type), detail];
  const body = getElement<HTMLTableSectionElement>('#events');
  body.prepend(createElement('tr', { className }, ...texts.map((text) => createElement('td', {}, text))));
  body.rows[MAX_ROWS]?.remove();
}
