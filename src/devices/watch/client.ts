import { inflateSync } from 'node:zlib';
import type { TalkspanEvent } from '../../common/events.ts';
import { runWithTimeout } from '../../common/timeout.ts';
import type { GateSettings } from '../../operators/gate/settings.ts';
import { ByteReader } from '../../recordings/decoding/byte-reader.ts';
import { Unavailable } from '../link.ts';
import { assertProtocolVersion } from '../watch.ts';
import { encodeFrame, FRAME_TYPES, parseJsonBody, readFrame, type Duplex, type Frame } from './frames.ts';

/** The watch sends signals every 1.5 s. */
const IDLE_TIMEOUT_MS = 10_000;
/** The watch ends a session after 15 s without a request. */
const KEEPALIVE_MS = 3_000;
const CONNECT_TIMEOUT_MS = 45_000;
const MAX_BATCH_BYTES = 2 ** 20;
export const WATCH_ID_PATTERN = /^[0-9a-f]{12}$/;

/** A way to reach one watch, any number of times. */
export interface WatchTransport {
  /** Opens an authenticated connection, which lasts until `signal` aborts. */
  connect(signal: AbortSignal): Promise<Duplex>;
  /** Releases what would keep the process alive. */
  close(): void;
}

/** What the watch's screen shows, and its stored gates. */
export interface WatchStatus {
  id: string;
  paused: boolean;
  microphoneOpen: boolean;
  /** Whether a host is receiving audio. */
  streaming: boolean;
  inConversation: boolean;
  /** The length of the conversations that started today. */
  secondsToday: number;
  /** The sequence number of the newest event, or 0. */
  lastSequence: number;
  /** Why the watch is not listening, if it should be. */
  problem: string | null;
  settings: GateSettings;
}

/** An event, and its number among all the events of its watch. */
export interface NumberedEvent {
  sequence: number;
  event: TalkspanEvent;
}

export interface EventBatch {
  events: NumberedEvent[];
  /** Present when the watch has sent all that it holds up to this sequence number, and has nothing newer. */
  caughtUpSequence?: number;
}

/** One session with the watch app, for everything but audio. Only one of its calls may be pending at a time. */
export class WatchClient implements Disposable {
  /** Twelve hexadecimal digits, which the app creates when it is installed. */
  id = '';
  private readonly reader: ByteReader;
  private readonly send: Duplex['send'];
  private readonly connection: AbortController;
  private keepalive?: NodeJS.Timeout;

  private constructor({ incoming, send }: Duplex, connection: AbortController) {
    this.reader = new ByteReader(incoming);
    this.send = send;
    this.connection = connection;
  }

  /**
   * Connects, and reads the watch's ID.
   *
   * @param signal - Closes the connection. A pending call then rejects.
   * @throws {@link Unavailable} if the app is from a release that this one cannot use.
   */
  static async connect(transport: Pick<WatchTransport, 'connect'>, signal?: AbortSignal): Promise<WatchClient> {
    const connection = new AbortController();
    signal?.addEventListener('abort', () => connection.abort(signal.reason), { signal: connection.signal });
    try {
      const connect = (): Promise<Duplex> => transport.connect(connection.signal);
      const client = new WatchClient(
        await runWithTimeout('connecting', CONNECT_TIMEOUT_MS, connect, signal),
        connection,
      );
      const { version, id } = parseJsonBody(await client.readNextFrame());
      assertProtocolVersion(version);
      if (typeof id !== 'string' || !WATCH_ID_PATTERN.test(id)) {
        throw new Unavailable("the watch app is from a release that only streams audio; install this release's app");
      }
      client.id = id;
      return client;
    } catch (error) {
      connection.abort();
      throw error;
    }
  }

  getStatus(): Promise<WatchStatus> {
    return this.requestStatus(encodeFrame(FRAME_TYPES.getStatus));
  }

  /** Replaces the gates that the watch stores, and resolves once they are stored. */
  configure(settings: GateSettings): Promise<WatchStatus> {
    return this.requestStatus(encodeFrame(FRAME_TYPES.configure, JSON.stringify(settings)));
  }

  /**
   * Yields stored events in order, and then each new one. It throws when the link is lost.
   *
   * @param afterSequence - Only later events are sent. Without it, only new events are, preceded by the current run's
   *   `begin` and by the `conversation_start` of a conversation in progress.
   */
  async *readEvents(afterSequence?: number): AsyncGenerator<EventBatch, never> {
    const body = Buffer.alloc(afterSequence === undefined ? 0 : 6);
    if (afterSequence !== undefined) body.writeUIntLE(afterSequence, 0, 6);
    this.send(encodeFrame(FRAME_TYPES.subscribe, body));
    this.keepalive = setInterval(() => this.send(encodeFrame(FRAME_TYPES.getStatus)), KEEPALIVE_MS).unref();
    for (;;) {
      const { type, body } = await this.readNextFrame();
      if (type === FRAME_TYPES.events) yield { events: parseEventLines(body) };
      else if (type === FRAME_TYPES.caughtUp) yield { events: [], caughtUpSequence: body.readUIntLE(0, 6) };
    }
  }

  [Symbol.dispose](): void {
    clearInterval(this.keepalive);
    this.connection.abort();
  }

  private async requestStatus(request: Buffer): Promise<WatchStatus> {
    this.send(request);
    for (;;) {
      const frame = await this.readNextFrame();
      if (frame.type !== FRAME_TYPES.status) continue;
      const status = parseJsonBody(frame);
      return { ...status, settings: JSON.parse((status.settings as string) || '{}') as GateSettings } as WatchStatus;
    }
  }

  private async readNextFrame(): Promise<Frame> {
    const { signal } = this.connection;
    const frame = await runWithTimeout('waiting for the watch', IDLE_TIMEOUT_MS, () => readFrame(this.reader), signal);
    if (!frame) throw new Error('the watch closed the connection');
    return frame;
  }
}

/** A line that the watch's storage corrupted is omitted, so that it cannot block every later event. */
function parseEventLines(compressed: Buffer): NumberedEvent[] {
  const lines = inflateSync(compressed, { maxOutputLength: MAX_BATCH_BYTES }).toString().split('\n');
  return lines.flatMap((line) => {
    const [, sequence, json] = /^(\d+) (\{.*\})$/s.exec(line) ?? [];
    try {
      return json ? [{ sequence: Number(sequence), event: JSON.parse(json) as TalkspanEvent }] : [];
    } catch {
      return [];
    }
  });
}
