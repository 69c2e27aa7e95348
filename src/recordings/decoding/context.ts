import type { GapEvent } from '../../common/events.ts';
import type { AudioBlock } from '../../streams/messages.ts';
import type { TimeRange } from '../trim.ts';
import type { WarningListener } from './encoding.ts';

export interface DecodeOptions {
  /** Use only this channel, counted from 1. By default the channels are mixed. */
  channel?: number;
  /** Use this audio track, counted from 1. The default is the container's default track. */
  track?: number;
  /** Read the input as headerless mono s16le at this rate, in Hz. */
  rawRate?: number;
  /** Receives the approximate duration in seconds before the first block, if the input declares one. */
  onDuration?: (seconds: number) => void;
  /** Receives a message about damage or unread tracks. The default is `process.emitWarning`. */
  onWarning?: WarningListener;
}

/** What the decoders of one input share. Its listeners take messages without the input's name. */
export interface DecodeContext extends DecodeOptions, TimeRange {
  source: string;
  signal: AbortSignal;
  onWarning: WarningListener;
  onDamage: WarningListener;
}

export type DecodedMessage = AudioBlock | GapEvent;
