// Every command of the page. The keyboard handler, the buttons and the help are all generated from this table.
import { getExtent, type Interval } from '../../src/results/intervals.ts';
import { getElement } from '../shared/tool.ts';
import { isConversation } from './list.ts';
import { PLAY_MARGIN_MS, type Session } from './session.ts';

const SEEK_MS = 2_000;
const LONG_SEEK_MS = 30_000;
/** "Previous turn" passes over a turn that started less than this long ago. */
const TURN_GRACE_MS = 700;

export interface Command {
  /** Values of `KeyboardEvent.key`, with `Shift+` before a named key and `Ctrl+` for Control or Command. */
  keys: string[];
  description: string;
  /** The text of its button. A command without one appears only in the help. */
  label?: string | ((session: Session) => string);
  /** Whether it saves a change. It is then disabled while another is being saved, and ignores a double press. */
  isEdit?: boolean;
  /** The default is true. */
  isEnabled?: (session: Session) => unknown;
  run: (session: Session) => unknown;
}

const isEditable = ({ selected }: Session): boolean => selected !== undefined && selected.state !== 'exclude';
const isTrimmable = (session: Session): boolean => isEditable(session) && session.selected!.state !== 'reject';
const hasMarkedRange = ({ marked }: Session): boolean => marked !== undefined && marked.startMs < marked.endMs;
const toInterval = ({ startMs, endMs }: Interval): Interval => ({ startMs, endMs });

function cycleOption(selector: string, step = 1): void {
  const select = getElement<HTMLSelectElement>(selector);
  select.selectedIndex = (select.selectedIndex + step + select.length) % select.length;
  select.dispatchEvent(new Event('change'));
}

function seekTurn({ player, turns }: Session, step: 1 | -1): void {
  const { positionMs } = player;
  const nearby = { startMs: positionMs - turns.tileMs, endMs: positionMs + turns.tileMs };
  const starts = turns
    .requestTiles(nearby, positionMs)
    .flatMap(({ value = [] }) => value.map(({ startMs }) => startMs));
  const targetMs =
    step > 0 ? starts.find((ms) => ms > positionMs) : starts.findLast((ms) => ms < positionMs - TURN_GRACE_MS);
  if (targetMs !== undefined) player.seek(targetMs);
}

function showGoToDialog(session: Session): void {
  const [dialog, input] = [getElement<HTMLDialogElement>('#go-to'), getElement<HTMLInputElement>('#go-to input')];
  input.value = session.clock.formatDateTime(session.player.positionMs);
  dialog.onsubmit = (event) => {
    const localMs = Date.parse(`${input.value.replace(' ', 'T')}Z`);
    if (localMs > 0) session.goTo(session.clock.toInstantMs(localMs));
    else event.preventDefault();
  };
  dialog.showModal();
  input.select();
}

const createStepCommand = (step: 1 | -1, keys: string[], label: string): Command => ({
  ...{ keys, label, description: `${label} in the list` },
  isEnabled: (session) => session.getNeighbor(step),
  run: (session) => session.select(session.getNeighbor(step)!),
});

const createSeekCommand = (deltaMs: number, key: string): Command => ({
  keys: [key],
  description: `${deltaMs < 0 ? 'Back' : 'Forward'} ${Math.abs(deltaMs) / 1000} s`,
  run: ({ player }) => player.seek(player.positionMs + deltaMs),
});

const createMergeCommand = (step: 1 | -1, key: string, neighbor: string): Command => ({
  keys: [key],
  label: `Merge ${neighbor}`,
  description: `Merge with the ${neighbor} in time`,
  isEdit: true,
  isEnabled: (session) => session.findMergeTarget(step),
  async run(session) {
    const range = getExtent([session.selected!, session.findMergeTarget(step)!]);
    if (await session.addEdit({ action: 'merge', ...range })) session.fitViewport(range);
  },
});

const createHistoryCommand = (direction: 'undo' | 'redo', keys: string[], label: string): Command => ({
  ...{ keys, label, description: `${label} a correction` },
  isEnabled: ({ history, isSaving }) => history[direction].length > 0 && !isSaving,
  run: (session) => session.stepHistory(direction),
});

