import { addAbortSignal, Readable } from 'node:stream';
import { SAMPLE_RATE } from '../dsp/grid.ts';
import { decodeInt16, decodeMuLaw } from '../dsp/pcm.ts';
import { assertPeersInstalled } from '../io/package.ts';
import type { DeviceAbilities } from '../streams/device.ts';
import { ArrivalClock } from './arrival-clock.ts';
import { Unavailable, type AudioPacket, type Link } from './link.ts';
import { subscribeToNotifications, getCharacteristic, raceWithSignal, type Characteristic } from './noble.ts';

const formatOmiUuid = (shortId: string): string => `19b1${shortId}e8f2537e4f6cd104768a1214`;
export const OMI_SERVICE = formatOmiUuid('0000');
export const OMI_ABILITIES: DeviceAbilities = { changesRate: false, closes: false };
const [AUDIO, CODEC, BATTERY] = [formatOmiUuid('0001'), formatOmiUuid('0002'), '2a19'];
const HEARTBEAT_MS = 2_000;
const MAX_FRAGMENTS = 32;

export interface OmiCodec {
  rate: number;
  frameSamples: number;
  decode(frame: Buffer): Float32Array;
  free?(): void;
}

/**
 * Opens the link to a connected pendant. The pendant stops sending audio in silence, so the link reads a characteristic
 * every 2 s and yields it as signals, which advances the timeline as `muted`.
 */
export async function openOmiLink(
  characteristics: ReadonlyMap<string, Characteristic>,
  disconnected: AbortSignal,
): Promise<Link> {
  const codecId = getCharacteristic(characteristics, CODEC);
  const frames = new OmiFrames(await loadOmiCodec((await raceWithSignal(disconnected, codecId.readAsync()))[0]));
  const packets = addAbortSignal(disconnected, new Readable({ objectMode: true, read() {} }));
  const handleError = (error: unknown): void => void packets.destroy(error as Error);

  const battery = characteristics.get(BATTERY);
  const pollBattery = (): void =>
    void raceWithSignal(disconnected, (battery ?? codecId).readAsync()).then(
      ([level]) => packets.push({ signals: battery ? { battery: level } : {} }),
      handleError,
    );
  const heartbeat = setInterval(pollBattery, HEARTBEAT_MS);
  packets.on('error', () => {}).on('close', () => clearInterval(heartbeat));

  async function forwardAudio(): Promise<void> {
    for await (const bytes of await subscribeToNotifications(getCharacteristic(characteristics, AUDIO), disconnected)) {
      for (const packet of frames.take(bytes)) packets.push(packet);
    }
  }
  forwardAudio()
    .catch(handleError)
    .finally(() => frames.codec.free?.())
    .catch(handleError);
  return { packets, setRate() {} };
}

/** @throws {@link Unavailable} if `id` is an unknown codec, or is Opus and opus-decoder is not installed. */
export async function loadOmiCodec(id: number): Promise<OmiCodec> {
  if (id === 0 || id === 1) return { rate: SAMPLE_RATE / (id + 1), frameSamples: 160, decode: decodeInt16 };
  if (id === 10 || id === 11) return { rate: SAMPLE_RATE / (id - 9), frameSamples: 160, decode: decodeMuLaw };
  if (id !== 20 && id !== 21) throw new Unavailable(`the pendant's codec is ${id}; expected 0, 1, 10, 11, 20 or 21`);
  try {
    assertPeersInstalled('an Omi pendant', 'opus-decoder');
  } catch (cause) {
    throw new Unavailable((cause as Error).message, { cause });
  }
  const { OpusDecoder } = await import('opus-decoder');
  const opus = new OpusDecoder({ sampleRate: SAMPLE_RATE, channels: 1 });
  await opus.ready;
  return {
    rate: SAMPLE_RATE,
    frameSamples: id === 20 ? 160 : 320,
    decode: (frame) => opus.decodeFrame(frame).channelData[0],
    free: () => opus.free(),
  };
}

/**
 * Reassembles frames from notifications, each a 16-bit counter, a fragment index and a payload. Nothing marks a
 * frame's end, so a frame is decoded when the next begins.
 */
export class OmiFrames {
  readonly codec: OmiCodec;
  private readonly clock = new ArrivalClock();
  private fragments: Buffer[] = [];
  private fragmentsPerFrame = 1;
  private expectedCounter?: number;
  private hasLostAudio = false;

  constructor(codec: OmiCodec) {
    this.codec = codec;
  }

  take(notification: Buffer): AudioPacket[] {
    if (notification.length < 3) return [];
    const [counter, index] = [notification.readUInt16LE(0), notification[2]];
    const missedCount = (counter - (this.expectedCounter ?? counter)) & 0xffff;
    this.expectedCounter = (counter + 1) & 0xffff;

    // After a loss, the current frame is complete only if it has as many fragments as the previous one.
    const isComplete = missedCount === 0 ? index === 0 : this.fragments.length >= this.fragmentsPerFrame;
    const packets = isComplete && this.fragments.length > 0 ? this.finishFrame() : [];
    if (missedCount > 0) this.skipFrames((this.fragments.splice(0).length + missedCount) / this.fragmentsPerFrame);
    if (index === this.fragments.length && index < MAX_FRAGMENTS) this.fragments.push(notification.subarray(3));
    else this.skipFrames(1 / this.fragmentsPerFrame);
    return packets;
  }

  private finishFrame(): AudioPacket[] {
    const { codec } = this;
    const count = this.fragments.length;
    const samples = codec.decode(Buffer.concat(this.fragments.splice(0)));
    if (samples.length !== codec.frameSamples) {
      this.skipFrames(1);
      return [];
    }
    const after = this.hasLostAudio ? 'dropped' : 'muted';
    [this.fragmentsPerFrame, this.hasLostAudio] = [count, false];
    return [{ samples, rate: codec.rate, deviceSample: this.clock.assignStart(this.frameLength), after }];
  }

  private skipFrames(frameCount: number): void {
    this.hasLostAudio = true;
    this.clock.skip(Math.round(frameCount * this.frameLength));
  }

  private get frameLength(): number {
    return (this.codec.frameSamples * SAMPLE_RATE) / this.codec.rate;
  }
}
