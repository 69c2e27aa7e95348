import { ByteReader } from '../recordings/decoding/byte-reader.ts';
import type { DeviceAbilities } from '../streams/device.ts';
import { Unavailable, type Link, type Packet } from './link.ts';
import type { LiveOptions } from './live.ts';
import { encodeFrame, FRAME_TYPES, parseAudio, parseJsonBody, parseSignals, readFrame } from './watch/frames.ts';

export const WATCH_ABILITIES: DeviceAbilities = { changesRate: true, closes: true };

const WATCH_ACTIVITIES = ['still', 'walking', 'running'];
const PROTOCOL_VERSION = 1;
/** The watch closes its microphone when a lease expires. The host renews it every second. */
const LEASE_MS = 4_000;

/** Options of a device that may be the watch app. */
export interface WatchOptions extends LiveOptions {
  /** Receives the reason each time the watch refuses to record, such as a pause by its wearer. */
  onWarning?: (message: string) => void;
}

/** Creates a link that streams audio from the watch app, over any byte stream in each direction. */
export function createWatchLink(
  incoming: AsyncIterable<Buffer>,
  send: (bytes: Buffer) => void,
  onWarning?: WatchOptions['onWarning'],
): Link {
  return {
    packets: readPackets(new ByteReader(incoming), onWarning),
    setRate(rate) {
      const body = Buffer.alloc(4);
      body.writeUInt16LE(rate, 0);
      body.writeUInt16LE(LEASE_MS, 2);
      send(encodeFrame(FRAME_TYPES.lease, body));
    },
  };
}

/** @throws RangeError if one of `names` is an activity that the watch never reports, whose gate could never close. */
export function assertWatchActivities(names: readonly string[] = []): void {
  const unknownName = names.find((name) => !WATCH_ACTIVITIES.includes(name.trim().toLowerCase()));
  if (unknownName === undefined) return;
  throw new RangeError(
    `the watch never reports the activity "${unknownName}"; expected ${WATCH_ACTIVITIES.join(', ')}`,
  );
}

/** @throws {@link Unavailable} if the `version` of a signals frame is not this release's. */
export function assertProtocolVersion(version: unknown): void {
  if (version === PROTOCOL_VERSION) return;
  throw new Unavailable(
    `the watch app speaks protocol ${JSON.stringify(version)}, but this release needs ${PROTOCOL_VERSION}; ` +
      "install this release's app",
  );
}

async function* readPackets(reader: ByteReader, onWarning: WatchOptions['onWarning']): AsyncGenerator<Packet> {
  let closedReason: unknown;
  for (let frame; (frame = await readFrame(reader));) {
    if (frame.type === FRAME_TYPES.pcm || frame.type === FRAME_TYPES.muLaw) {
      yield parseAudio(frame);
      continue;
    }
    if (frame.type !== FRAME_TYPES.signals) throw new Error(`the watch sent a frame of the unknown type ${frame.type}`);
    const fields = parseJsonBody(frame);
    assertProtocolVersion(fields.version);
    if (typeof fields.closedReason === 'string' && fields.closedReason !== closedReason) {
      onWarning?.(`the microphone is closed: ${fields.closedReason}`);
    }
    closedReason = fields.closedReason;
    yield { signals: parseSignals(fields) };
  }
}
