import type { TalkspanEvent } from '../common/events.ts';
import type { SinkStatus } from '../sinks/fan-out.ts';
import { applyEvent, INITIAL_STATE, type EventState } from '../sinks/state.ts';
import { getBlockEnd, type Signals, type SourceMessage } from '../streams/messages.ts';

/** With no audio for this long, the service is no longer listening. */
const AUDIO_TIMEOUT_MS = 1_000;

/** The body of `/state`: what a subscriber that joins late needs to know. */
export interface ServiceState extends EventState {
  source: string;
  /** Whether the source's link is up. */
  connected: boolean;
  /** Whether audio is being analyzed now, as opposed to gated or missing. */
  listening: boolean;
  /** How far the timeline has advanced, in seconds. */
  position: number;
  /** What the device last reported of its wearer. */
  signals: Signals;
  sinks: SinkStatus[];
  /** The ID from which `/events` continues this state. */
  lastEventId: string;
}

/** Derives the state of a source from its link, its messages and its events. */
export class StateTracker {
  private readonly source: string;
  private eventState: EventState = INITIAL_STATE;
  private connected = false;
  private hasEnded = false;
  private position = 0;
  private signals: Signals = {};
  private lastAudioMs?: number;

  constructor(source: string) {
    this.source = source;
  }

  getState(): Omit<ServiceState, 'sinks' | 'lastEventId'> {
    const connected = this.connected && !this.hasEnded;
    const { source, position, signals, eventState, lastAudioMs } = this;
    const listening = lastAudioMs !== undefined && performance.now() - lastAudioMs < AUDIO_TIMEOUT_MS;
    // The gap event that clears `speaking` comes up to 30 s after the audio has stopped.
    const speaking = lastAudioMs !== undefined && !listening ? null : eventState.speaking;
    return { source, connected, listening, position, signals, ...eventState, speaking };
  }

  setConnected(connected: boolean): void {
    this.connected = connected;
    if (!connected) this.eventState = { ...this.eventState, speaking: null };
  }

  observe(message: SourceMessage): void {
    if (message.type === 'signals') this.signals = message.signals;
    if (message.type === 'audio') this.lastAudioMs = performance.now();
    this.advanceTo(message.type === 'audio' ? getBlockEnd(message) : message.start);
  }

  write(event: TalkspanEvent): void {
    this.eventState = applyEvent(this.eventState, event);
    // A watch starts a new run on the same link after a pause or a restart.
    if (event.type === 'begin' && this.hasEnded) [this.hasEnded, this.position] = [false, 0];
    if ('start' in event) this.advanceTo('end' in event ? event.end : event.start);
    if (event.type === 'end') [this.hasEnded, this.lastAudioMs] = [true, undefined];
  }

  private advanceTo(seconds: number): void {
    if (seconds > this.position) this.position = seconds;
  }
}
