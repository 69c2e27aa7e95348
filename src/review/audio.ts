import { SAMPLE_RATE } from '../dsp/grid.ts';
import { resample } from '../operators/resample.ts';
import { replay } from '../recordings/replay.ts';
import { getOverlapMs, type Interval } from '../results/intervals.ts';
import type { RecordingInterval } from '../results/timeline.ts';
import { iterate } from '../streams/iterate.ts';
import { PEAK_STEP_MS } from './protocol.ts';

export const SAMPLES_PER_MS = SAMPLE_RATE / 1000;

/**
 * Decodes a range of clock time, from however many recordings it spans, as 16 kHz mono. Time that no recording covers
 * is silence, so the chunks always add up to the length of `range`.
 *
 * @param recordings - In order of start.
 * @param range - In whole milliseconds.
 * @throws {@link InputError} if a recording cannot be read.
 */
export async function* readClockAudio(
  recordings: readonly RecordingInterval[],
  range: Interval,
): AsyncGenerator<Float32Array> {
  const toSampleIndex = (ms: number): number => Math.round(SAMPLES_PER_MS * (ms - range.startMs));
  const sampleCount = toSampleIndex(range.endMs);
  let position = 0;
  for (const { path, channel, track, originMs, startMs, endMs } of recordings.filter(
    (recording) => getOverlapMs(recording, range) > 0,
  )) {
    const fromSeconds = Math.max(0, Math.max(startMs, range.startMs) - originMs) / 1000;
    const toSeconds = (Math.min(endMs, range.endMs) - originMs) / 1000;
    const messages = replay(path, { channel, track, fromSeconds, toSeconds, onWarning() {} }).pipe(resample());
    for await (const message of iterate(messages)) {
      if (message.type !== 'audio') continue;
      const blockStart = Math.min(sampleCount, toSampleIndex(originMs) + message.startSample);
      const samples = message.samples.subarray(Math.max(0, position - blockStart), sampleCount - blockStart);
      if (blockStart > position) yield new Float32Array(blockStart - position);
      position = Math.max(position, blockStart) + samples.length;
      yield samples;
    }
  }
  if (position < sampleCount) yield new Float32Array(sampleCount - position);
}

/** Returns the peak of each step of `range`, as 255 times its square root, which keeps quiet audio visible. */
export async function readPeaks(recordings: readonly RecordingInterval[], range: Interval): Promise<Uint8Array> {
  const samplesPerStep = SAMPLES_PER_MS * PEAK_STEP_MS;
  const peaks = new Float32Array(Math.ceil((range.endMs - range.startMs) / PEAK_STEP_MS));
  let position = 0;
  for await (const samples of readClockAudio(recordings, range)) {
    for (let i = 0; i < samples.length; i++, position++) {
      const step = Math.floor(position / samplesPerStep);
      peaks[step] = Math.max(peaks[step], Math.abs(samples[i]));
    }
  }
  return Uint8Array.from(peaks, (peak) => Math.round(255 * Math.sqrt(Math.min(1, peak))));
}
