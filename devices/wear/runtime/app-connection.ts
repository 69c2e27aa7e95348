import type { GapReason, TalkspanEvent } from '../../../src/common/events.ts';
import type { AudioPacket } from '../../../src/devices/link.ts';
import {
  encodeFrame,
  FRAME_TYPES,
  parseAudio,
  parseJsonBody,
  parseSignals,
  readFrame,
  type Duplex,
  type Frame,
} from '../../../src/devices/watch/frames.ts';
import { ByteReader } from '../../../src/recordings/decoding/byte-reader.ts';
import type { MicrophoneRate } from '../../../src/streams/device.ts';
import type { Signals } from '../../../src/streams/messages.ts';

const IDLE_REASONS = ['gated', 'muted'] as const;
const FLAG_CONTEXT_CLOSED = 1;
const FLAG_NEEDS_WIFI = 2;

export interface StartMessage {
  /** The newest stored events. */
  history: TalkspanEvent[];
  source: string;
  timezone: string;
  /** The Unix time, in ms, from which the app counts `deviceSample`. */
  nowMs: number;
  /** `GateSettings` as JSON, or empty for the defaults. */
  settings: string;
}

export interface CaptureRequest {
  rate: MicrophoneRate;
  /** How many 100 ms frames to record, or to wait if `rate` is 0. The app records fewer if a signal changes. */
  frameCount: number;
  /** Makes the app refuse to stream audio too. */
  isContextClosed: boolean;
  needsWifi: boolean;
}

/** The microphone was closed until `endSample`, on the app's clock. */
export interface IdleReply {
  endSample: number;
  reason: GapReason;
}

/** The runtime's side of its frames with the app. */
export class AppConnection {
  /** The latest signals. The object is replaced when they change. */
  signals: Signals = {};
  private readonly reader: ByteReader;
  private readonly send: Duplex['send'];
  private utcOffsetMs = 0;
  private pendingEvents: Buffer[] = [];

  constructor({ incoming, send }: Duplex) {
    this.reader = new ByteReader(incoming);
    this.send = send;
  }

  getUtcOffsetMs(): number {
    return this.utcOffsetMs;
  }

  async waitForStart(): Promise<StartMessage> {
    this.send(encodeFrame(FRAME_TYPES.ready));
    const history: TalkspanEvent[] = [];
    for (let frame; (frame = await this.readReply());) {
      if (frame.type === FRAME_TYPES.start) return { ...(parseJsonBody(frame) as unknown as StartMessage), history };
      try {
        history.push(parseJsonBody(frame) as unknown as TalkspanEvent);
      } catch {
        // One corrupt stored event must not prevent every later start.
      }
    }
    throw new Error('the app closed the connection before the start frame');
  }

  /** Requests the next frames of audio, or a wait. It returns undefined when the run must end. */
  async capture(request: CaptureRequest): Promise<AudioPacket | IdleReply | undefined> {
    const { rate, frameCount, isContextClosed, needsWifi } = request;
    const flags = (isContextClosed ? FLAG_CONTEXT_CLOSED : 0) | (needsWifi ? FLAG_NEEDS_WIFI : 0);
    this.send(encodeFrame(FRAME_TYPES.capture, Buffer.from([rate & 255, rate >> 8, frameCount, flags])));
    const frame = await this.readReply();
    if (!frame || frame.type === FRAME_TYPES.stop) return undefined;
    if (frame.type !== FRAME_TYPES.idle) return parseAudio(frame);
    return { endSample: frame.body.readUIntLE(0, 6), reason: IDLE_REASONS[frame.body[6]] };
  }

  /** Events that are emitted together are committed together, so a crash cannot separate a window from its gap. */
  sendEvent(event: TalkspanEvent): void {
    const pendingCount = this.pendingEvents.push(encodeFrame(FRAME_TYPES.event, JSON.stringify(event)));
    if (pendingCount === 1) setImmediate(() => this.commitEvents());
  }

  commitEvents(): void {
    if (this.pendingEvents.length === 0) return;
    this.send(Buffer.concat([...this.pendingEvents.splice(0), encodeFrame(FRAME_TYPES.commit)]));
  }

  /** Sets the text that the wearer is shown. An empty string clears it. */
  sendProblem(text: string): void {
    this.send(encodeFrame(FRAME_TYPES.problem, text));
  }

  /** Returns the next frame other than signals, which it applies. */
  private async readReply(): Promise<Frame | undefined> {
    for (;;) {
      const frame = await readFrame(this.reader);
      if (frame?.type !== FRAME_TYPES.signals) return frame;
      const fields = parseJsonBody(frame);
      this.signals = parseSignals(fields);
      this.utcOffsetMs = fields.utcOffsetMs as number;
    }
  }
}
