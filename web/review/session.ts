import type { StoredTurn } from '../../src/results/conversations.ts';
import type { Edit } from '../../src/results/corrections.ts';
import { compareIntervals, getOverlapMs, type Interval } from '../../src/results/intervals.ts';
import type { Change, ParticipantView, ReviewItem, ReviewState } from '../../src/review/protocol.ts';
import { callServer, showFailure, showStatus } from '../shared/tool.ts';
import { DAY_MS, HOUR_MS, LocalClock, STATE_NAMES } from './format.ts';
import { isConversation, isUnreviewed, selectItems, type ListOptions } from './list.ts';
import type { Player } from './player.ts';
import { TileCache } from './tiles.ts';

/** Playback of an item starts this long before it, and stops this long after it. */
export const PLAY_MARGIN_MS = 2_000;

const MIN_VIEW_MS = 4_000;
const PEAK_TILE_MS = 120_000;
/** Conversations that are further apart cannot be merged. */
const MAX_MERGE_GAP_MS = 10 * 60_000;

const invertChange = ({ operation, edit }: Change): Change => ({
  operation: operation === 'add' ? 'remove' : 'add',
  edit,
});

export const containsTime = ({ startMs, endMs }: Interval, ms: number): boolean => startMs <= ms && ms < endMs;

/** The state of the page for one participant, and the operations on it. It does not render. */
export class Session {
  readonly name: string;
  readonly clock: LocalClock;
  readonly player: Player;
  readonly turns: TileCache<StoredTurn[]>;
  readonly peaks: TileCache<Uint8Array>;
  /** The changes that undo and redo would send, with the next one last. */
  readonly history: Record<'undo' | 'redo', Change[]>;
  view: ParticipantView;
  /** The items in the list, in its order. */
  listed: ReviewItem[] = [];
  selected?: ReviewItem;
  /** The time that the timeline shows. */
  viewport: Interval = { startMs: 0, endMs: 60_000 };
  /** The range for add and exclude. It is empty while only one end is set. */
  marked?: Interval;
  isSaving = false;

  private readonly getListOptions: () => ListOptions;
  private readonly onChange: () => void;

  constructor(
    name: string,
    view: ParticipantView,
    page: { player: Player; getListOptions: () => ListOptions; onChange: () => void },
  ) {
    this.name = name;
    this.view = view;
    this.clock = new LocalClock(view.zones);
    this.player = page.player;
    this.getListOptions = page.getListOptions;
    this.onChange = page.onChange;
    this.history = { undo: view.edits.map((edit) => ({ operation: 'remove', edit })), redo: [] };
    const requestRange = (path: string, range: Interval): Promise<Response> =>
      callServer(path, { participant: name, ...range });
    const loadTurns = async (range: Interval): Promise<StoredTurn[]> =>
      (await requestRange('turns', range)).json() as Promise<StoredTurn[]>;
    this.turns = new TileCache(HOUR_MS, loadTurns, page.onChange);
    this.peaks = new TileCache(
      PEAK_TILE_MS,
      async (range) => (await requestRange('peaks', range)).bytes(),
      page.onChange,
    );
  }

  /** Applies the list's options, and selects the item that starts at `startMs`, or else the first unreviewed one. */
  openList(startMs?: number): void {
    this.listed = selectItems(this.view.items, this.getListOptions());
    const item =
      this.listed.find((candidate) => candidate.startMs === startMs) ??
      this.listed.find(isUnreviewed) ??
      this.listed.at(0);
    if (item) this.select(item, false);
    else this.goTo(this.view.analyzed.at(0)?.startMs ?? 0);
  }

  select(item: ReviewItem, shouldPlay = true): void {
    this.selected = item;
    this.marked = undefined;
    this.fitViewport(item);
    if (shouldPlay) this.playItem();
    else this.player.unload(this.getPlayStartMs(item));
  }

  /** Returns the item that is `step` positions from the selected one in the list. */
  getNeighbor(step: number): ReviewItem | undefined {
    const index = this.listed.indexOf(this.selected!);
    return index < 0 ? this.listed.at(0) : this.listed[index + step];
  }

  /** Returns the conversation just before (-1) or after (1) the selected one, if it is near enough to merge. */
  findMergeTarget(step: 1 | -1): ReviewItem | undefined {
    const conversations = this.view.items.filter(isConversation);
    const index = conversations.indexOf(this.selected!);
    const other = index < 0 ? undefined : conversations[index + step];
    return other && -getOverlapMs(other, this.selected!) <= MAX_MERGE_GAP_MS ? other : undefined;
  }

  playItem(fromMs = this.getPlayStartMs(this.selected!)): void {
    this.player.play(fromMs, this.selected!.endMs + PLAY_MARGIN_MS);
  }

  /** Centers the timeline on an instant, and selects the item there, if there is one. */
  goTo(ms: number): void {
    this.selected = this.view.items.find((item) => containsTime(item, ms));
    this.moveViewport(ms - (this.viewport.endMs - this.viewport.startMs) / 2);
    this.player.seek(Math.round(ms));
  }

  fitViewport({ startMs, endMs }: Interval): void {
    const marginMs = Math.max(2 * PLAY_MARGIN_MS, 0.12 * (endMs - startMs));
    this.moveViewport(startMs - marginMs, endMs - startMs + 2 * marginMs);
  }

  moveViewport(startMs: number, durationMs = this.viewport.endMs - this.viewport.startMs): void {
    this.viewport = { startMs, endMs: startMs + Math.min(DAY_MS, durationMs) };
    this.onChange();
  }

