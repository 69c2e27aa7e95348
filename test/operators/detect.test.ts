import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import * as fc from 'fast-check';
import { concat as concatObservables, throwError } from 'rxjs';
import { concat, repeatToLength, sum } from '../../src/dsp/arrays.ts';
import { Resampler } from '../../src/dsp/resampler.ts';
import * as talkspan from '../../src/index.ts';
import { Random } from '../../src/simulation/random.ts';
import {
  collectValues,
  createBlock,
  createBlocks,
  demo,
  DEMO,
  detectEvents,
  listWindowLabels,
  filterByType,
  sliceSeconds,
} from '../support/audio.ts';
import { createTemporaryDirectory, ROOT } from '../support/command.ts';
import { interleave, encodeWav } from '../support/wav.ts';

const { detect, loadModel, replay, source } = talkspan;
const LABELS = ['conversation', 'ambient'];
const expected = await detectEvents(demo);

test('the demo holds one conversation, with times that do not snap to windows', () => {
  expect(expected[0]).toEqual({
    type: 'begin',
    source: 'test',
    schema: 1,
    model: expect.stringMatching(/^[\da-f]{16}$/),
    version: JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')).version,
    options: { holdSeconds: 60 },
  });
  expect(listWindowLabels(expected)).toEqual(LABELS);
  const [conversation, ...others] = filterByType(expected, 'conversation');
  expect(others).toEqual([]);
  expect(Math.abs(conversation.start - 4.2)).toBeLessThan(0.5);
  expect(Math.abs(conversation.end - 24.6)).toBeLessThan(0.5);
  // It has six turns. The first is judged before the wearer has spoken, and may be given to both sides.
  expect([6, 7]).toContain(conversation.turns);
  expect(conversation).toMatchObject({ substantive: true, engagement: 'high' });
  expect(expected.at(-1)).toEqual({ type: 'end', source: 'test', duration: 38 });
  for (const { scores } of filterByType(expected, 'window')) expect(sum(Object.values(scores))).toBeCloseTo(1, 3);
});

test.each(['0.1.0/training-run', '0.2.0/model'])('the released model %s classifies the demo', async (directory) => {
  const model = await loadModel(join(ROOT, 'test/fixtures', directory));
  expect(listWindowLabels(await detectEvents(demo, { model }))).toEqual(LABELS);
});

test('a conversation is announced before its window closes', () => {
  const types = expected.map(({ type }) => type);
  expect(types.slice(0, types.indexOf('window'))).toContain('conversation_start');
});

test("speech events tell the demo's two voices apart, and change no other event", async () => {
  const events = await detectEvents(demo, { speech: true });
  const findSpeaker = (time) =>
    filterByType(events, 'speech_end').find(({ start, end }) => start < time && time < end)?.speaker;
  // At 5.5 s the partner speaks, but the first voice of a recording is provisionally the wearer's.
  expect([2, 5.5, 8.2, 13.5, 17, 21, 23.5].map(findSpeaker)).toEqual([
    undefined,
    'wearer',
    'wearer',
    'other',
    'wearer',
    'other',
    'wearer',
  ]);
  expect(events.filter(({ type }) => !type.startsWith('speech_'))).toEqual(expected);
});

test('block size never changes the events', async () => {
  const lengths = fc.array(fc.oneof(fc.integer({ min: 200, max: 2_000 }), fc.integer({ min: 2_000, max: 700_000 })), {
    minLength: 1,
  });
  await fc.assert(
    fc.asyncProperty(lengths, async (sizes) => {
      expect(await collectValues(source(createBlocks(demo, sizes)).pipe(detect()))).toEqual(expected);
    }),
    { numRuns: 15 },
  );
});

test('a source that reuses its buffer gives the same events', async () => {
  const buffer = new Float32Array(1_600);
  function* reuseBuffer() {
    for (let start = 0; start < demo.length; start += buffer.length) {
      buffer.set(demo.subarray(start, start + buffer.length));
      yield createBlock(buffer, start);
    }
  }
  expect(await collectValues(source(reuseBuffer).pipe(detect()))).toEqual(expected);
});

