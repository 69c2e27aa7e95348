import { join } from 'node:path';
import * as fc from 'fast-check';
import { tap } from 'rxjs';
import { createPipeline } from '../../src/core.ts';
import { concat, sum } from '../../src/dsp/arrays.ts';
import { decimate } from '../../src/dsp/level.ts';
import * as talkspan from '../../src/index.ts';
import { adaptivePolicy, gate, offBody, replayDevice } from '../../src/live.ts';
import { createStreamFactory } from '../../src/models/stateful-network.ts';
import { AMBIENCES } from '../support/ambience.ts';
import {
  collectValues,
  createBlock,
  createBlocks,
  demo,
  filterByType,
  listWindowLabels,
  sliceSeconds,
} from '../support/audio.ts';
import { createTemporaryDirectory } from '../support/command.ts';
import { encodeWav } from '../support/wav.ts';

const { detect, loadModel, source } = talkspan;
const model = await loadModel();
const options = { model, frames: true, speech: true, context: true };
const detectBlocks = (blocks) => collectValues(source(blocks).pipe(detect(options)));
const expected = await detectBlocks([createBlock(demo)]);
const listFrameScores = (events, from) =>
  filterByType(events, 'frame')
    .filter(({ start }) => start >= from)
    .map(({ scores }) => scores);

test('a streaming model finds the conversation of the demo, and scores every frame once', () => {
  expect(listWindowLabels(expected)).toEqual(['conversation', 'ambient']);
  expect(filterByType(expected, 'conversation')).toEqual([
    expect.objectContaining({ start: expect.closeTo(4.2, 0), end: expect.closeTo(24.6, 0) }),
  ]);
  expect(filterByType(expected, 'frame').map(({ start }) => start)).toEqual(
    Array.from({ length: 380 }, (_, index) => index / 10),
  );
});

test('speech events alternate, and the first precedes the first turn', () => {
  const types = expected.map(({ type }) => type);
  const speechTypes = types.filter((type) => type.startsWith('speech_'));
  expect(speechTypes.join(' ')).toMatch(/^(speech_start speech_end ?){3,}$/);
  expect(types.indexOf('speech_start')).toBeLessThan(types.indexOf('turn'));
});

test('block size changes neither the events nor their order', async () => {
  const lengths = fc.array(fc.oneof(fc.integer({ min: 800, max: 9_000 }), fc.integer({ min: 9_000, max: 700_000 })), {
    minLength: 1,
  });
  await fc.assert(
    fc.asyncProperty(lengths, async (sizes) => {
      expect(await detectBlocks(createBlocks(demo, sizes))).toEqual(expected);
    }),
    { numRuns: 8 },
  );
});

test('the exported operators, with steps of 3 s, rebuild detect()', async () => {
  const stages = ['resample', 'window', 'fft', 'context', 'fsd', 'fusion', 'turns', 'conversations'].map((name) =>
    talkspan[name](options),
  );
  expect(await collectValues(source([createBlock(demo)]).pipe(...stages))).toEqual(expected);
});

test('concurrent streams give the events of each alone', async () => {
  const inputs = [demo, sliceSeconds(demo, 7, 20), sliceSeconds(demo, 2, 15)];
  const alone = await Array.fromAsync(inputs, (samples) => detectBlocks([createBlock(samples)]));
  expect(await Promise.all(inputs.map((samples) => detectBlocks(createBlocks(samples, [8_000]))))).toEqual(alone);
});

test('the calls of one turn of the event loop share one batch, and each stream keeps its state', async () => {
  const batchSizes = [];
  const accumulate = async ({ input, state }) => {
    batchSizes.push(input.values.length);
    const total = { values: state.values.map((value, index) => value + input.values[index]), columns: 1 };
    return { total, nextState: { ...total, values: total.values.slice() } };
  };
  const streams = Array.from({ length: 4 }, createStreamFactory(accumulate, 1));
  const runAll = () =>
    Promise.all(streams.map((run, index) => run({ input: { values: Float32Array.of(index + 1), columns: 1 } })));
  await runAll();
  expect(batchSizes).toEqual([1, 3]);
  expect((await runAll()).map(({ total }) => total.values[0])).toEqual([2, 4, 6, 8]);

  // Live streams call from separate callbacks of the event loop.
  const callLater = (run) =>
    new Promise((resolve) => setImmediate(() => resolve(run({ input: { values: Float32Array.of(1), columns: 1 } }))));
  await Promise.all(streams.map(callLater));
  expect(batchSizes).toEqual([1, 3, 4, 4]);
});

test.each([
  [600, true],
  [3_690, false],
])('after a gap until %i s, the memory is kept: %s', async (seconds, isKept) => {
  const later = createBlock(demo, seconds * 16_000);
  const alone = listFrameScores(await detectBlocks([later]), seconds);
  const joined = listFrameScores(await detectBlocks([createBlock(sliceSeconds(demo, 0, 27)), later]), seconds);
  expect(joined).toHaveLength(380);
  expect(JSON.stringify(joined) !== JSON.stringify(alone)).toBe(isKept);
});

