import * as fc from 'fast-check';
import { detect, pushSource, stage } from '../../src/core.ts';
import { concat } from '../../src/dsp/arrays.ts';
import { collectValues, demo, expectContiguous, filterByType, splitValues } from '../support/audio.ts';

const joinSamples = (messages) => concat(filterByType(messages, 'audio').map(({ samples }) => samples));

test('emits live copies of blocks of any size, when the caller reuses its array', async () => {
  const audio = demo.subarray(80_000, 88_000);
  await fc.assert(
    fc.asyncProperty(fc.array(fc.integer({ min: 1, max: 3000 }), { minLength: 1 }), async (lengths) => {
      const input = pushSource({ rate: 8000 });
      const result = collectValues(input);
      const reused = new Float32Array(3000);
      for (const chunk of splitValues(audio, lengths)) {
        reused.set(chunk);
        input.push(reused.subarray(0, chunk.length));
      }
      input.end();
      const messages = await result;
      expect(joinSamples(messages)).toEqual(audio);
      expect(expectContiguous(messages)).toBe(1);
      expect(messages.slice(1).every(({ live }) => live)).toBe(true);
    }),
    { seed: 1, numRuns: 15, examples: [[[1]]] },
  );
});

test('detects the conversation in one block that is longer than the queue', async () => {
  const input = pushSource({ name: 'callback' });
  const result = collectValues(input.pipe(detect()));
  input.push(demo);
  input.end();
  const events = await result;
  expect(filterByType(events, 'gap')).toEqual([]);
  expect(filterByType(events, 'conversation')).toMatchObject([{ source: 'callback' }]);
  expect(events.at(-1)).toMatchObject({ type: 'end', duration: demo.length / 16_000 });
});

test('replaces the oldest audio with a gap while the pipeline is stalled', async () => {
  const [input, { promise: resumed, resolve: resume }] = [pushSource(), Promise.withResolvers()];
  const result = collectValues(input.pipe(stage('stalled', () => resumed.then(() => ({ receive: (m) => [m] })))));
  for (let index = 0; index < 600; index++) input.push(new Float32Array(1600));
  input.end();
  resume();
  const messages = await result;
  expect(filterByType(messages, 'gap')).toMatchObject([{ reason: 'dropped' }]);
  expect(joinSamples(messages).length / 16_000).toBeCloseTo(5, 0);
  expect(expectContiguous(messages)).toBe(60);
});

test('accounts for gaps, and for audio from before the subscription', async () => {
  const input = pushSource();
  input.push(new Float32Array(16_000));
  const result = collectValues(input);
  input.push(new Float32Array(160));
  input.pushGap(2, 'muted');
  input.end();
  input.push(new Float32Array(16_000));
  expect(await result).toMatchObject([
    { type: 'gap', start: 0, end: 1, reason: 'dropped' },
    { type: 'audio', startSample: 16_000 },
    { type: 'gap', start: 1.01, end: 3.01, reason: 'muted' },
  ]);
});

test('scales integers, replaces non-finite floats, and delivers audio before an error', async () => {
  const [input, messages] = [pushSource(), []];
  const result = input.forEach((message) => messages.push(message));
  input.push(Int16Array.of(-32_768, 16_384));
  input.push(Float32Array.of(NaN, Infinity, 0.25));
  input.fail(new Error('unplugged'));
  await expect(result).rejects.toThrow('unplugged');
  expect([...joinSamples(messages)]).toEqual([-1, 0.5, 0, 0, 0.25]);
});

test('rejects invalid arguments, and names them', () => {
  expect(() => pushSource({ rate: 44.1 })).toThrow('rate must be a positive integer in Hz, not 44.1');
  expect(() => pushSource().push(Buffer.alloc(2))).toThrow('a Float32Array or an Int16Array, not Buffer');
  expect(() => pushSource().pushGap(-1)).toThrow('seconds must be finite and at least 0, not -1');
});