test.each([Int16Array, Float64Array, Array])('samples in a %p are refused by type', async (Type) => {
  await expect(detectEvents(new Type(1_600))).rejects.toThrow(
    `test: a block's samples must be a Float32Array with values from -1 to 1, not ${Type.name}`,
  );
});

test('after a gap of an hour, the events do not depend on what came before', async () => {
  const startSample = 3_700.3 * 16_000;
  const listLater = async (blocks) =>
    (await collectValues(source(blocks).pipe(detect({ frames: true, context: true }))))
      .filter(({ start }) => start >= 3_700)
      .map((event) => ({ ...event, id: undefined }));
  const alone = await listLater([createBlock(demo, startSample)]);
  expect(listWindowLabels(alone)).toEqual(LABELS);
  expect(await listLater([createBlock(sliceSeconds(demo, 3, 20)), createBlock(demo, startSample)])).toEqual(alone);
});

test('two streams at once give the events of each alone', async () => {
  const other = sliceSeconds(demo, 7, 20);
  const pipeline = detect();
  const both = await Promise.all(
    [createBlocks(demo, [1_600]), createBlocks(other, [999])].map((input) =>
      collectValues(source(input).pipe(pipeline)),
    ),
  );
  expect(both).toEqual([expected, await detectEvents(other)]);
});

test('the exported operators rebuild detect()', async () => {
  const { resample, window, fft, fsd, fusion, turns, conversations } = talkspan;
  const rebuilt = replay(DEMO, { name: 'test' }).pipe(
    resample(),
    window(),
    fft(),
    fsd(),
    fusion(),
    turns(),
    conversations(),
  );
  expect(await collectValues(rebuilt)).toEqual(expected);
});

test('the FSD scores every 100 ms', async () => {
  const { window, fft, fsd } = talkspan;
  const steps = filterByType(await collectValues(source([createBlock(demo)]).pipe(window(), fft(), fsd())), 'step');
  const anyone = ({ scores }) => sum(scores.values.filter((_, i) => i % 2 === 1)) / 30;
  expect(steps[0].scores.values).toHaveLength(60);
  expect(anyone(steps[0])).toBeLessThan(0.2);
  expect(anyone(steps[3])).toBeGreaterThan(0.7);
});

test('a file that ends in mid-conversation gives its last window, turn and conversation', async () => {
  const events = await detectEvents(sliceSeconds(demo, 0, 17));
  expect(events.slice(-3)).toMatchObject([{ type: 'turn' }, { type: 'conversation' }, { type: 'end', duration: 17 }]);
  expect(filterByType(events, 'window')).toMatchObject([{ start: 0, end: 17, label: 'conversation' }]);
  expect(events.at(-2).end).toBeGreaterThan(16.5);
});

test('a source that fails gives what was analyzed, and no end', async () => {
  const received = [];
  const failing = concatObservables(
    source([createBlock(sliceSeconds(demo, 0, 17))]),
    throwError(() => new Error('unplugged')),
  );
  await expect(failing.pipe(detect()).forEach((event) => received.push(event))).rejects.toThrow('unplugged');
  expect(received).toEqual((await detectEvents(sliceSeconds(demo, 0, 17))).slice(0, -1));
});

test('every frame of audio is scored once, in order, whatever the length and the gaps', async () => {
  const run = fc.record({
    missing: fc.oneof(fc.constant(0), fc.integer({ min: 1, max: 700 })),
    present: fc.integer({ min: 1, max: 400 }),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(run, { minLength: 1, maxLength: 4 }), async (runs) => {
      let tenths = 0;
      const input = runs.map(({ missing, present }) =>
        createBlock(
          repeatToLength(demo.subarray(64_000), 1_600 * present),
          1_600 * ((tenths += missing + present) - present),
        ),
      );
      const events = await collectValues(source(input).pipe(detect({ frames: true })));
      const present = input.flatMap(({ startSample, samples }) =>
        Array.from({ length: samples.length / 1_600 }, (_, i) => startSample / 1_600 + i),
      );
      expect(filterByType(events, 'frame').map(({ start }) => Math.round(10 * start))).toEqual(present);
      const [starts, ends] = ['conversation_start', 'conversation'].map((type) =>
        filterByType(events, type).map(({ id, start }) => [id, start]),
      );
      expect(ends).toEqual(starts);
    }),
    { numRuns: 20 },
  );
});

