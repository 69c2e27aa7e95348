import type { GapReason } from '../common/events.ts';
import type { MicrophoneRate } from '../streams/device.ts';
import type { Signals } from '../streams/messages.ts';

/** Mono audio from a link. */
export interface AudioPacket {
  /** From -1 to 1. They are copied on arrival, so the link may reuse the array. */
  samples: Float32Array;
  /** In Hz. */
  rate: number;
  /** The packet's start on the device's clock, in samples at 16 kHz from any origin. A jump means lost audio. */
  deviceSample: number;
  /** The reason for a jump before this packet. The default is `dropped`. */
  after?: GapReason;
}

/** What a link yields: audio, or what the device reports of its wearer. */
export type Packet = AudioPacket | { signals: Signals };

/** One connection to a device. */
export interface Link {
  /**
   * Must yield a packet at least every 2 s, with empty signals if there is nothing else. Signals with no audio for
   * 3 s, while the microphone should be open, become a `muted` gap.
   */
  packets: AsyncIterable<Packet>;
  /** Called on connecting, on each change of rate, and every second, which renews a watch's lease. */
  setRate(rate: MicrophoneRate): void;
}

/** Opens a link. When `signal` aborts, the link must close and its `packets` must end. */
export type Connect = (signal: AbortSignal) => Promise<Link>;

/** A failure that a retry cannot fix, such as a program that is not installed. It ends the device. */
export class Unavailable extends Error {}

/** What `talkspan devices` lists for one kind of source. */
export interface DiscoveryResult {
  found: { source: string; description: string }[];
  /** Why the kind is unavailable, if it is. */
  missing?: string;
}
