import { SAMPLE_RATE } from '../dsp/grid.ts';

/** Exact zeros for longer than this, counted at 16 kHz, are a muted microphone and not a quiet room. */
const MAX_ZERO_SAMPLES = SAMPLE_RATE;

/** Recognizes a microphone that the system has silenced, as Android does during a call. */
export class MuteDetector {
  private zeroSampleCount = 0;

  /** Takes the next block, at `rate` Hz, and returns whether the audio has now been all zeros for over 1 s. */
  isMutedAfter(samples: Float32Array, rate: number): boolean {
    const isSilent = samples.every((sample) => sample === 0);
    this.zeroSampleCount = isSilent ? this.zeroSampleCount + (samples.length * SAMPLE_RATE) / rate : 0;
    return this.zeroSampleCount > MAX_ZERO_SAMPLES;
  }
}
