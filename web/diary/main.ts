import { createElement, getElement } from '../shared/tool.ts';
import { readAddress } from './address.ts';
import { createCohortView } from './cohort-view.ts';
import { INDEX } from './data.ts';
import { createLink } from './layout.ts';
import { ParticipantView } from './participant-view.ts';
import './style.css';

const { participants } = INDEX;
let participantView: ParticipantView | undefined;
let cohortNodes: Node[] | undefined;
/** Where the cohort was scrolled to when a participant was opened from it. */
let cohortScrollY = 0;

function showPage(title: string, nodes: readonly Node[], top: number): void {
  if (cohortNodes?.[0].isConnected) cohortScrollY = scrollY;
  document.title = `${title} · Conversation diary`;
  getElement('main').replaceChildren(...nodes);
  scrollTo({ top });
}

function createNotFoundPage(name: string): Node[] {
  return [
    createElement('h1', {}, 'Participant not found'),
    createElement(
      'p',
      { role: 'alert' },
      `This diary has no participant named ${name}. `,
      createLink('#', 'Open the diary'),
    ),
  ];
}

async function showAddress(): Promise<void> {
  const address = readAddress();
  const name = address.participant ?? (participants.length === 1 ? participants[0].name : undefined);
  const participant = participants.find((other) => other.name === name);
  if (!participant) {
    participantView = undefined;
    if (name !== undefined) return showPage(name, createNotFoundPage(name), 0);
    return showPage('All participants', (cohortNodes ??= createCohortView(participants)), cohortScrollY);
  }
  if (participantView?.participant !== participant) {
    participantView = new ParticipantView(participant);
    showPage(participant.name, participantView.nodes, 0);
  }
  await participantView.showDay(address);
}

history.scrollRestoration = 'manual';
addEventListener('hashchange', () => void showAddress());
void showAddress();
