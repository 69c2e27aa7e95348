import * as fc from 'fast-check';
import { filter, lastValueFrom } from 'rxjs';
import { argmax, concat, sum } from '../../src/dsp/arrays.ts';
import { loadSpectrogram } from '../../src/dsp/spectrogram.ts';
import { resample, source, window } from '../../src/index.ts';
import {
  collectValues,
  createBlock,
  createBlocks,
  computeMaxDifference,
  filterByType,
  createTone,
} from '../support/audio.ts';

const resampleBlocks = async (input) =>
  concat((await collectValues(source(input).pipe(resample()))).map(({ samples }) => samples));
const cutSteps = (input) => collectValues(source(input).pipe(window()));
const createSilence = (seconds) => new Float32Array(Math.round(seconds * 16_000));
const listSpans = (messages, type) => filterByType(messages, type).map(({ start, end }) => [start, end]);

describe('resample', () => {
  test.each([4_000, 8_000, 11_025, 44_100, 48_000, 96_000])(
    'keeps the length and phase of a tone at %i Hz',
    async (rate) => {
      const output = await resampleBlocks([createBlock(createTone(440, 1, rate), 0, rate)]);
      expect(output).toHaveLength(16_000);
      expect(computeMaxDifference(output.subarray(200, -200), createTone(440, 1).subarray(200, -200))).toBeLessThan(
        0.01,
      );
    },
  );

  test('removes what is above 8 kHz', async () => {
    const output = await resampleBlocks([createBlock(createTone(11_000, 1, 44_100), 0, 44_100)]);
    expect(Math.max(...output.subarray(200, -200))).toBeLessThan(0.001);
  });

  test('gives the same samples for any split', async () => {
    const lengths = fc.array(fc.integer({ min: 1, max: 9_000 }), { minLength: 2 });
    await fc.assert(
      fc.asyncProperty(fc.constantFrom(8_000, 22_050, 48_000), lengths, async (rate, sizes) => {
        const input = createTone(300, 0.5, rate);
        expect(
          computeMaxDifference(
            await resampleBlocks(createBlocks(input, sizes, rate)),
            await resampleBlocks([createBlock(input, 0, rate)]),
          ),
        ).toBe(0);
      }),
    );
  });

  test('follows a change of rate without a gap', async () => {
    const input = [
      createBlock(createTone(300, 1, 4_000), 0, 4_000),
      createBlock(createTone(300, 1), 16_000),
      createBlock(createTone(300, 1, 8_000), 16_000, 8_000),
    ];
    const messages = await collectValues(source(input).pipe(resample(), window()));
    expect([listSpans(messages, 'step'), listSpans(messages, 'gap')]).toEqual([[[0, 3]], []]);
  });
});

describe('window', () => {
  test.each([
    [0, []],
    [0.5, [[0, 0.5]]],
    [30, [[0, 30]]],
    [30.9, [[0, 30.9]]],
    [
      31,
      [
        [0, 30],
        [30, 31],
      ],
    ],
    [
      60.5,
      [
        [0, 30],
        [30, 60.5],
      ],
    ],
  ])('cuts %d s into windows', async (seconds, expected) => {
    const messages = await cutSteps([createBlock(createSilence(seconds))]);
    expect(listSpans(messages, 'window_close')).toEqual(expected);
    expect(messages.at(-1)).toEqual({ type: 'end', source: 'test', duration: seconds });
  });

  test('runs its grid on through a gap, and leaves out a window with under 1 s of audio', async () => {
    const gap = { type: 'gap', source: 'test', start: 10, end: 89.5, reason: 'gated' };
    const messages = await cutSteps([
      createBlock(createSilence(10)),
      gap,
      createBlock(createSilence(20), 89.5 * 16_000),
    ]);
    expect(filterByType(messages, 'window_close')).toMatchObject([
      { start: 0, end: 30, heardSeconds: 10 },
      { start: 90, end: 109.5, heardSeconds: 19.5 },
    ]);
    expect(filterByType(messages, 'gap')).toEqual([gap]);
  });

  test('accounts for every sample, in a step or in a gap', async () => {
    const run = fc.record({
      missing: fc.oneof(fc.constant(0), fc.integer({ min: 17, max: 900_000 })),
      sampleCount: fc.integer({ min: 1, max: 600_000 }),
    });
    await fc.assert(
      fc.asyncProperty(fc.array(run, { minLength: 1, maxLength: 6 }), async (runs) => {
        let position = 0;
        const input = runs.map(({ missing, sampleCount }) =>
          createBlock(new Float32Array(sampleCount), (position += missing + sampleCount) - sampleCount),
        );
        const messages = await cutSteps(input);
        const covered = messages.filter(({ type }) => type === 'step' || type === 'gap');
        expect(sum(filterByType(messages, 'step').map(({ samples }) => samples.length))).toBe(
          sum(runs.map(({ sampleCount }) => sampleCount)),
        );
        covered.slice(1).forEach(({ start }, i) => expect(start).toBeCloseTo(covered[i].end, 2));
        expect(covered.at(-1).end).toBe(position / 16_000);
      }),
    );
  });

  test('keeps time exact past 2^31 samples', async () => {
    const minute = createSilence(60);
    const minutes = 38 * 60;
    const input = Array.from({ length: minutes }, (_, i) => createBlock(minute, i * minute.length));
    const lastWindow = source(input).pipe(
      window(),
      filter(({ type }) => type === 'window_close'),
    );
    expect(await lastValueFrom(lastWindow)).toMatchObject({ start: minutes * 60 - 30, end: minutes * 60 });
  });

  test('refuses audio at another rate, or out of order', async () => {
    await expect(cutSteps([createBlock(createSilence(1), 0, 8_000)])).rejects.toThrow('resample() first');
    await expect(cutSteps([createBlock(createSilence(1)), createBlock(createSilence(1))])).rejects.toThrow(
      'starts at sample 0',
    );
  });
});

describe('spectrogram', () => {
  const shape = { fftSamples: 512, hopSamples: 400, bands: 64, lowHz: 60, highHz: 7_600 };

  test.each([300, 1_000, 5_000])('puts a tone of %i Hz in its band, with its power', async (hz) => {
    const row = (await loadSpectrogram(shape))(createTone(hz, 1)).subarray(640, 704);
    const hzToMel = (f) => Math.log1p(f / 700);
    expect(
      Math.abs(argmax(row) + 1 - (65 * (hzToMel(hz) - hzToMel(60))) / (hzToMel(7_600) - hzToMel(60))),
    ).toBeLessThan(1);
    // Parseval: half the spectrum holds N/2 times the tapered frame's energy.
    expect(sum(row.map((level) => 10 ** level)) / (256 * 256 * 0.125)).toBeCloseTo(1, 1);
  });

  test('ignores a DC offset', async () => {
    const computeSpectrogram = await loadSpectrogram(shape);
    const quiet = createTone(200, 1).map((x) => x / 50);
    const [plain, shifted] = [quiet, quiet.map((x) => x + 0.3)].map((samples) =>
      computeSpectrogram(samples).subarray(640, 660),
    );
    expect(computeMaxDifference(plain, shifted)).toBeLessThan(0.01);
  });
});
