import { formatSeconds } from '../../src/common/duration.ts';
import { formatCount } from '../../src/common/text.ts';
import type { ParticipantView } from '../../src/review/protocol.ts';
import { callServer, createElement, getElement, showFailure, showStatus } from '../shared/tool.ts';
import { Controls } from './controls.ts';
import { drawDay, drawTimeline } from './drawing.ts';
import { formatDuration, STATE_NAMES } from './format.ts';
import { isUnreviewed, ListView, selectItems, type ListOptions } from './list.ts';
import { Player } from './player.ts';
import { bindDayPointer, bindTimelinePointer } from './pointer.ts';
import { containsTime, Session } from './session.ts';
import './style.css';

const [participantSelect, filterSelect, orderSelect] = ['#participant', '#filter', '#order'].map((selector) =>
  getElement<HTMLSelectElement>(selector),
);
const dayCanvas = getElement<HTMLCanvasElement>('#day');
const timelineCanvas = getElement<HTMLCanvasElement>('#timeline canvas');

const player = new Player();
let isRenderPending = false;
let lastPositionMs = NaN;
/** Empty until the first participant has loaded. */
let session = createSession('', { items: [], edits: [], zones: [], analyzed: [], recordings: [] });
const list = new ListView((item) => {
  session.select(item);
  scrollTo({ top: 0 });
});
const controls = new Controls(() => session, requestRender);

function createSession(name: string, view: ParticipantView): Session {
  const getListOptions = (): ListOptions => ({ filter: filterSelect.value, order: orderSelect.value }) as ListOptions;
  return new Session(name, view, { player, getListOptions, onChange: requestRender });
}

function requestRender(): void {
  if (isRenderPending) return;
  isRenderPending = true;
  requestAnimationFrame(() => {
    isRenderPending = false;
    if (session.name !== '') renderPage();
  });
}

function renderPage(): void {
  list.render(session.listed, session.selected, session.clock);
  renderSummary(session);
  drawDay(dayCanvas, session);
  getElement('#audio-error').textContent = drawTimeline(timelineCanvas, session) ?? '';
  renderPlayhead();

  const conversations = selectItems(session.view.items, { filter: 'conversations', order: 'time' });
  const reviewedCount = conversations.filter((item) => !isUnreviewed(item)).length;
  Object.assign(getElement('progress'), { max: conversations.length || 1, value: reviewedCount });
  getElement('#progress-text').textContent = `${reviewedCount} of ${conversations.length} reviewed`;

  const { name: participant, selected } = session;
  const state = {
    participant,
    list: filterSelect.value,
    order: orderSelect.value,
    start: `${selected?.startMs ?? ''}`,
  };
  const hash = `#${new URLSearchParams(state)}`;
  if (hash !== location.hash) history.replaceState(null, '', hash);
}

function renderSummary({ name, selected, marked, clock, view }: Session): void {
  const range = marked ?? selected;
  const { certainty, statistics, state } = (!marked && selected) || {};
  getElement('#title').textContent = range
    ? `${clock.formatDate(range.startMs)}, ${clock.formatTime(range.startMs)} – ${clock.formatTime(range.endMs)}`
    : view.analyzed.length > 0
      ? 'Nothing is selected'
      : `${name} has no analyzed audio`;
  getElement('#state').textContent = marked ? 'Marked' : state ? STATE_NAMES[state] : '';
  getElement('#state').dataset.state = state ?? 'detected';
  getElement('#details').textContent = [
    range ? formatDuration(range.endMs - range.startMs) : 'Mark a range to add a conversation or to exclude it.',
    statistics && formatCount(statistics.turns, 'turn'),
    statistics && `wearer ${formatDuration(1000 * statistics.wearerSeconds)}`,
    statistics && `others ${formatDuration(1000 * statistics.partnerSeconds)}`,
    certainty !== undefined && `certainty ${certainty.toFixed(2)}`,
  ]
    .filter(Boolean)
    .join(' · ');
}

