import type { ConversationEvent } from '../../src/common/events.ts';
import { sum } from '../../src/dsp/arrays.ts';
import { formatDuration, formatPosition, getElement, setText } from './dom.ts';
import type { Session } from './session.ts';

/** Shows the totals, and appends a row for each conversation that the list does not have yet. */
export function renderSummary(session: Session, onSelect: (conversation: ConversationEvent) => void): void {
  const { conversations } = session;
  const sumOver = (getValue: (event: ConversationEvent) => number): number => sum(conversations.map(getValue));
  const wearerSeconds = sumOver((event) => event.wearerSeconds);
  const speechSeconds = wearerSeconds + sumOver((event) => event.partnerSeconds);
  const openCount = session.openConversationStart === undefined ? 0 : 1;
  setText(getElement('conversation-count'), String(conversations.length + openCount));
  setText(getElement('conversation-time'), formatDuration(sumOver(({ start, end }) => end - start)));
  setText(getElement('turn-count'), String(sumOver(({ turns }) => turns)));
  setText(getElement('wearer-share'), speechSeconds ? `${Math.round((100 * wearerSeconds) / speechSeconds)}%` : '–');

  const list = getElement('conversations');
  list.append(...conversations.slice(list.childElementCount).map((event) => createRow(event, onSelect)));
  getElement('no-conversations').hidden = conversations.length > 0;
  setText(getElement('no-conversations'), explainEmptyList(session));
}

function explainEmptyList({ status, isListening, openConversationStart }: Session): string {
  if (status !== 'running') return 'No conversation was detected. In one, the wearer and someone present take turns.';
  if (!isListening) return 'None so far.';
  return openConversationStart === undefined
    ? 'Keep the microphone nearer to you than to anyone else, and talk with someone in the room.'
    : 'A conversation is in progress. It is listed a minute after its last turn, or when you stop.';
}

function createRow(conversation: ConversationEvent, onSelect: (conversation: ConversationEvent) => void): Node {
  const { id, start, end, turns, wearerSeconds, partnerSeconds } = conversation;
  const row = document.importNode(getElement<HTMLTemplateElement>('conversation-row').content, true);
  const texts = {
    id: String(id),
    span: `${formatPosition(start)} – ${formatPosition(end)}`,
    detail: `${formatDuration(end - start)} · ${turns} turns`,
    wearer: `Wearer ${formatDuration(wearerSeconds)}`,
    partner: `Partner ${formatDuration(partnerSeconds)}`,
  };
  for (const [name, text] of Object.entries(texts)) setText(row.querySelector(`[data-field="${name}"]`)!, text);
  const button = row.querySelector('button')!;
  button.style.setProperty('--fraction', String(wearerSeconds / (wearerSeconds + partnerSeconds)));
  button.onclick = () => onSelect(conversation);
  return row;
}