test('conversations far apart are two, and the first is reported before the second begins', async () => {
  const events = await detectEvents(concat([demo, repeatToLength(sliceSeconds(demo, 28, 38), 82 * 16_000), demo]));
  const sequence = events.filter(({ type }) => type.startsWith('conversation')).map(({ type, id }) => `${type} ${id}`);
  expect(sequence).toEqual(['conversation_start 1', 'conversation 1', 'conversation_start 2', 'conversation 2']);
});

test('the wearer alone is other speech', async () => {
  expect(listWindowLabels(await detectEvents(repeatToLength(sliceSeconds(demo, 7.6, 11.6), 480_000)))).toEqual([
    'other_speech',
  ]);
});

test('a threshold decides the label', async () => {
  const [{ scores }] = filterByType(await detectEvents(sliceSeconds(demo, 7.6, 11.6)), 'window');
  expect(scores.conversation).toBeLessThan(0.5);
  expect(listWindowLabels(await detectEvents(sliceSeconds(demo, 7.6, 11.6), { threshold: 1e-6 }))).toEqual([
    'conversation',
  ]);
});

const random = new Random('test');
test.each([
  ['digital silence', () => 0],
  ['one bit of noise', () => random.integer(-1, 1) / 32_768],
  ['a DC offset', () => 0.4],
])('%s is ambient', async (_, sample) => {
  for (const seconds of [0.01, 2, 30]) {
    const events = await detectEvents(Float32Array.from({ length: seconds * 16_000 }, sample));
    expect(events.map(({ type, label }) => label ?? type)).toEqual(['begin', 'ambient', 'end']);
    expect(Object.values(events[1].scores).every(Number.isFinite)).toBe(true);
  }
});

const resampler = await Resampler.create(16_000, 44_100);
const demo44k = concat([resampler.push(demo), resampler.flush()]);
test.each([
  ['20 dB quieter', () => encodeWav(demo.map((x) => x / 10))],
  ['clipped', () => encodeWav(demo.map((x) => x * 5))],
  ['with a DC offset', () => encodeWav(demo.map((x) => x + 0.2))],
  [
    'on one channel of 44.1 kHz stereo',
    () =>
      encodeWav(
        interleave(
          demo44k.map(() => 0),
          demo44k,
        ),
        { rate: 44_100, channels: 2 },
      ),
  ],
  [
    'in opposite phase',
    () =>
      encodeWav(
        interleave(
          demo44k,
          demo44k.map((x) => -x),
        ),
        { rate: 44_100, channels: 2 },
      ),
  ],
])('the demo %s keeps its labels', async (_, bytes) => {
  expect(listWindowLabels(await collectValues(replay(Readable.from([bytes()])).pipe(detect())))).toEqual(LABELS);
});

describe('a model that does not match is refused by name', () => {
  function copyModel(change) {
    const directory = createTemporaryDirectory();
    cpSync(join(ROOT, 'models'), directory, { recursive: true });
    const manifest = JSON.parse(readFileSync(join(directory, 'manifest.json'), 'utf8'));
    change(manifest, directory);
    writeFileSync(join(directory, 'manifest.json'), JSON.stringify(manifest));
    return directory;
  }

  test.each([
    [(m) => (m.format = 3), 'manifest.json: format is 3, but this release needs 1 or 2'],
    [(m) => m.labels.reverse(), 'manifest.json: labels is ["ambient",'],
    [(m) => (m.features.sampleRate = 8_000), 'features.sampleRate is 8000'],
    [(m) => delete m.features, 'features.kind is missing'],
    [(m) => (m.features.fftSamples = 500), 'features.fftSamples is 500'],
    [(m) => (m.features.bands = 40), 'features.bands is 40, but fsd.onnx was trained with 64'],
    [(m) => (m.features.hopSamples = 200), 'features.hopSamples is 200, but fsd.onnx was trained with 400'],
    [
      (_, directory) => cpSync(join(directory, 'fsd.onnx'), join(directory, 'fusion.onnx')),
      'fusion.onnx: SHA-256 mismatch with manifest.json: expected',
    ],
  ])('%#', async (change, message) => {
    await expect(loadModel(copyModel(change))).rejects.toThrow(message);
  });
});