/** Runs on every frame of playback, so it draws no canvas. */
function renderPlayhead(): void {
  const { viewport, clock, view } = session;
  const { positionMs } = player;
  const durationMs = viewport.endMs - viewport.startMs;
  // The viewport follows the playhead, unless the user has panned away from it during playback.
  const isJump = !(Math.abs(positionMs - lastPositionMs) < 500);
  if (
    !containsTime(viewport, positionMs) &&
    (isJump || (positionMs !== lastPositionMs && containsTime(viewport, lastPositionMs)))
  )
    session.moveViewport(positionMs - durationMs / 4);
  lastPositionMs = positionMs;

  const recording = view.recordings.find((candidate) => containsTime(candidate, positionMs));
  getElement('#playhead').style.translate =
    `${(timelineCanvas.clientWidth * (positionMs - viewport.startMs)) / durationMs}px`;
  getElement('#position').textContent = clock.formatTime(positionMs);
  getElement('#file').textContent = recording
    ? `${recording.name} at ${formatSeconds((positionMs - recording.originMs) / 1000)}`
    : 'no recording';
  controls.render(session);
}

/** Opens the participant that the menu names, at the item that starts at `startMs` if there is one. */
async function openParticipant(startMs?: number): Promise<void> {
  // A pending correction stays in view until it is saved.
  if (session.isSaving) return void (participantSelect.value = session.name);
  const name = participantSelect.value;
  player.pause();
  showStatus('idle', `Loading ${name}…`);
  document.body.ariaBusy = 'true';
  try {
    const view = (await (await callServer('participant', { participant: name })).json()) as ParticipantView;
    if (name !== participantSelect.value) return;
    session = createSession(name, view);
    player.participant = name;
    player.unload(0);
    session.openList(startMs);
    document.title = `${name} · talkspan review`;
    showStatus('idle', '');
  } catch (error) {
    if (session.name !== '') participantSelect.value = session.name;
    showFailure(`${name} cannot be opened`, error);
  }
  document.body.ariaBusy = null;
}

async function openLinkedState(): Promise<void> {
  const state = new URLSearchParams(location.hash.slice(1));
  const names = (await (await callServer('participants')).json()) as string[];
  participantSelect.replaceChildren(...names.map((name) => createElement('option', { value: name }, name)));
  const selects = { participant: participantSelect, list: filterSelect, order: orderSelect };
  for (const [key, select] of Object.entries(selects))
    select.selectedIndex = Math.max(
      0,
      [...select.options].findIndex(({ value }) => value === state.get(key)),
    );
  await openParticipant(Number(state.get('start')));
  const linkedName = state.get('participant');
  if (linkedName !== null && !names.includes(linkedName))
    showStatus('failed', `The study has no participant ${linkedName}. This is ${names[0]}.`);
}

player.onChange = renderPlayhead;
player.onError = (message) => {
  // The state of a save matters more, and a recording that cannot be read is named on the timeline.
  if (session.isSaving || getElement('#status').dataset.state === 'failed') return;
  showStatus('idle', `Playback failed${message && ` (${message})`}`);
};
participantSelect.onchange = () => void openParticipant();
filterSelect.onchange = orderSelect.onchange = () => session.openList(session.selected?.startMs);
// After a choice with the pointer, Space and the arrow keys must return to the page.
for (const select of [participantSelect, filterSelect, orderSelect]) {
  let isPointerUsed = false;
  select.onpointerdown = () => (isPointerUsed = true);
  select.onblur = () => (isPointerUsed = false);
  select.addEventListener('change', () => isPointerUsed && select.blur());
}
bindDayPointer(dayCanvas, () => session);
bindTimelinePointer(timelineCanvas, () => session);
new ResizeObserver(requestRender).observe(timelineCanvas);
matchMedia('(prefers-color-scheme: dark)').onchange = requestRender;
addEventListener('beforeunload', (event) => session.isSaving && event.preventDefault());
onhashchange = () => location.reload();
openLinkedState().catch((error: unknown) => showFailure('The study cannot be opened', error));