  /** Scales the duration of the viewport, with `anchorMs` staying where it is on screen. */
  zoom(factor: number, anchorMs = this.player.positionMs): void {
    const { startMs, endMs } = this.viewport;
    const durationMs = Math.min(DAY_MS, Math.max(MIN_VIEW_MS, factor * (endMs - startMs)));
    this.moveViewport(anchorMs - ((anchorMs - startMs) * durationMs) / (endMs - startMs), durationMs);
  }

  markRange(firstMs: number, secondMs: number): void {
    const [startMs, endMs] = [firstMs, secondMs].map(Math.round).sort((a, b) => a - b);
    this.marked = { startMs, endMs };
    this.onChange();
  }

  /** Confirms or rejects the selected item, and goes on to the next unreviewed one in the list. */
  async decide(isAccepted: boolean): Promise<void> {
    const item = this.selected!;
    const index = this.listed.indexOf(item);
    const upcoming = [...this.listed.slice(index + 1), ...this.listed.slice(0, Math.max(0, index))];
    const isDecided = !isUnreviewed(item) && isAccepted === isConversation(item);
    const action = !isAccepted ? 'reject' : item.state === 'missed' ? 'add' : 'confirm';
    if (!isDecided && !(await this.addEdit({ action, startMs: item.startMs, endMs: item.endMs }))) return;
    // The user may have selected another item while it was being saved.
    if (!this.selected || getOverlapMs(this.selected, item) <= 0) return;
    const remaining = new Map(this.listed.filter(isUnreviewed).map((candidate) => [candidate.startMs, candidate]));
    const next = remaining.get(upcoming.find(({ startMs }) => remaining.has(startMs))?.startMs ?? NaN);
    if (next) return this.select(next);
    this.player.pause();
    if (remaining.size === 0) showStatus('saved', 'Saved. Everything in this list is reviewed');
  }

  /** Moves one or both boundaries of the selected item. A possible miss becomes a conversation. */
  async trim(bounds: Partial<Interval>): Promise<void> {
    const { startMs, endMs, state } = this.selected!;
    const original = { startMs, endMs };
    await this.addEdit({
      ...original,
      ...bounds,
      ...(state === 'missed' ? { action: 'add' } : { action: 'trim', original }),
    });
  }

  /** Resolves to whether the edit was saved. */
  addEdit(edit: Edit): Promise<boolean> {
    return this.commitChange({ operation: 'add', edit }, `Saved: ${STATE_NAMES[edit.action].toLowerCase()}`);
  }

  /** Removes the selected exclusion. */
  async restore(): Promise<void> {
    const { startMs, endMs } = this.selected!;
    await this.commitChange({ operation: 'remove', edit: { action: 'exclude', startMs, endMs } }, 'Saved: restored');
  }

  async stepHistory(direction: 'undo' | 'redo'): Promise<void> {
    const change = this.history[direction].at(-1)!;
    const message = `${direction === 'undo' ? 'Undone' : 'Redone'}: ${change.edit.action}`;
    const inverse = await this.sendChange(change, message);
    if (!inverse) return;
    this.history[direction].pop();
    this.history[direction === 'undo' ? 'redo' : 'undo'].push(inverse);
    const item = this.findItem(change.edit);
    if (item) this.select(item, false);
    else this.goTo(change.edit.startMs);
  }

  /** The margin is left out where it precedes the recording. */
  private getPlayStartMs({ startMs }: Interval): number {
    const recording = this.view.recordings.find((candidate) => containsTime(candidate, startMs));
    return Math.max(startMs - PLAY_MARGIN_MS, recording?.startMs ?? startMs);
  }

  private async commitChange(change: Change, message: string): Promise<boolean> {
    const previous = this.selected;
    const { startMs, splitMs, endMs } = change.edit;
    const edited = { startMs: splitMs ?? startMs, endMs };
    const inverse = await this.sendChange(change, message, () => (this.selected === previous ? edited : this.selected));
    if (!inverse) return false;
    this.history.undo.push(inverse);
    this.history.redo.length = 0;
    this.marked = undefined;
    return true;
  }

  /**
   * @param getFocus - Returns the range whose item is to be selected in the new state.
   * @returns The change that reverses it, or undefined if it was not saved.
   */
  private async sendChange(
    change: Change,
    message: string,
    getFocus?: () => Interval | undefined,
  ): Promise<Change | undefined> {
    this.isSaving = true;
    this.onChange();
    showStatus('idle', 'Saving…');
    try {
      const state = (await (await callServer('corrections', { participant: this.name }, change)).json()) as ReviewState;
      const focus = getFocus?.();
      this.view = { ...this.view, ...state };
      this.listed = selectItems(state.items, this.getListOptions());
      this.selected = focus && this.findItem(focus);
      showStatus('saved', message);
      // The server may have shortened an added range to the recorded time.
      return invertChange(change.operation === 'add' ? { ...change, edit: state.edits.at(-1)! } : change);
    } catch (error) {
      showFailure('Not saved', error);
      return undefined;
    } finally {
      this.isSaving = false;
      this.onChange();
    }
  }

  /** Returns the item that has the bounds of `range`, or else the first that overlaps it. */
  private findItem(range: Interval): ReviewItem | undefined {
    const overlapping = this.view.items.filter((item) => getOverlapMs(item, range) > 0);
    return overlapping.find((item) => compareIntervals(item, range) === 0) ?? overlapping.at(0);
  }
}
