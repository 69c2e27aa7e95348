import { Observable } from 'rxjs';
import { Backoff } from '../common/backoff.ts';
import { describeError, InputError } from '../common/errors.ts';
import { runWithTimeout, sleep, TimeoutError } from '../common/timeout.ts';
import { SAMPLE_RATE } from '../dsp/grid.ts';
import { CLOSED, CommandQueue, type Device, type DeviceAbilities, type MicrophoneRate } from '../streams/device.ts';
import { dropOldest } from '../streams/drop-oldest.ts';
import type { SourceMessage } from '../streams/messages.ts';
import { Unavailable, type Connect, type Link, type Packet } from './link.ts';
import { TimelineClock } from './timeline-clock.ts';
import { IN_FLIGHT_SAMPLES, Timeline } from './timeline.ts';

const TICK_MS = 1_000;
/** A link that yields no packet for this long is lost, whatever the state of its socket. */
const IDLE_TIMEOUT_MS = 5_000;
/** Connecting may include a scan or a pairing. */
const CONNECT_TIMEOUT_MS = 45_000;
/** A connection that lasts this long resets the backoff. */
const STABLE_CONNECTION_SAMPLES = 45 * SAMPLE_RATE;

/** The state of a live device's link. After a failure it has the cause, and the delay before the next attempt. */
export type LinkStatus = { connected: true } | { connected: false; cause: string; retrySeconds: number };

/** Options of every live device. */
export interface LiveOptions {
  /** Ends the source, with a flush of the pipeline. */
  signal?: AbortSignal;
  /** Called on each connection, and on each loss or failed attempt. */
  onStatus?: (status: LinkStatus) => void;
  /** The multiple of real time at which a simulated device runs. The default is 1. */
  speed?: number;
}

/** A device that records as time passes, and so cannot be made to wait. */
export interface LiveDevice extends Device {
  /** Returns the clock time of the timeline's start, in ms since 1970. It is adjusted as the device's clock drifts. */
  readonly startMs: () => number;
}

/**
 * Creates a device behind a link that can fail. It reconnects with a backoff from 0.5 to 30 s, and emits all time
 * without audio as gaps, including a suspend of the host. It drops its oldest audio when the pipeline is 5 s behind.
 *
 * @param name - The `source` of its messages.
 * @param abilities - The commands that `Link.setRate` can carry out.
 * @param connect - Opens one link. If it throws {@link Unavailable}, the device fails with an `InputError`.
 */
export function liveDevice(
  name: string,
  abilities: DeviceAbilities,
  connect: Connect,
  options: LiveOptions = {},
): LiveDevice {
  const commands = new CommandQueue();
  let session: Session | undefined;
  const messages = new Observable<SourceMessage>((subscriber) => {
    const unsubscribed = new AbortController();
    const stopped = options.signal ? AbortSignal.any([unsubscribed.signal, options.signal]) : unsubscribed.signal;
    session = new Session(new Timeline(name, (message) => subscriber.next(message)), commands, abilities, options);
    session.run(connect, stopped).then(
      () => subscriber.complete(),
      (error: unknown) => subscriber.error(new InputError(name, error)),
    );
    return () => unsubscribed.abort();
  });
  return Object.assign(messages.pipe(dropOldest()), {
    abilities,
    startMs: () => session?.clock?.startMs ?? Date.now(),
    command(rateCommands) {
      commands.command(rateCommands);
      session?.applyDueCommand();
    },
  } satisfies Omit<LiveDevice, keyof Observable<never>>);
}

/** One subscription to a live device, over any number of connections. */
class Session {
  /** Starts with the first packet. */
  clock?: TimelineClock;
  private readonly timeline: Timeline;
  private readonly commands: CommandQueue;
  private readonly abilities: DeviceAbilities;
  private readonly onStatus: LiveOptions['onStatus'];
  private readonly speed: number;
  private connection?: AbortController;
  private link?: Link;
  private rate?: MicrophoneRate;
  private commandTimer?: NodeJS.Timeout;

  constructor(timeline: Timeline, commands: CommandQueue, abilities: DeviceAbilities, options: LiveOptions) {
    this.timeline = timeline;
    this.commands = commands;
    this.abilities = abilities;
    this.onStatus = options.onStatus;
    this.speed = options.speed ?? 1;
  }

