import { concat } from '../../dsp/arrays.ts';
import { FRAMES_PER_SECOND, SAMPLE_RATE, WINDOW_SECONDS } from '../../dsp/grid.ts';
import { measureLevelDbfs } from '../../dsp/level.ts';
import { PROBE_RATE } from '../../streams/device.ts';
import type { GatePolicyFactory } from './policy.ts';

/**
 * The gate policy of Liang et al., section 7.2.1: it probes for 1 s at 4 kHz and, if the level exceeds a threshold,
 * records for 30 s at 16 kHz.
 *
 * @param thresholdDbfs - The threshold in dBFS, such as `talkspan calibrate` prints.
 */
export function fixedPolicy(thresholdDbfs: number): GatePolicyFactory {
  return () => {
    let probeFrames: Float32Array[] = [];
    return {
      restart() {
        probeFrames = [];
        return PROBE_RATE;
      },
      processFrame({ probe, samples }) {
        if (samples) probeFrames = [];
        if (samples || probeFrames.push(probe) < FRAMES_PER_SECOND) return undefined;
        const isAboveThreshold = measureLevelDbfs(concat(probeFrames.splice(0))) > thresholdDbfs;
        return isAboveThreshold ? [[SAMPLE_RATE, WINDOW_SECONDS], [PROBE_RATE]] : undefined;
      },
    };
  };
}
