import { formatCount } from '../../src/common/text.ts';
import type { ServiceState } from '../../src/service/state.ts';
import { createElement, getElement } from '../shared/tool.ts';
import { followService, type Snapshot } from './connection.ts';
import { addEventRow } from './event-table.ts';
import { formatName, formatStart } from './format.ts';
import { Lanes } from './lanes.ts';
import './style.css';

const BADGES = { live: 'Live', finished: 'Finished', stopped: 'Offline', stale: 'Stale', rejected: 'No access' };

/** The headline and details when there is no current state. */
const INACTIVE_TEXTS = {
  finished: ['Source finished', 'The source reached its end. Its last events are below.'],
  stopped: ['Server stopped', 'This page continues when the server starts again.'],
  stale: ['Connection stale', 'The server is not answering, so what is shown below may be out of date.'],
  rejected: ['Access denied', "The server rejected this page's token. Open it again with the current ?token=."],
};

function describeState(state: ServiceState): [headline: string, details: string] {
  const { connected, listening, conversation, lastContext, signals } = state;
  if (!connected) return ['Disconnected', 'The server is running, and is waiting for its source.'];
  const details = [
    conversation && `since ${formatStart(conversation)}`,
    signals.battery !== undefined && `battery ${signals.battery}%`,
    signals.worn === false && 'not worn',
    signals.activity,
    listening && lastContext && `sounds like ${formatName(lastContext.label)}`,
    signals.wifi && `on ${signals.wifi}`,
  ];
  const headline = conversation ? 'In a conversation' : listening ? 'Listening' : 'Not listening';
  return [headline, details.filter(Boolean).join(' · ')];
}

function listSinkProblems({ sinks }: ServiceState): string[] {
  return sinks.flatMap(({ name, problem, lostCount }) => {
    const parts = [problem, lostCount > 0 && `${formatCount(lostCount, 'event')} lost`].filter(Boolean);
    return parts.length > 0 ? `${name}: ${parts.join('; ')}` : [];
  });
}

/** Unchanged text is left alone, so that a screen reader does not repeat it and a selection survives. */
function setText(selector: string, text: string): void {
  const element = getElement(selector);
  if (element.textContent !== text) element.textContent = text;
}

function renderSnapshot({ connection, state }: Snapshot): void {
  const [headline, details] = connection === 'live' ? describeState(state) : INACTIVE_TEXTS[connection];
  document.body.dataset.connection = connection;
  document.title = `${headline} · talkspan`;
  setText('#connection', BADGES[connection]);
  setText('#headline', headline);
  setText('#details', details);
  getElement('#headline').classList.toggle('conversation', Boolean(state?.connected && state.conversation));
  for (const speaker of ['wearer', 'other']) {
    const isSpeaking = getElement(`#${speaker}`).classList.toggle('active', state?.speaking === speaker);
    setText(`#${speaker} small`, isSpeaking ? 'speaking' : state?.listening ? 'silent' : '');
  }
  if (state) setText('#source', state.source);
  const problems = state ? listSinkProblems(state) : [];
  if (getElement('#problems').textContent !== problems.join(''))
    getElement('#problems').replaceChildren(...problems.map((problem) => createElement('li', {}, problem)));
}

const lanes = new Lanes();
void followService({
  onEvent(event) {
    addEventRow(event);
    if (event.type === 'expired') lanes.clear();
    else lanes.addEvent(event);
  },
  onSnapshot(snapshot) {
    renderSnapshot(snapshot);
    lanes.render(snapshot.state?.position);
  },
});
