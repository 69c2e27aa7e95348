// The frames that the watch app exchanges with a host and with its runtime. docs/watch-protocol.md specifies them.
// The runtime bundles this file, so it imports no Node module.
import { SAMPLE_RATE } from '../../dsp/grid.ts';
import { decodeInt16, decodeMuLaw } from '../../dsp/pcm.ts';
import type { ByteReader } from '../../recordings/decoding/byte-reader.ts';
import { PROBE_RATE } from '../../streams/device.ts';
import type { Signals } from '../../streams/messages.ts';
import type { AudioPacket } from '../link.ts';

export const FRAME_TYPES = {
  lease: 1,
  signals: 2,
  pcm: 3,
  muLaw: 4,
  subscribe: 5,
  events: 6,
  configure: 7,
  getStatus: 8,
  status: 9,
  caughtUp: 10,

  commitment: 16,
  hostKey: 17,
  watchKey: 18,
  watchProofs: 19,
  hostProof: 20,
  ciphertext: 21,

  ready: 32,
  history: 33,
  start: 34,
  capture: 35,
  idle: 36,
  stop: 37,
  event: 38,
  commit: 39,
  problem: 40,
} as const;

export interface Frame {
  type: number;
  body: Buffer;
}

/** A byte stream in each direction. */
export interface Duplex {
  incoming: AsyncIterable<Buffer>;
  send: (bytes: Buffer) => void;
}

const HEADER_BYTES = 3;
const MAX_BODY_BYTES = 65_535;
const AUDIO_HEADER_BYTES = 8;

/** @throws RangeError if `body` exceeds 65,535 bytes. A string is encoded as UTF-8. */
export function encodeFrame(type: number, body: Buffer | string = ''): Buffer {
  const bytes = typeof body === 'string' ? Buffer.from(body) : body;
  if (bytes.length > MAX_BODY_BYTES) throw new RangeError(`a frame of ${bytes.length} bytes exceeds ${MAX_BODY_BYTES}`);
  return Buffer.concat([Buffer.from([type, bytes.length & 255, bytes.length >> 8]), bytes]);
}

/** Returns the next frame, or undefined if the stream ends before it is complete. */
export async function readFrame(reader: ByteReader): Promise<Frame | undefined> {
  const header = await reader.read(HEADER_BYTES);
  if (header.length < HEADER_BYTES) return undefined;
  const length = header.readUInt16LE(1);
  const body = await reader.read(length);
  return body.length < length ? undefined : { type: header[0], body };
}

/** Decodes a `pcm` or `muLaw` frame. */
export function parseAudio({ type, body }: Frame): AudioPacket {
  const rate = body.length > AUDIO_HEADER_BYTES ? body.readUInt16LE(0) : NaN;
  if (rate !== PROBE_RATE && rate !== SAMPLE_RATE) {
    throw new Error(`the watch sent a damaged audio frame: expected a rate of 4000 or 16000 Hz, got ${rate}`);
  }
  const decode = type === FRAME_TYPES.pcm ? decodeInt16 : decodeMuLaw;
  return { rate, deviceSample: body.readUIntLE(2, 6), samples: decode(body.subarray(AUDIO_HEADER_BYTES)) };
}

/** Decodes a frame whose body is a JSON object. */
export function parseJsonBody({ type, body }: Frame): Record<string, unknown> {
  try {
    return { ...(JSON.parse(body.toString()) as object) };
  } catch (cause) {
    throw new Error(`the watch sent a damaged frame of type ${type}: expected JSON`, { cause });
  }
}

/** Converts the fields of a `signals` frame. Each unknown signal is marked unavailable, so that its gate closes. */
export function parseSignals(fields: Record<string, unknown>): Signals {
  const { worn, wifi, nearbyWifi, activity, battery } = fields;
  const signals: Signals = {
    worn: typeof worn === 'boolean' ? worn : undefined,
    wifi: typeof wifi === 'string' || wifi === null ? wifi : undefined,
    nearbyWifi: Array.isArray(nearbyWifi) ? nearbyWifi.map(String) : undefined,
    activity: typeof activity === 'string' ? activity : undefined,
    battery: typeof battery === 'number' ? battery : undefined,
  };
  for (const name of ['worn', 'wifi', 'activity'] as const) {
    const reason = (fields.unavailable as Record<string, unknown> | undefined)?.[name];
    if (typeof reason === 'string') (signals.unavailable ??= {})[name] = reason;
    else if (signals[name] === undefined) (signals.unavailable ??= {})[name] = `the watch does not report "${name}"`;
  }
  return signals;
}
