import type { ConversationEvent } from '../../src/common/events.ts';
import { getElement } from './dom.ts';
import { Player } from './player.ts';
import { renderReadout } from './readout.ts';
import type { Session } from './session.ts';
import { renderSummary } from './summary.ts';
import { TimelinePainter } from './timeline.ts';
import { bindGestures, Viewport } from './viewport.ts';

/** Shows one session at a time, with the controls for playback, zoom and download. */
export class Workspace {
  readonly player = new Player(() => this.requestRender());
  private readonly viewport = new Viewport();
  private readonly painter = new TimelinePainter(getElement<HTMLCanvasElement>('timeline'), this.viewport);
  private session?: Session;
  private isRenderPending = false;
  private wasCursorVisible = true;

  constructor() {
    const timeline = getElement('timeline');
    const onChange = (): void => {
      this.wasCursorVisible = false;
      this.requestRender();
    };
    bindGestures(timeline, this.viewport, { onChange, onSeek: (time) => this.seekTo(time) });
    timeline.onkeydown = (event) => this.handleKey(event);
    getElement('play').onclick = () => this.player.togglePlayback();
    getElement('zoom-in').onclick = () => this.zoomBy(2);
    getElement('zoom-out').onclick = () => this.zoomBy(0.5);
    getElement('zoom-fit').onclick = () => this.zoomBy(0);
    getElement('download').onclick = () => this.downloadEvents();
    new ResizeObserver(() => this.requestRender()).observe(timeline);
    matchMedia('(prefers-color-scheme: dark)').onchange = () => this.requestRender();
    void document.fonts.ready.then(() => this.requestRender());
  }

  /** @param file - The recording to play back, if the session has one. */
  showSession(session: Session, file?: File): void {
    this.session = session;
    this.player.loadFile(file);
    this.viewport.reset(session.isMicrophone);
    getElement('conversations').replaceChildren();
    this.requestRender();
  }

  /** Renders on the next animation frame. */
  requestRender(): void {
    if (this.isRenderPending) return;
    this.isRenderPending = true;
    requestAnimationFrame(() => {
      this.isRenderPending = false;
      this.render();
    });
  }

  private get cursor(): number {
    return this.session?.isListening ? this.session.position : this.player.time;
  }

  private render(): void {
    const { session, player, viewport, cursor } = this;
    if (!session) return this.painter.drawFrame(undefined, undefined);
    Object.assign(document.body.dataset, {
      status: session.status,
      source: session.isMicrophone ? 'microphone' : 'file',
    });
    viewport.setDuration(session.duration, session.isListening);
    // Playback turns the page, unless the user has moved the view away from the cursor.
    if (player.isPlaying && this.wasCursorVisible) viewport.revealTime(cursor);
    this.wasCursorVisible = cursor >= viewport.start && cursor <= viewport.end;

    this.painter.drawFrame(session, cursor);
    renderReadout(session, cursor);
    renderSummary(session, (conversation) => this.selectConversation(conversation));
    const playButton = getElement<HTMLButtonElement>('play');
    playButton.disabled = !player.canPlay;
    playButton.ariaLabel = player.isPlaying ? 'Pause' : 'Play';
    playButton.title = player.canPlay ? '' : 'This browser cannot play this file';
    for (const id of ['zoom-out', 'zoom-fit']) getElement<HTMLButtonElement>(id).disabled = !viewport.isZoomed;
    if (player.isPlaying) this.requestRender();
  }

  private seekTo(time: number): void {
    if (!this.session || this.session.isListening) return;
    this.player.seekTo(Math.max(0, Math.min(time, this.session.duration)));
    this.viewport.revealTime(this.cursor);
    this.requestRender();
  }

  private zoomBy(factor: number): void {
    const cursorFraction = this.viewport.getFractionAt(this.cursor);
    this.viewport.zoomBy(factor, cursorFraction >= 0 && cursorFraction <= 1.001 ? cursorFraction : 0.5);
    this.requestRender();
  }

  private selectConversation(conversation: ConversationEvent): void {
    this.viewport.showSpan(conversation);
    this.seekTo(conversation.start);
    this.player.play();
    this.requestRender();
    getElement('panel').scrollIntoView({ block: 'nearest' });
  }

  private handleKey(event: KeyboardEvent): void {
    const stepSeconds = this.viewport.seconds / 20;
    const actions: Partial<Record<string, () => void>> = {
      ' ': () => this.player.togglePlayback(),
      ArrowLeft: () => this.seekTo(this.cursor - stepSeconds),
      ArrowRight: () => this.seekTo(this.cursor + stepSeconds),
      Home: () => this.seekTo(0),
      End: () => this.seekTo(Infinity),
      '+': () => this.zoomBy(2),
      '=': () => this.zoomBy(2),
      '-': () => this.zoomBy(0.5),
    };
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  private downloadEvents(): void {
    if (!this.session) return;
    const href = URL.createObjectURL(this.session.exportJsonLines());
    const download = `${this.session.name.replace(/\.[^.]+$/, '')}.jsonl`;
    Object.assign(document.createElement('a'), { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}
