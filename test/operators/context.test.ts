import * as fc from 'fast-check';
import { platform } from '#platform';
import { concat } from '../../src/dsp/arrays.ts';
import { measureLevelDbfs } from '../../src/dsp/level.ts';
import { detect, loadContextModel, loadModel, source } from '../../src/index.ts';
import { AMBIENCES } from '../support/ambience.ts';
import {
  collectValues,
  createBlock,
  createBlocks,
  demo,
  detectEvents,
  filterByType,
  sliceSeconds,
  createTone,
} from '../support/audio.ts';

const detectContexts = async (messages, options) =>
  filterByType(await collectValues(source(messages).pipe(detect({ context: true, ...options }))), 'context');

test('each second gets its own context, and the other events are unchanged', async () => {
  const names = ['silence', 'applause', 'television', 'fan'];
  const sound = concat([
    ...names.map((name) => sliceSeconds(AMBIENCES[name](), 4, 5)),
    sliceSeconds(demo, 4.5, 5.5),
    new Float32Array(16_000),
  ]);
  const contexts = await detectContexts([createBlock(sound)]);
  expect(contexts.map(({ label }) => label)).toEqual([
    'silence',
    'applause',
    'television',
    'other',
    'speech',
    'silence',
  ]);
  expect(contexts.map(({ start, end }) => [start, end])).toEqual([0, 1, 2, 3, 4, 5].map((start) => [start, start + 1]));
  expect((await detectEvents(demo, { context: true })).filter(({ type }) => type !== 'context')).toEqual(
    await detectEvents(demo),
  );
});

test('a repeated context raises the score of the next second, but not across a gap', async () => {
  const second = sliceSeconds(AMBIENCES.applause(), 4, 5);
  const [first, next, afterGap] = await detectContexts([
    createBlock(concat([second, second])),
    createBlock(second, 9 * 16_000),
  ]);
  expect([next.score - first.score > 0.002, afterGap.score]).toEqual([true, expect.closeTo(first.score, 1)]);
});

test('the level is that of the audio', async () => {
  const [{ levelDbfs }] = await detectContexts([createBlock(createTone(1_000, 1))]);
  expect(levelDbfs).toBeCloseTo(measureLevelDbfs(createTone(1_000, 1)), 0);
});

test('seconds stay on the grid around a gap, and one that is mostly a gap is omitted', async () => {
  const contexts = await detectContexts([
    createBlock(sliceSeconds(demo, 0, 1.7)),
    createBlock(sliceSeconds(demo, 0, 2.5), 4.8 * 16_000),
  ]);
  expect(contexts.map(({ start, end }) => [start, end])).toEqual([
    [0, 1],
    [1, 1.7],
    [5, 6],
    [6, 7],
  ]);
});

test('contexts do not depend on the size of the blocks', async () => {
  const sound = sliceSeconds(demo, 0, 7.6);
  const expected = await detectContexts([createBlock(sound)]);
  const lengths = fc.array(fc.integer({ min: 500, max: 60_000 }), { minLength: 1, maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(lengths, async (sizes) =>
      expect(await detectContexts(createBlocks(sound, sizes))).toEqual(expected),
    ),
    { numRuns: 8 },
  );
});

test('a model of the wrong kind, or with other frames, is refused', async () => {
  await expect(loadContextModel(platform.getBundledModelDirectory())).rejects.toThrow('kind is missing');
  const bundled = await loadModel();
  const model = { ...bundled, manifest: { features: { ...bundled.manifest.features, hopSamples: 800 } } };
  await expect(detectContexts([createBlock(demo)], { model })).rejects.toThrow('hopSamples is 800');
});
