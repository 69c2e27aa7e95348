import { join } from 'node:path';
import { argmax, quantile, sum } from '../../src/dsp/arrays.ts';
import { createAcousticsSampler } from '../../src/simulation/acoustics.ts';
import { CONDITIONS } from '../../src/simulation/conditions.ts';
import { loadCorpus } from '../../src/simulation/corpus.ts';
import { applyNoiseGate } from '../../src/simulation/dynamics.ts';
import { renderEpisode } from '../../src/simulation/episode.ts';
import { FLAT } from '../../src/simulation/frequency-response.ts';
import { shiftPitch } from '../../src/simulation/linear-prediction.ts';
import { loadMixerFft, Mixer } from '../../src/simulation/mixer.ts';
import { suppressNoise } from '../../src/simulation/noise-suppression.ts';
import { transcodeOpus } from '../../src/simulation/opus.ts';
import { Random } from '../../src/simulation/random.ts';
import { drawRoom } from '../../src/simulation/room.ts';
import { BUSY } from '../../src/simulation/scenario.ts';
import { rms, sumSquares } from '../../src/simulation/signal.ts';
import { getRoleActivity, selectTrueLabel } from '../../src/simulation/truth.ts';
import { computeMaxDifference, createTone, demo, sliceSeconds } from '../support/audio.ts';
import { createTinyCorpus } from '../support/corpus.ts';

const directory = createTinyCorpus();
const loadSplit = (split) => loadCorpus({ directory, cacheDirectory: join(directory, 'cache') }, split);
const corpus = await loadSplit('train');
const toDecibels = (ratio) => 20 * Math.log10(ratio);

test('splits share no recording, and non-commercial ones never train', async () => {
  const splits = [corpus, await loadSplit('validation'), await loadSplit('test')];
  expect(splits.map(({ beds }) => beds.map(({ samples }) => samples.length - 16_000))).toEqual([
    [1, 2, 4],
    [3],
    [5, 6],
  ]);
  expect(splits.map(({ speakers }) => speakers.length)).toEqual([14, 2, 2]);
});

test('an episode depends only on its key', async () => {
  const render = async (key) =>
    (await renderEpisode(corpus, { seconds: 5, placement: 'wrist' }, new Random(key))).samples;
  const [first, other, again] = [await render(1), await render(2), await render(1)];
  expect(computeMaxDifference(first, again)).toBe(0);
  expect(computeMaxDifference(first, other)).toBeGreaterThan(0);
});

test.each(CONDITIONS.map((condition, index) => [condition.name, index % 2 ? 'free' : 'wrist', condition]))(
  '%s has its intended class, with the placement %s',
  async (name, placement, condition) => {
    const { samples, talkers } = await renderEpisode(
      corpus,
      { seconds: 30, placement, condition, isUnprocessed: true },
      new Random(name),
    );
    const [wearerSeconds, partnerSeconds] = ['wearer', 'partner'].map(
      (role) => sum(getRoleActivity(talkers, role)) / 10,
    );
    expect(selectTrueLabel(wearerSeconds, partnerSeconds)).toBe(
      condition.partners ? 'conversation' : condition.activity ? 'other_speech' : 'ambient',
    );
    expect(sumSquares(samples)).toBeGreaterThan(0);
    expect(sumSquares(samples)).toBeLessThan(samples.length);
  },
);

test('frames labelled as speech are the loud ones', async () => {
  const [powers, frameCounts] = [
    [0, 0],
    [0, 0],
  ];
  const options = { seconds: 30, placement: 'chest', condition: CONDITIONS.find(({ name }) => name === 'phone_call') };
  for (let key = 0; key < 5; key++) {
    const { samples, talkers } = await renderEpisode(corpus, options, new Random(key));
    const total = sumSquares(samples);
    talkers[0].activity.forEach((isActive, frame) => {
      powers[isActive] += sumSquares(samples, 1_600 * frame, 1_600 * frame + 1_600) / total;
      frameCounts[isActive]++;
    });
  }
  expect(powers[1] / frameCounts[1]).toBeGreaterThan((3 * powers[0]) / frameCounts[0]);
});

test('the scenes of an episode fill it, and its one wearer speaks only during activities', async () => {
  const { samples, scenes, activities, talkers } = await renderEpisode(
    corpus,
    { seconds: 600, placement: 'wrist', routine: BUSY },
    new Random('day'),
  );
  expect(samples).toHaveLength(600 * 16_000);
  expect(scenes.length).toBeGreaterThan(1);
  expect([...scenes.map(({ start }) => start), 600]).toEqual([0, ...scenes.map(({ end }) => end)]);
  const wearers = talkers.filter(({ role }) => role === 'wearer');
  expect(wearers).toHaveLength(1);
  const times = [...wearers[0].activity.keys()]
    .filter((frame) => wearers[0].activity[frame])
    .map((frame) => frame / 10);
  expect(times.length).toBeGreaterThan(300);
  expect(times.filter((time) => !activities.some(({ start, end }) => time > start - 0.1 && time < end + 0.6))).toEqual(
    [],
  );
});

