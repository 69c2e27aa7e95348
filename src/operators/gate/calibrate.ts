import { tap, type Observable } from 'rxjs';
import { SAMPLE_RATE } from '../../dsp/grid.ts';
import { decimate, measureLevelDbfs } from '../../dsp/level.ts';
import type { ModelOptions } from '../../models/model.ts';
import { PROBE_RATE } from '../../streams/device.ts';
import type { SourceMessage } from '../../streams/messages.ts';
import { fft } from '../fft.ts';
import { fsd } from '../fsd.ts';
import { fusion } from '../fusion/fusion.ts';
import type { Step } from '../messages.ts';
import { resample } from '../resample.ts';
import { window } from '../window.ts';

/** Returns the level in dBFS of each second of the conversation windows in `audio`, as `fixedPolicy` measures it. */
export async function measureConversationLevels(
  audio: Observable<SourceMessage>,
  options: ModelOptions = {},
): Promise<number[]> {
  const pendingLevels: { start: number; dbfs: number }[] = [];
  const measureStep = ({ start, samples }: Step): void => {
    const probe = decimate(samples, SAMPLE_RATE / PROBE_RATE);
    for (let offset = 0; offset + PROBE_RATE <= probe.length; offset += PROBE_RATE) {
      pendingLevels.push({
        start: start + offset / PROBE_RATE,
        dbfs: measureLevelDbfs(probe.subarray(offset, offset + PROBE_RATE)),
      });
    }
  };
  const levels: number[] = [];
  await audio
    .pipe(
      resample(),
      window(),
      tap((message) => message.type === 'step' && measureStep(message)),
      fft(options),
      fsd(options),
      fusion(options),
    )
    .forEach((message) => {
      if (message.type !== 'window') return;
      const windowLevels = pendingLevels.splice(0, pendingLevels.findLastIndex(({ start }) => start < message.end) + 1);
      if (message.label === 'conversation') levels.push(...windowLevels.map(({ dbfs }) => dbfs));
    });
  return levels;
}