/** By the `data-group` of the element that holds their buttons. */
export const COMMAND_GROUPS: Record<string, Command[]> = {
  Decide: [
    {
      keys: ['c'],
      label: 'Confirm',
      description: 'Confirm, and go to the next unreviewed',
      isEdit: true,
      isEnabled: isEditable,
      run: (session) => session.decide(true),
    },
    {
      keys: ['r'],
      label: 'Reject',
      description: 'Reject, and go to the next unreviewed',
      isEdit: true,
      isEnabled: isEditable,
      run: (session) => session.decide(false),
    },
    createStepCommand(-1, ['k', 'ArrowUp'], 'Previous'),
    createStepCommand(1, ['j', 'ArrowDown'], 'Next'),
  ],
  'At the playhead': [
    {
      keys: ['['],
      label: 'Start here',
      description: 'Move the start to the playhead',
      isEdit: true,
      isEnabled: (session) => isTrimmable(session) && session.player.positionMs < session.selected!.endMs,
      run: (session) => session.trim({ startMs: session.player.positionMs }),
    },
    {
      keys: [']'],
      label: 'End here',
      description: 'Move the end to the playhead',
      isEdit: true,
      isEnabled: (session) => isTrimmable(session) && session.player.positionMs > session.selected!.startMs,
      run: (session) => session.trim({ endMs: session.player.positionMs }),
    },
    {
      keys: ['s'],
      label: 'Split',
      description: 'Split at the playhead',
      isEdit: true,
      isEnabled: ({ selected, player: { positionMs } }) =>
        selected && isConversation(selected) && selected.startMs < positionMs && positionMs < selected.endMs,
      run: (session) =>
        session.addEdit({ action: 'split', ...toInterval(session.selected!), splitMs: session.player.positionMs }),
    },
    createMergeCommand(-1, 'M', 'previous'),
    createMergeCommand(1, 'm', 'next'),
  ],
  'Marked range': [
    {
      keys: ['i'],
      label: 'Mark in',
      description: 'Mark the start of a range',
      run(session) {
        const { marked, player } = session;
        session.markRange(player.positionMs, Math.max(player.positionMs, marked?.endMs ?? 0));
      },
    },
    {
      keys: ['o'],
      label: 'Mark out',
      description: 'Mark the end of a range',
      run: (session) =>
        session.markRange(session.marked?.startMs ?? session.player.positionMs, session.player.positionMs),
    },
    {
      keys: ['a'],
      label: 'Add',
      description: 'Add the range as a conversation',
      isEdit: true,
      isEnabled: hasMarkedRange,
      run: (session) => session.addEdit({ action: 'add', ...session.marked! }),
    },
    {
      keys: ['e'],
      label: ({ selected, marked }) => (selected?.state === 'exclude' && !marked ? 'Restore' : 'Exclude'),
      description: 'Exclude the range or the selected item, or restore an exclusion',
      isEdit: true,
      isEnabled: (session) => (session.marked ? hasMarkedRange(session) : session.selected),
      run: (session) =>
        session.marked || isEditable(session)
          ? session.addEdit({ action: 'exclude', ...toInterval(session.marked ?? session.selected!) })
          : session.restore(),
    },
    {
      keys: ['Escape'],
      label: 'Clear',
      description: 'Clear the range',
      isEnabled: ({ marked }) => marked,
      run: (session) => (session.marked = undefined),
    },
  ],
  Play: [
    {
      keys: [' '],
      label: ({ player }) => (player.isPlaying ? 'Pause' : 'Play'),
      description: 'Play or pause',
      run: ({ player }) => (player.isPlaying ? player.pause() : player.play()),
    },
    createSeekCommand(-SEEK_MS, 'ArrowLeft'),
    createSeekCommand(SEEK_MS, 'ArrowRight'),
    createSeekCommand(-LONG_SEEK_MS, 'Shift+ArrowLeft'),
    createSeekCommand(LONG_SEEK_MS, 'Shift+ArrowRight'),
    { keys: [','], description: 'Previous turn', run: (session) => seekTurn(session, -1) },
    { keys: ['.'], description: 'Next turn', run: (session) => seekTurn(session, 1) },
    {
      keys: ['b', 'Home'],
      description: 'Play from the beginning',
      isEnabled: ({ selected }) => selected,
      run: (session) => session.playItem(),
    },
    {
      keys: ['B', 'End'],
      description: 'Play the end',
      isEnabled: ({ selected }) => selected,
      run: (session) => session.playItem(session.selected!.endMs - 2 * PLAY_MARGIN_MS),
    },
    {
      keys: ['f'],
      label: ({ player }) => `${player.speed}×`,
      description: 'Speed',
      run: ({ player }) => player.cycleSpeed(),
    },
    {
      keys: ['v'],
      label: ({ player }) => `+${player.gainDb} dB`,
      description: 'Amplify quiet audio',
      run: ({ player }) => player.cycleGain(),
    },
  ],
  View: [
    { keys: ['+', '='], label: 'Zoom in', description: 'Zoom in', run: (session) => session.zoom(0.5) },
    { keys: ['-'], label: 'Out', description: 'Zoom out', run: (session) => session.zoom(2) },
    {
      keys: ['0'],
      description: 'Zoom to the selected item',
      isEnabled: ({ selected }) => selected,
      run: (session) => session.fitViewport(session.selected!),
    },
    { keys: ['g'], label: 'Go to', description: 'Go to a date and time', run: showGoToDialog },
  ],
  Lists: [
    { keys: ['l'], description: 'Next list', run: () => cycleOption('#filter') },
    { keys: ['t'], description: 'Order by certainty or time', run: () => cycleOption('#order') },
    { keys: ['n'], description: 'Next participant', run: () => cycleOption('#participant') },
    { keys: ['p'], description: 'Previous participant', run: () => cycleOption('#participant', -1) },
  ],
  History: [
    createHistoryCommand('undo', ['u', 'Ctrl+z'], 'Undo'),
    createHistoryCommand('redo', ['U', 'Ctrl+Z', 'Ctrl+y'], 'Redo'),
    {
      keys: ['?'],
      label: 'Keys',
      description: 'Show these keys',
      run: () => getElement<HTMLDialogElement>('#help').showModal(),
    },
  ],
};