  async run(connect: Connect, stopped: AbortSignal): Promise<void> {
    const ticker = setInterval(() => this.handleTick(), TICK_MS / this.speed);
    const backoff = new Backoff();
    stopped.addEventListener('abort', () => this.connection?.abort());
    try {
      while (!stopped.aborted) {
        const startPosition = this.now;
        const cause = await this.runConnection(connect);
        if (stopped.aborted) break;
        if (this.clock) this.timeline.expectGap('disconnected', this.now);
        if (this.now - startPosition > STABLE_CONNECTION_SAMPLES) backoff.reset();
        const delayMs = backoff.nextDelayMs();
        this.onStatus?.({ connected: false, cause, retrySeconds: delayMs / 1000 });
        await sleep(delayMs / this.speed, stopped);
      }
      this.handleSuspend();
      this.timeline.finish(this.now);
    } finally {
      clearInterval(ticker);
    }
  }

  /** Sets the rate that is due, and schedules the next command. */
  applyDueCommand(): void {
    if (!this.link) return;
    const commanded = this.commands.getRateAt(this.now);
    const isSupported = commanded === CLOSED ? this.abilities.closes : this.abilities.changesRate;
    const rate = isSupported ? commanded : SAMPLE_RATE;
    if (rate !== this.rate) {
      if (this.rate !== undefined || rate === CLOSED) this.timeline.expectGap('gated', this.now);
      this.link.setRate((this.rate = rate));
    }
    clearTimeout(this.commandTimer);
    const delayMs = (1000 * (this.commands.nextSample - this.now)) / SAMPLE_RATE / this.speed;
    if (delayMs < Infinity) this.commandTimer = setTimeout(() => this.applyDueCommand(), Math.ceil(delayMs));
  }

  /** Reads one connection until it ends, and returns the cause. */
  private async runConnection(connect: Connect): Promise<string> {
    const connection = (this.connection = new AbortController());
    const { signal } = connection;
    let watchdog: NodeJS.Timeout | undefined;
    try {
      const link = await runWithTimeout('connecting', CONNECT_TIMEOUT_MS / this.speed, () => connect(signal), signal);
      const abortIdleLink = (): void => connection.abort(new TimeoutError('waiting for a packet', IDLE_TIMEOUT_MS));
      watchdog = setTimeout(abortIdleLink, IDLE_TIMEOUT_MS / this.speed);
      for await (const packet of link.packets) {
        watchdog.refresh();
        this.handleSuspend();
        signal.throwIfAborted();
        if (!this.link) this.attachLink(link);
        this.handlePacket(packet);
      }
      signal.throwIfAborted();
      return 'the device closed the connection';
    } catch (error) {
      if (error instanceof Unavailable) throw error;
      return describeError(signal.reason ?? error);
    } finally {
      clearTimeout(watchdog);
      clearTimeout(this.commandTimer);
      this.link = this.rate = undefined;
      connection.abort();
    }
  }

  private attachLink(link: Link): void {
    this.clock ??= new TimelineClock(this.speed);
    this.link = link;
    this.onStatus?.({ connected: true });
    this.applyDueCommand();
  }

  private handlePacket(packet: Packet): void {
    if ('signals' in packet) return this.timeline.addSignals(packet.signals, this.now);
    this.clock!.followDevice(this.timeline.addAudio(packet, this.now));
    if (this.rate === packet.rate || (this.rate !== CLOSED && !this.abilities.changesRate)) this.timeline.expectAudio();
  }

  /**
   * After a suspend, emits the gap and closes the link. Its buffered audio belongs before the gap, and the gates must
   * see the new time before the microphone opens again.
   */
  private handleSuspend(): void {
    const suspendPosition = this.now;
    if (!this.clock?.applyWallClockStep()) return;
    this.link = this.rate = undefined;
    this.connection?.abort(new Error('the host was suspended, or its clock was set forward'));
    this.timeline.expectGap('disconnected', suspendPosition);
    this.timeline.flushGap(this.now);
  }

  private handleTick(): void {
    this.handleSuspend();
    this.clock?.slewToWallClock(TICK_MS);
    if (this.rate !== undefined) this.link?.setRate(this.rate);
    this.timeline.advanceTo(this.now - IN_FLIGHT_SAMPLES);
  }

  private get now(): number {
    return this.clock?.position ?? 0;
  }
}
