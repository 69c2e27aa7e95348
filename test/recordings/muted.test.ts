import { join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import * as fc from 'fast-check';
import { concat } from '../../src/dsp/arrays.ts';
import { iterate, replay, replayJoined } from '../../src/index.ts';
import { markMutedIntervals } from '../../src/recordings/muted.ts';
import { readRecording } from '../../src/recordings/samples.ts';
import { collectValues, createBlocks, expectContiguous, filterByType } from '../support/audio.ts';
import { createTemporaryDirectory, runCommand } from '../support/command.ts';
import { encodePcm, encodeWav } from '../support/wav.ts';

const RATE = 1_000;
/** Alternating runs of sound and zeros, by their lengths in seconds. */
const createRuns = (...lengths) =>
  concat(lengths.map((seconds, i) => new Float32Array(seconds * RATE).fill(i % 2 ? 0 : 0.25)));
const listGaps = (messages) => filterByType(messages, 'gap').map(({ start, end, reason }) => [start, end, reason]);
const writeWav = (samples, format) =>
  join(createTemporaryDirectory({ 'a.wav': encodeWav(samples, { rate: RATE, ...format }) }), 'a.wav');

test('a run of zeros is a gap from one minute on, whatever the block sizes', async () => {
  const runLengths = fc.array(fc.constantFrom(1, 20, 59, 60, 61, 150), { minLength: 1, maxLength: 6 });
  const blockLengths = fc.array(fc.integer({ min: 500, max: 400_000 }), { minLength: 1 });
  await fc.assert(
    fc.asyncProperty(runLengths, blockLengths, async (runs, lengths) => {
      const blocks = Readable.from(createBlocks(createRuns(...runs), lengths, RATE));
      const messages = await Array.fromAsync(markMutedIntervals(blocks, true));
      let end = 0;
      const expected = runs.map((seconds) => [end, (end += seconds), 'muted']).filter((_, i) => i % 2 && runs[i] >= 60);
      expect([listGaps(messages), expectContiguous(messages)]).toEqual([expected, end]);
    }),
    { numRuns: 20 },
  );
});

test('detect reports no window for minutes of zeros or for NaN', async () => {
  const paths = [writeWav(createRuns(30, 180, 30)), writeWav(createRuns(5).fill(NaN), { tag: 3, bits: 32 })];
  const events = (await runCommand(['detect', ...paths])).events();
  expect(listGaps(events)).toEqual([
    [30, 210, 'muted'],
    [0, 5, 'muted'],
  ]);
  expect(filterByType(events, 'window').map(({ start }) => start)).toEqual([0, 210]);
  expect(filterByType(events, 'end').map(({ duration }) => duration)).toEqual([240, 5]);
});

test('a run of zeros continues across joined files', async () => {
  const parts = [createRuns(10, 20), createRuns(0, 30), createRuns(0, 20, 10)].map((samples) => ({
    path: writeWav(samples),
  }));
  const messages = await collectValues(replayJoined(parts, { name: 'all' }));
  expect(listGaps(messages)).toEqual([[10, 80, 'muted']]);
  expect(filterByType(messages, 'recording')).toMatchObject([
    { start: 0, path: parts[0].path, offset: 0 },
    { start: 80, path: parts[2].path, offset: 20 },
  ]);
});

test('a stream passes zeros on without waiting for more input', async () => {
  const stream = new PassThrough();
  const messages = iterate(replay(stream, { rawRate: RATE }));
  stream.write(encodePcm(createRuns(0, 2)));
  expect((await messages.next()).value.samples).toHaveLength(2 * RATE);
  stream.end(encodePcm(createRuns(0, 98, 1)));
  expect(listGaps(await Array.fromAsync(messages))).toEqual([
    [60, 90, 'muted'],
    [90, 100, 'muted'],
  ]);
});

test('readRecording keeps sample positions across a gap', async () => {
  const samples = await readRecording(writeWav(createRuns(1, 70, 1)));
  expect([samples.length, samples[16_000 * 71.5]]).toEqual([16_000 * 72, expect.closeTo(0.25, 2)]);
});
