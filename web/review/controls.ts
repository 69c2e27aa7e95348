import { createElement, getElement } from '../shared/tool.ts';
import { COMMAND_GROUPS, type Command } from './commands.ts';
import type { Session } from './session.ts';

/** The same edit within this time is a double press, which would otherwise decide the next item before it plays. */
const DOUBLE_PRESS_MS = 350;

const KEY_NAMES = { ' ': 'Space', Escape: 'Esc', ArrowLeft: '←', ArrowRight: '→', ArrowUp: '↑', ArrowDown: '↓' };

function createKeyElement(key: string): HTMLElement {
  const name = key
    .replace(/\b[A-Z]$/, 'Shift+$&')
    .replace(/ |Escape|Arrow\w+/, (named) => KEY_NAMES[named as keyof typeof KEY_NAMES])
    .replace(/\b[a-z]$/, (letter) => letter.toUpperCase());
  return createElement('kbd', {}, name.replace('Shift+', '⇧'));
}

/** Returns a key press in the form of {@link Command.keys}. */
function getKeyName(event: KeyboardEvent): string {
  const { key, shiftKey, ctrlKey, metaKey, altKey } = event;
  // Some layouts type symbols with AltGr or Option, and Caps Lock must not act as Shift.
  if (/^[^\w ]$/.test(key) && altKey) return key;
  const base = key.length > 1 ? `${shiftKey ? 'Shift+' : ''}${key}` : shiftKey ? key.toUpperCase() : key.toLowerCase();
  return `${ctrlKey || metaKey ? 'Ctrl+' : ''}${altKey ? 'Alt+' : ''}${base}`;
}

const isEnabled = (command: Command, session: Session): boolean =>
  !(command.isEdit && session.isSaving) && Boolean(command.isEnabled ? command.isEnabled(session) : true);

/** The buttons, keys and help of {@link COMMAND_GROUPS}. */
export class Controls {
  private readonly buttons = new Map<Command, HTMLButtonElement>();
  private readonly getSession: () => Session;
  private readonly onRun: () => void;
  private lastRun?: { command: Command; timeMs: number };

  constructor(getSession: () => Session, onRun: () => void) {
    this.getSession = getSession;
    this.onRun = onRun;
    for (const [group, commands] of Object.entries(COMMAND_GROUPS)) {
      for (const command of commands.filter(({ label }) => label)) {
        const button = createElement(
          'button',
          { title: command.description },
          createKeyElement(command.keys[0]),
          ' ',
          '',
        );
        button.dataset.key = command.keys[0];
        button.onclick = (event) => this.runCommand(command, event);
        // A clicked button must not take the focus, or Space would press it again instead of playing.
        button.onmousedown = (event) => event.preventDefault();
        getElement(`[data-group="${group}"]`).append(button);
        this.buttons.set(command, button);
      }
      const rows = commands.map(({ keys, description }) =>
        createElement('p', {}, createElement('span', {}, description), ...keys.map(createKeyElement)),
      );
      getElement('#help > div').append(createElement('section', {}, createElement('h2', {}, group), ...rows));
    }
    addEventListener('keydown', (event) => this.handleKey(event));
  }

  render(session: Session): void {
    for (const [command, button] of this.buttons) {
      const label = typeof command.label === 'function' ? command.label(session) : command.label!;
      if (button.lastChild!.textContent !== label) button.lastChild!.textContent = label;
      button.disabled = !isEnabled(command, session);
    }
  }

  private handleKey(event: KeyboardEvent): void {
    const key = getKeyName(event);
    const isForTarget =
      (event.target instanceof HTMLButtonElement && key === ' ') ||
      (event.target instanceof HTMLSelectElement && [' ', 'ArrowUp', 'ArrowDown'].includes(key));
    const command = Object.values(COMMAND_GROUPS)
      .flat()
      .find(({ keys }) => keys.includes(key));
    if (!command || isForTarget || document.querySelector('dialog[open]')) return;
    event.preventDefault();
    if (!(event.repeat && command.label && !key.startsWith('Arrow'))) this.runCommand(command, event);
  }

  private runCommand(command: Command, { timeStamp }: Event): void {
    const isDoublePress = command === this.lastRun?.command && timeStamp - this.lastRun.timeMs < DOUBLE_PRESS_MS;
    if (!isEnabled(command, this.getSession()) || (command.isEdit && isDoublePress)) return;
    this.lastRun = { command, timeMs: timeStamp };
    command.run(this.getSession());
    this.onRun();
  }
}
