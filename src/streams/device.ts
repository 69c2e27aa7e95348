import type { Observable } from 'rxjs';
import { SAMPLE_RATE } from '../dsp/grid.ts';
import type { SourceMessage } from './messages.ts';

/** The rate of a microphone that is off. */
export const CLOSED = 0;
/** The low sample rate, in Hz, at which a gate measures the level. */
export const PROBE_RATE = 4_000;
/** A microphone's sample rate in Hz: 0 (off), 4000 or 16000. */
export type MicrophoneRate = typeof CLOSED | typeof PROBE_RATE | typeof SAMPLE_RATE;

/** Sets a microphone's sample rate from a position on the timeline. */
export interface RateCommand {
  /** The index of the first sample to which it applies, at 16 kHz. */
  atSample: number;
  rate: MicrophoneRate;
}

/**
 * The rate changes that a device implements. Dropping or decimating samples on the host saves no power, and is
 * excluded.
 */
export interface DeviceAbilities {
  changesRate: boolean;
  closes: boolean;
}

/**
 * A source that accepts rate commands. It serves one subscription at a time, and its initial rate is 16 kHz by default.
 */
export interface Device extends Observable<SourceMessage> {
  readonly abilities: DeviceAbilities;
  /** Schedules `commands`, which replace all pending commands at or after the first one's `atSample`. */
  readonly command: (commands: readonly RateCommand[]) => void;
}

/** A device's pending rate commands. Calls to `getRateAt` must be in ascending sample order. */
export class CommandQueue {
  private rate: MicrophoneRate = SAMPLE_RATE;
  private pending: RateCommand[] = [];

  command(commands: readonly RateCommand[]): void {
    if (commands.length > 0)
      this.pending = [...this.pending.filter(({ atSample }) => atSample < commands[0].atSample), ...commands];
  }

  getRateAt(sample: number): MicrophoneRate {
    while (this.nextSample <= sample) this.rate = this.pending.shift()!.rate;
    return this.rate;
  }

  get nextSample(): number {
    return this.pending.at(0)?.atSample ?? Infinity;
  }
}
