import { SAMPLE_RATE } from '../dsp/grid.ts';
import type { GapEvent, GapReason, RecordingEvent } from '../common/events.ts';

/** Contiguous mono audio. Blocks may have any length: results do not depend on it. */
export interface AudioBlock {
  type: 'audio';
  /** The path as given, or the device. */
  source: string;
  /** From -1 to 1. The pipeline may keep the array, so a source must not write to it again. */
  samples: Float32Array;
  /** The sample rate in Hz. */
  rate: number;
  /** The index of the first sample on the timeline, at `rate`. */
  startSample: number;
  /**
   * If true, a window that ends in this block is emitted at once. Otherwise it waits 1 s, to absorb a short final tail.
   */
  live?: boolean;
}

/** The wearer's state, as a device reports it. An unknown value is absent. */
export interface Signals {
  worn?: boolean;
  /** The Wi-Fi network's name; `null` on none, and empty on one whose name is withheld. */
  wifi?: string | null;
  /** The names of the Wi-Fi networks that a recent scan found. */
  nearbyWifi?: string[];
  activity?: string;
  /** In percent. */
  battery?: number;
  /** The reason why a signal is unknown, such as a permission that was denied. */
  unavailable?: { worn?: string; wifi?: string; activity?: string };
}

/** An update of a device's signals, which the context gates read. */
export interface SignalsMessage {
  type: 'signals';
  source: string;
  /** The time from which `signals` apply, in seconds on the timeline. */
  start: number;
  signals: Signals;
}

/** A message from a source. The first, which may be an empty block, gives the source's name and starts its timeline. */
export type SourceMessage = AudioBlock | GapEvent | RecordingEvent | SignalsMessage;

export function createGap(source: string, start: number, end: number, reason: GapReason): GapEvent {
  return { type: 'gap', source, start, end, reason };
}

/** Creates a block of no samples, which starts a timeline that may have no audio. */
export function createEmptyBlock(source: string): AudioBlock {
  return { type: 'audio', source, samples: new Float32Array(0), rate: SAMPLE_RATE, startSample: 0 };
}

export const getBlockStart = ({ startSample, rate }: AudioBlock): number => startSample / rate;
export const getBlockEnd = ({ startSample, samples, rate }: AudioBlock): number =>
  (startSample + samples.length) / rate;
