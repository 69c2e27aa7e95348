import { join } from 'node:path';
import * as fc from 'fast-check';
import { concat } from '../../src/dsp/arrays.ts';
import { detect, replayJoined } from '../../src/index.ts';
import { planTimeline } from '../../src/recordings/timeline.ts';
import { collectValues, demo, detectEvents, expectContiguous, filterByType, sliceSeconds } from '../support/audio.ts';
import { createTemporaryDirectory, runCommand } from '../support/command.ts';
import { encodeFmtChunk, encodeRiff, encodeWav } from '../support/wav.ts';

const runDetect = (files, ...args) =>
  runCommand(['detect', ...args], { cwd: createTemporaryDirectory(files), env: { ...process.env, TZ: 'Asia/Tokyo' } });
const encodeSilence = (seconds) => encodeWav(new Float32Array(16_000 * seconds).fill(2 ** -15));

test('one conversation over five files is one with --join, as in one file', async () => {
  const whole = concat([...Array(14).fill(sliceSeconds(demo, 4, 25)), sliceSeconds(demo, 26, 32)]);
  const files = Object.fromEntries(
    [0, 1, 2, 3, 4].map((i) => [`in/${8 + i}.wav`, encodeWav(sliceSeconds(whole, 60 * i, 60 * i + 60))]),
  );
  const events = (await runDetect(files, 'in', '--join')).events();
  const expected = (await detectEvents(whole)).map((event) => ({ ...event, source: 'in' }));
  expected[0].options.join = true;
  expect(events.filter(({ type }) => type !== 'recording')).toEqual(expected);
  expect(filterByType(events, 'conversation')).toHaveLength(1);
});

test('missing time is a gap, an overlap is reported, and a malformed file does not affect the others', async () => {
  const files = {
    'b_20270328_015900.wav': encodeSilence(30),
    'a_20270328_015931.wav': encodeWav(new Float32Array(8_000 * 30), { rate: 8_000 }),
    'c_20270328_030000.wav': encodeRiff(encodeFmtChunk()),
    'd_20270328_030100.wav': encodeSilence(40),
    'e_20270328_030130.wav': encodeSilence(30),
  };
  const run = await runDetect(files, '.', '--join', '--timezone', 'Europe/Oslo');
  expect([run.code, run.logs()]).toEqual([
    1,
    [expect.stringMatching(/^error: .*c_2027.*header/), expect.stringMatching(/^warn: .*e_2027.*overlaps .* by 10 s/)],
  ]);
  expect(filterByType(run.events(), 'gap')).toMatchObject([
    { start: 60, end: 120, reason: 'missing', at: '2027-03-28T03:00:00.000+02:00' },
  ]);
  expect([run.events()[0].timezone, run.events().at(-1).duration]).toEqual(['Europe/Oslo', 180]);
  const trimmed = await runDetect(
    files,
    '.',
    '--join',
    '--timezone',
    'Europe/Oslo',
    '--from',
    '90',
    '--to',
    '130',
    '--gate',
  );
  expect(trimmed.events().at(-1)).toMatchObject({ type: 'end', duration: 40 });
});

test.each([
  [{ '20270301_090000.wav': encodeSilence(1), 'extra.wav': encodeSilence(1) }, /extra.wav: no clock time/],
  [
    { '20271031_010000.wav': encodeSilence(1), '20271031_023000.wav': encodeSilence(1) },
    /happens twice.*--recorder-zone/,
  ],
  [
    { '19700101_000000.wav': encodeSilence(2), '20270301_090000.wav': encodeSilence(1) },
    /19700101_000000.wav: .*reset/,
  ],
  [
    { '20200101_000312.wav': encodeSilence(2), '20270301_090000.wav': encodeSilence(1) },
    /20200101_000312.wav: .*reset/,
  ],
  [
    { '20040607_120000.wav': encodeSilence(2), '20270301_090000.wav': encodeSilence(1) },
    /20040607_120000.wav: .*reset/,
  ],
  [
    { '20991231_235959.wav': encodeSilence(2), '20270301_090000.wav': encodeSilence(1) },
    /20991231_235959.wav: .*reset/,
  ],
])('a file without a usable start time is named, and the rest are analyzed (%#)', async (files, cause) => {
  const run = await runDetect(files, '.', '--join', '--timezone', 'Europe/Oslo');
  expect([run.code, run.logs(), run.events().at(-1).duration]).toEqual([1, [expect.stringMatching(cause)], 1]);
});

test('recordings made years apart, or on the first of January, are not taken for a reset clock', async () => {
  const recordings = ['20240315_090000', '20261231_230000', '20270101_000000'].map((name) => ({ path: `${name}.wav` }));
  const { parts } = await planTimeline(recordings, { timezone: 'UTC' }, (error) => expect(error).toBeUndefined());
  expect(parts).toMatchObject(recordings);
});

test('a recording event gives the file and offset at which each file starts, after overlaps and --from', async () => {
  const files = {
    '20270301_090000.wav': encodeSilence(10),
    '20270301_090005.wav': encodeSilence(10),
    '20270301_090100.wav': encodeSilence(2),
  };
  const listRecordings = async (...args) =>
    filterByType((await runDetect(files, ...args)).events(), 'recording').map(({ start, path, offset }) => [
      start,
      path.slice(-10, -4),
      offset,
    ]);
  expect(await listRecordings('.', '--join')).toEqual([
    [0, '090000', 0],
    [10, '090005', 5],
    [60, '090100', 0],
  ]);
  expect(await listRecordings('.', '--join', '--from', '12', '--to', '60')).toEqual([[12, '090005', 7]]);
  expect(await listRecordings('.', '--join', '--from', '30', '--gate')).toEqual([[60, '090100', 0]]);
  expect(await listRecordings('20270301_090000.wav')).toEqual([]);
});

test('with names to the minute, an overlap under a minute is ignored, and a gap is still a gap', async () => {
  const files = {
    '202703010900.wav': encodeSilence(90),
    '202703010901.wav': encodeSilence(10),
    '202703010902.wav': encodeSilence(10),
  };
  const run = await runDetect(files, '.', '--join');
  expect([run.stderr, filterByType(run.events(), 'gap')]).toMatchObject(['', [{ start: 100, end: 120 }]]);
});

test('whatever the starts and lengths of the files, audio and gaps cover the timeline once', async () => {
  const directory = createTemporaryDirectory(
    Object.fromEntries(
      [0, 1, 2, 3].map((n) => [`${n}.wav`, encodeWav(new Float32Array(11_025 * n), { rate: n % 2 ? 11_025 : 8_000 })]),
    ),
  );
  const files = fc.array(fc.tuple(fc.integer({ min: 0, max: 3 }), fc.integer({ min: 0, max: 6 })), {
    minLength: 1,
    maxLength: 5,
  });
  await fc.assert(
    fc.asyncProperty(files, async (layout) => {
      let startSeconds = -layout[0][1];
      const parts = layout.map(([n, after]) => ({
        path: join(directory, `${n}.wav`),
        startSeconds: (startSeconds += after),
      }));
      const joined = replayJoined(parts, { name: 'all', onWarning() {} });
      const end = expectContiguous((await collectValues(joined)).filter(({ type }) => type !== 'recording'));
      expect((await collectValues(joined.pipe(detect()))).at(-1).duration).toBeCloseTo(end, 2);
    }),
    { numRuns: 25 },
  );
});
