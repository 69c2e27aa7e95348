import { SAMPLE_RATE } from '../dsp/grid.ts';

/** Audio that arrives later than this is taken to follow a loss, not a delay. */
const MAX_LAG_SAMPLES = SAMPLE_RATE;
/** How much slower than the host's clock a device's may run without a gap. Crystals differ by a tenth of this. */
const MAX_DRIFT_RATIO = 0.001;

/** Positions audio for a device that sends no timestamps: contiguously, until it falls 1 s behind the host's clock. */
export class ArrivalClock {
  private position?: number;
  /** The lag that is attributed to a slow device clock. */
  private driftSamples = 0;

  /** Returns the start of a block that has just arrived. The start and `length` are in samples at 16 kHz. */
  assignStart(length: number): number {
    const arrivalStart = Math.round((performance.now() * SAMPLE_RATE) / 1000 - length - this.driftSamples);
    const lag = arrivalStart - (this.position ?? -Infinity);
    const start = lag > MAX_LAG_SAMPLES ? arrivalStart : this.position!;
    if (lag > 0) this.driftSamples += MAX_DRIFT_RATIO * length;
    this.position = start + length;
    return start;
  }

  /** Advances the position over `length` samples that are known to be lost. */
  skip(length: number): void {
    if (this.position !== undefined) this.position += length;
  }
}