test('reverberation follows from distance: head, chest, wrist, partner, television, bystander', () => {
  const drawMedianDrr = (placement, drawPosition) => {
    const values = Array.from({ length: 200 }, (_, key) =>
      drawPosition(createAcousticsSampler(placement, new Random(key))({}, { setting: 'other', noiseDb: [-40, -40] })),
    );
    return quantile(
      values.flat().map(({ drrDb }) => drrDb),
      0.5,
    );
  };
  const medians = [
    ...['head', 'chest', 'wrist'].map((placement) =>
      drawMedianDrr(placement, (acoustics) => acoustics.drawWearerPositions()),
    ),
    ...['drawPartnerPositions', 'drawTelevisionPosition', 'drawBystanderPosition'].map((name) =>
      drawMedianDrr('wrist', (acoustics) => acoustics[name]()),
    ),
  ];
  expect(medians).toEqual(medians.toSorted((a, b) => b - a));
  // The median distance is 0.5 m, and the median critical distance 0.97 m.
  expect(Math.abs(medians[2] - toDecibels(0.97 / 0.5))).toBeLessThan(1);
});

test('the mixer convolves across its blocks', async () => {
  const input = createTone(440, 4).map((x, i) => x * Math.sin((Math.PI * i) / 64_000));
  const impulseResponse = new Float32Array(5_001);
  [impulseResponse[0], impulseResponse[5_000]] = [1, 0.5];
  const mixer = new Mixer(await loadMixerFft(), input.length, FLAT);
  const sounds = [0, 30_000].map((startSample, index) => ({
    startSample,
    samples: input.subarray(startSample, index ? undefined : 30_000),
  }));
  mixer.addSounds(sounds, { levelDb: -20, frequencyResponse: FLAT, impulseResponse });
  const expected = input.map((_, i) => 0.1 * ((input[i - 256] ?? 0) + 0.5 * (input[i - 5_256] ?? 0)));
  expect(computeMaxDifference(mixer.render(), expected)).toBeLessThan(1e-4);
});

test('a room gives the requested direct-to-reverberant ratio', () => {
  for (const drrDb of [-5, 10, 25]) {
    const response = drawRoom(corpus, false, new Random(drrDb))(drrDb);
    expect(Math.abs(10 * Math.log10(sumSquares(response, 0, 41) / sumSquares(response, 41)) - drrDb)).toBeLessThan(1);
  }
});

test('a pitch shift changes the period, and keeps the formant', () => {
  // Pulses at 100 Hz through one resonance at 1 kHz.
  const vowel = Float32Array.from({ length: 8_000 }, (_, i) => 0.97 ** (i % 160) * Math.sin((Math.PI * (i % 160)) / 8));
  const shifted = shiftPitch(vowel, 1.25);
  const correlate = (lag) => sum(shifted.subarray(1_000, 5_000).map((sample, i) => sample * shifted[1_000 + i + lag]));
  const findPeakLag = (from, to) => from + argmax(Array.from({ length: to - from }, (_, i) => correlate(from + i)));
  expect([findPeakLag(80, 200), findPeakLag(8, 24)]).toEqual([128, 16]);
});

describe('device processing', () => {
  const speech = sliceSeconds(demo, 8, 11);
  const createInput = () => {
    const [random, noiseRms] = [new Random('noise'), rms(speech) / 30];
    return Float32Array.from({ length: 96_000 }, (_, i) => random.normal(noiseRms) + (speech[i - 48_000] ?? 0));
  };
  const measureChangesDb = (output) =>
    [
      [1, 2.5],
      [3, 5.9],
    ].map((range) => toDecibels(rms(sliceSeconds(output, ...range)) / rms(sliceSeconds(createInput(), ...range))));

  test('noise suppression lowers noise and keeps speech', async () => {
    const samples = createInput();
    await suppressNoise(samples, 20, 6);
    const [noiseDb, speechDb] = measureChangesDb(samples);
    expect([noiseDb < -10, speechDb > -2]).toEqual([true, true]);
  });

  test('a noise gate gives digital silence and keeps speech', () => {
    const samples = createInput();
    applyNoiseGate(samples, rms(speech) / 10, 0.1);
    expect(sumSquares(sliceSeconds(samples, 0, 2.9))).toBe(0);
    expect(measureChangesDb(samples)[1]).toBeCloseTo(0, 1);
  });

  test('Opus changes the waveform and keeps the level of speech', async () => {
    const samples = createInput();
    await transcodeOpus(samples, 8_000);
    expect(computeMaxDifference(samples, createInput())).toBeGreaterThan(rms(speech));
    expect(Math.abs(measureChangesDb(samples)[1])).toBeLessThan(3);
  });
});
