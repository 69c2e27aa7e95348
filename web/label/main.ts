import { sleep } from '../../src/common/timeout.ts';
import { LABEL_KEYS, NONE_LABEL, type Answer, type RaterView } from '../../src/labelling/protocol.ts';
import { callServer, createElement, getElement, showFailure, showStatus } from '../shared/tool.ts';
import { ItemPlayer } from './player.ts';
import './style.css';

/** Labels are disabled for this long after an item appears, so that a double press cannot label the next item. */
const ANSWER_DELAY_MS = 500;
const SEEK_SECONDS = 5;

/** One rater's pass through a task. */
class LabellingPage {
  private readonly rater: string;
  private readonly view: RaterView;
  private readonly player = new ItemPlayer();
  private readonly choices = getElement<HTMLFieldSetElement>('#choices');
  /** The item that is shown. The item count stands for the final screen. */
  private index = 0;
  /** Increases with each item that is shown, so that a response for an earlier one is ignored. */
  private generation = 0;
  private isSaving = false;

  constructor(rater: string, view: RaterView) {
    this.rater = rater;
    this.view = view;
    const actions = new Map<string, () => unknown>([
      [' ', () => this.player.togglePlayback()],
      ['.', () => this.player.playTarget()],
      ['[', () => this.player.seekBy(-SEEK_SECONDS)],
      [']', () => this.player.seekBy(SEEK_SECONDS)],
      ['ArrowLeft', () => this.moveBy(-1)],
      ['ArrowRight', () => this.moveBy(1)],
    ]);
    const none = { label: NONE_LABEL, definition: 'Something else, or you cannot tell.' };
    for (const [index, { label, definition }] of [...view.definitions, none].entries()) {
      const [key, name] = label === NONE_LABEL ? ['0', 'none of these'] : [LABEL_KEYS[index], label];
      const title = createElement('strong', {}, createElement('kbd', {}, key), ' ', name.replaceAll('_', ' '));
      const button = createElement('button', { value: label }, title, createElement('small', {}, definition));
      button.dataset.key = key;
      this.choices.append(button);
      actions.set(key, () => this.saveAnswer(label));
    }
    for (const button of document.querySelectorAll<HTMLElement>('[data-key]')) {
      button.onclick = actions.get(button.dataset.key!)!;
      button.hidden = view.kind === 'clips' && '[]'.includes(button.dataset.key!);
    }
    addEventListener('keydown', (event) => {
      const action = actions.get(event.key) ?? actions.get(event.key.toLowerCase());
      // Some layouts type brackets with AltGr or Option.
      if (!action || event.metaKey || ((event.ctrlKey || event.altKey) && !'[]'.includes(event.key))) return;
      event.preventDefault();
      if (!event.repeat) action();
    });
    addEventListener('beforeunload', (event) => this.isSaving && event.preventDefault());
  }

  /** Shows the first unanswered item after `index`, or else one that was skipped, or else the final screen. */
  showNextUnanswered(index: number): Promise<void> {
    const unanswered = [...this.view.targets.keys()].filter((other) => !(other in this.view.answers));
    return this.showItem(unanswered.find((other) => other > index) ?? unanswered[0] ?? this.view.targets.length);
  }

  private async moveBy(step: number): Promise<void> {
    if (this.isSaving) return;
    const index = Math.max(0, this.index + step);
    await (index < this.view.targets.length ? this.showItem(index) : this.showNextUnanswered(index));
  }

  private async showItem(index: number): Promise<void> {
    const { kind, targets, answers } = this.view;
    const generation = ++this.generation;
    const [isFinished, savedCount] = [index === targets.length, Object.keys(answers).length];
    this.index = index;
    this.choices.disabled = true;
    this.player.load();
    getElement('#item').hidden = isFinished;
    getElement('#finished').hidden = !isFinished;
    getElement('h1').textContent = isFinished
      ? 'All done'
      : `${kind === 'clips' ? 'Clip' : 'Window'} ${index + 1} of ${targets.length}`;
    getElement('#rater').textContent = `${this.rater} · ${savedCount} of ${targets.length} saved`;
    Object.assign(getElement('progress'), { hidden: false, max: targets.length, value: savedCount });
    for (const button of this.choices.querySelectorAll('button'))
      button.ariaPressed = String(button.value === answers[index]);
    if (isFinished) return;

    try {
      const wav = await (await callServer('audio', { item: index })).arrayBuffer();
      if (generation !== this.generation) return;
      if (getElement('#status').dataset.state === 'failed') showStatus('idle', '');
      this.player.load(wav, targets[index]);
      this.player.playFrom(0);
      await sleep(ANSWER_DELAY_MS);
      if (generation === this.generation) this.choices.disabled = false;
    } catch (error) {
      if (generation === this.generation) showFailure('This item cannot be played', error);
    }
  }

  private async saveAnswer(label: string): Promise<void> {
    if (this.choices.disabled) return;
    const { rater, index: item } = this;
    this.choices.disabled = this.isSaving = true;
    showStatus('idle', 'Saving…');
    try {
      await callServer('answers', {}, { rater, item, label } satisfies Answer);
      this.view.answers[item] = label;
      showStatus('saved', `Saved ${item + 1}: ${label.replaceAll('_', ' ')}`);
      void this.showNextUnanswered(item);
    } catch (error) {
      showFailure('Not saved', error);
      this.choices.disabled = false;
    }
    this.isSaving = false;
  }
}

async function startLabelling(rater: string): Promise<void> {
  getElement('#welcome').hidden = true;
  try {
    const view = (await (await callServer('task', { rater })).json()) as RaterView;
    await new LabellingPage(rater, view).showNextUnanswered(-1);
  } catch (error) {
    showFailure('The task cannot be loaded', error);
  }
}

const url = new URL(location.href);
const linkedRater = url.searchParams.get('rater')?.trim();
getElement('#welcome').hidden = false;
getElement('#welcome').onsubmit = (event) => {
  event.preventDefault();
  const rater = getElement<HTMLInputElement>('[name=rater]').value.trim();
  url.searchParams.set('rater', rater);
  history.replaceState(null, '', url);
  void startLabelling(rater);
};
if (linkedRater) void startLabelling(linkedRater);
else getElement('[name=rater]').focus();