test('the FSD is not run on steady noise', async () => {
  let rowCount = 0;
  const createFsd = () => {
    const runFsd = model.createFsd();
    return (inputs) => {
      rowCount += inputs.spectrogram.values.length / inputs.spectrogram.columns;
      return runFsd(inputs);
    };
  };
  const noise = concat(Array(12).fill(AMBIENCES.fan()));
  const events = await collectValues(source([createBlock(noise)]).pipe(detect({ model: { ...model, createFsd } })));
  expect(new Set(listWindowLabels(events))).toEqual(new Set(['ambient']));
  expect(rowCount).toBeGreaterThan(0);
  expect(rowCount).toBeLessThan(noise.length / 400 / 2);
});

test('frees the blocks of a replay, unless another operator has seen them', async () => {
  const path = join(createTemporaryDirectory({ 'a.wav': encodeWav(concat([demo, demo])) }), 'a.wav');
  const blocks = [];
  const observed = await collectValues(
    talkspan.replay(path).pipe(
      tap((block) => blocks.push(block)),
      detect({ model }),
    ),
  );
  expect(sum(blocks.map(({ samples }) => samples.length))).toBe(2 * demo.length);

  const steps = [];
  const instrument = (stage, actor) =>
    stage === 'fft' ? { receive: (message) => (steps.push(message), actor.receive(message)) } : actor;
  const metrics = { next() {}, instrument };
  expect(await collectValues(talkspan.replay(path).pipe(detect({ model, metrics })))).toEqual(observed);
  expect(filterByType(steps, 'step').some(({ samples }) => samples.buffer.detached)).toBe(true);
});

describe('a gate with a streaming model', () => {
  const day = concat([sliceSeconds(demo, 28, 38), demo, sliceSeconds(demo, 28, 38), demo]);
  const signals = [
    { seconds: 75.25, signals: { worn: false } },
    { seconds: 80, signals: { worn: true } },
  ];
  const createGates = (policyModel) => ({ policy: adaptivePolicy({ model: policyModel }), closeWhen: [offBody()] });
  function detectGated(blocks, { fixedRate = false, policyModel = model, detectionModel = policyModel } = {}) {
    const device = replayDevice(source(blocks), {
      fixedRate,
      signals: [{ seconds: 0, signals: { worn: true } }, ...signals],
    });
    return collectValues(
      createPipeline({ source: device, gates: createGates(policyModel) }, { model: detectionModel, frames: true }),
    );
  }

  test('runs the networks once in a pipeline, with the events that it gives alone', async () => {
    let streamCount = 0;
    const countingModel = { ...model, createFusion: () => (streamCount++, model.createFusion()) };
    const shared = await detectGated([createBlock(day)], { policyModel: countingModel });
    expect(streamCount).toBe(1);
    expect(filterByType(shared, 'gap').length).toBeGreaterThan(2);
    expect(await detectGated([createBlock(day)], { policyModel: countingModel, detectionModel: model })).toEqual(
      shared,
    );
    expect(streamCount).toBe(2);
  });

  test('gives the same events at a fixed rate, for any block size', async () => {
    const commanded = await detectGated([createBlock(day)]);
    for (const sizes of [[day.length], [480_000], [777, 20_001]]) {
      expect(await detectGated(createBlocks(day, sizes), { fixedRate: true })).toEqual(commanded);
    }
  });

  test('keeps the conversation of a device at 8 kHz, whose last token waits in the resampler', async () => {
    const block = { ...createBlock(decimate(demo, 2)), rate: 8_000, live: true };
    const device = Object.assign(source([block]), { command() {} });
    const events = await collectValues(
      createPipeline({ source: device, gates: { policy: adaptivePolicy({ model }) } }, { model }),
    );
    expect(filterByType(events, 'gap').filter(({ start, end }) => end > 6 && start < 24)).toEqual([]);
  });

  test.each([true, false])('fails if the model does, with shared results: %s', async (isShared) => {
    const policyModel = { ...model, createFusion: () => () => Promise.reject(new Error('fusion failed')) };
    const detectionModel = isShared ? policyModel : model;
    await expect(detectGated([createBlock(day)], { policyModel, detectionModel })).rejects.toThrow('fusion failed');
  });
});

test('the default gate keeps the conversation', async () => {
  const device = replayDevice(source([createBlock(demo)]));
  const events = await collectValues(
    device.pipe(gate(device, { policy: adaptivePolicy({ model }) }), detect({ model })),
  );
  expect(filterByType(events, 'gap').map(({ reason }) => reason)).toContain('gated');
  const [conversation, ...others] = filterByType(events, 'conversation');
  expect(others).toEqual([]);
  expect(conversation.start).toBeLessThan(5.5);
  expect(conversation.end).toBeGreaterThan(24);
});
