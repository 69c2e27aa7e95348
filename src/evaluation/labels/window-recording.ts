import { repeatToLength } from '../../dsp/arrays.ts';
import { SAMPLE_RATE, WINDOW_SAMPLES } from '../../dsp/grid.ts';
import type { WarningListener } from '../../recordings/decoding/encoding.ts';
import { applyGain, detectInSamples, selectMajorityLabel } from '../detect-samples.ts';
import type { WindowOutcome } from '../recording-result.ts';
import { compareStarts, SpanSet } from '../spans.ts';
import { cutExcerpts } from './excerpts.ts';
import type { LabelledRecording } from './recording.ts';
import { groupWindows } from './roles.ts';
import type { LabelledWindow } from './window-table.ts';

/** Creates a labelled recording from the rows of a window table that name it. Each window is analyzed in isolation. */
export function createWindowRecording(
  windows: readonly LabelledWindow[],
  onWarning?: WarningListener,
): LabelledRecording {
  const [{ path, row: firstRow }] = windows;
  const file = firstRow.getText('file');
  return {
    file,
    path,
    hasTurns: false,
    isWindowed: true,
    getColumnValues: (column) =>
      firstRow.hasColumn(column) ? [...new Set(windows.map(({ row }) => row.getText(column)))] : [],

    async score(options) {
      const outcomes: WindowOutcome[] = [];
      for await (const [{ start, end, label, row }, excerpt] of cutExcerpts(windows, { onWarning })) {
        const samples = options.loop ? repeatToLength(excerpt, Math.max(excerpt.length, WINDOW_SAMPLES)) : excerpt;
        const predicted = selectMajorityLabel(await detectInSamples(applyGain(samples, options.gainDb), options));
        const getColumnValue = (column: string): string => row.getText(column);
        outcomes.push({ recording: file, start, end, truth: label, predicted, getColumnValue });
      }
      outcomes.sort(compareStarts);
      return {
        windows: outcomes,
        truth: groupWindows(outcomes.filter(({ truth }) => truth === 'conversation')),
        detected: groupWindows(outcomes.filter(({ predicted }) => predicted === 'conversation')),
        ranges: new SpanSet(outcomes).list(),
      };
    },

    async *readExcerpts(maxSeconds) {
      const maxSamples = maxSeconds * SAMPLE_RATE;
      for await (const [{ label }, excerpt] of cutExcerpts(windows, { onWarning })) {
        for (let index = 0; index < Math.max(1, Math.round(excerpt.length / maxSamples)); index++) {
          yield { label, samples: excerpt.subarray(index * maxSamples, (index + 1) * maxSamples) };
        }
      }
    },
  };
}
