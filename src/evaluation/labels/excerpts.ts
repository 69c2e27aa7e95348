import type { Observable } from 'rxjs';
import type { Span } from '../../common/events.ts';
import { concat } from '../../dsp/arrays.ts';
import { SAMPLE_RATE } from '../../dsp/grid.ts';
import { resample } from '../../operators/resample.ts';
import { replay, type ReplayOptions } from '../../recordings/replay.ts';
import { getMessageEnd } from '../../recordings/trim.ts';
import { secondsToSamples } from '../../simulation/signal.ts';
import { iterate } from '../../streams/iterate.ts';
import type { SourceMessage } from '../../streams/messages.ts';
import type { LabelledWindow } from './window-table.ts';

/** Typed times are often rounded up past the end of a file, by at most this much. */
export const MAX_OVERRUN_SECONDS = 1;

/**
 * Cuts windows, which may overlap, out of one recording in a single pass. It holds only the windows that are
 * incomplete, and yields each with its 16 kHz samples, which are zeros in a gap.
 *
 * @throws InputError if the recording cannot be read, or a window ends more than 1 s after it.
 */
export async function* cutExcerpts<L>(
  windows: readonly LabelledWindow<L>[],
  options?: ReplayOptions,
): AsyncGenerator<[LabelledWindow<L>, Float32Array]> {
  const pending = windows.toSorted((a, b) => b.start - a.start);
  const incomplete = new Map<LabelledWindow<L>, Float32Array>();
  let position = 0;
  for await (const message of iterate(replay(windows[0].path, options).pipe(resample()))) {
    if (message.type !== 'audio' && message.type !== 'gap') continue;
    position = secondsToSamples(getMessageEnd(message));
    while (pending.length > 0 && secondsToSamples(pending.at(-1)!.start) < position) {
      const window = pending.pop()!;
      incomplete.set(window, new Float32Array(secondsToSamples(window.end) - secondsToSamples(window.start)));
    }
    for (const [window, samples] of incomplete) {
      if (message.type === 'audio') {
        const offset = secondsToSamples(window.start) - message.startSample;
        const overlap = message.samples.subarray(Math.max(0, offset), Math.max(0, offset + samples.length));
        if (overlap.length > 0) samples.set(overlap, Math.max(0, -offset));
      }
      if (secondsToSamples(window.end) > position) continue;
      incomplete.delete(window);
      yield [window, samples];
    }
    if (pending.length + incomplete.size === 0) return;
  }

  const seconds = position / SAMPLE_RATE;
  const overrun = pending.at(-1) ?? incomplete.keys().find(({ end }) => end > seconds + MAX_OVERRUN_SECONDS);
  if (overrun)
    throw overrun.row.createError(`the window ends at ${overrun.end} s, but ${overrun.path} ends at ${seconds} s`);
  for (const [window, samples] of incomplete) {
    yield [window, samples.subarray(0, position - secondsToSamples(window.start))];
  }
}

/**
 * Yields the 16 kHz audio within some ranges, in contiguous excerpts of at most `maxSeconds`. No excerpt crosses a gap
 * or the end of a range.
 *
 * @param ranges - In order of start. The last may end at infinity.
 */
export async function* cutRanges(
  messages: Observable<SourceMessage>,
  ranges: readonly Span[],
  maxSeconds: number,
): AsyncGenerator<{ start: number; samples: Float32Array }> {
  const chunks: Float32Array[] = [];
  let [rangeIndex, startSample] = [0, 0];
  function* flushExcerpt(): Generator<{ start: number; samples: Float32Array }> {
    if (chunks.length > 0) yield { start: startSample / SAMPLE_RATE, samples: concat(chunks.splice(0)) };
  }

  for await (const block of iterate(messages.pipe(resample()))) {
    if (block.type === 'gap') yield* flushExcerpt();
    if (block.type !== 'audio') continue;
    const blockEnd = block.startSample + block.samples.length;
    for (let position = block.startSample; position < blockEnd && rangeIndex < ranges.length;) {
      const [rangeStart, rangeEnd] = [ranges[rangeIndex].start, ranges[rangeIndex].end].map(secondsToSamples);
      position = Math.max(position, rangeStart);
      if (position >= blockEnd) break;
      if (chunks.length === 0) startSample = position;
      const excerptEnd = Math.min(rangeEnd, startSample + secondsToSamples(maxSeconds));
      const endSample = Math.min(blockEnd, excerptEnd);
      if (endSample > position) {
        chunks.push(block.samples.subarray(position - block.startSample, endSample - block.startSample));
        position = endSample;
      }
      if (position >= excerptEnd) yield* flushExcerpt();
      if (position >= rangeEnd) rangeIndex++;
    }
  }
  yield* flushExcerpt();
}
