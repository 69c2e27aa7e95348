import { SAMPLE_RATE } from '../../dsp/grid.ts';
import type { Context } from '../../common/events.ts';
import type { Random, Range } from '../../simulation/random.ts';
import {
  normalizeResponse,
  cascadeResponses,
  FLAT,
  highPass,
  drawLoudspeaker,
  drawResponse,
  spectralTilt,
  type FrequencyResponse,
} from '../../simulation/frequency-response.ts';
import type { Clip } from '../../simulation/corpus.ts';
import { allocateScratch } from '../../simulation/scratch.ts';
import {
  mixInto,
  changeSpeed,
  sumSquares,
  drawNoise,
  rms,
  secondsToSamples,
  scaleInPlace,
  SPEECH_RMS,
} from '../../simulation/signal.ts';
import { addBabble, addBed, addBreath, addSleeveRub, type AcousticContext } from '../../simulation/backgrounds.ts';
import { addTones } from '../../simulation/tones.ts';
import { drawVoice, synthesizeUtterances } from '../../simulation/voice.ts';
import {
  synthesizeApplause,
  synthesizeBangs,
  synthesizeClicks,
  synthesizeImpacts,
  synthesizeLaugh,
  synthesizePulses,
} from './synthetic.ts';

/** The samples rendered before each clip and then discarded, so that reverberation is present from its first sample. */
export const LEAD_SAMPLES = secondsToSamples(0.4);

/** Adds a sound to the mix, at about the level of a talker at 0 dB. */
export type Source = (scene: AcousticContext) => void;

const createRandomSource =
  (...choices: [weight: number, Source][]): Source =>
  (scene) =>
    scene.random.weightedChoice(choices, ([weight]) => weight)[1](scene);

function addTrack(
  { mixer, room, random }: AcousticContext,
  track: Float32Array,
  drrDb?: Range,
  frequencyResponse: FrequencyResponse = FLAT,
): void {
  mixer.add(scaleInPlace(track, SPEECH_RMS / rms(track.subarray(LEAD_SAMPLES))), {
    levelDb: random.normal(3),
    frequencyResponse: cascadeResponses(frequencyResponse, drawResponse(random.uniform(0, 4), random)),
    impulseResponse: drrDb && room(random.uniform(...drrDb)),
  });
}

/**
 * Cuts `length` samples from a clip at a random offset, preferring one that retains half the energy of an active
 * second.
 */
function cutExcerpt({ samples, activeStarts }: Clip, length: number, speed: number, random: Random): Float32Array {
  const fallbackSeconds = random.uniform(0, Math.max(0, samples.length / SAMPLE_RATE - 1));
  const activeStart = secondsToSamples(activeStarts.length > 0 ? random.choice(activeStarts) : fallbackSeconds);
  const measureEnergy = (from: number, count: number): number =>
    sumSquares(samples.subarray(Math.max(0, from), from + count));
  const shifts = Array.from({ length: 4 }, () => activeStart + secondsToSamples(random.uniform(-0.6, 0.6)));
  const hasEnoughEnergy = (from: number): boolean =>
    measureEnergy(from, SAMPLE_RATE * speed) > 0.5 * measureEnergy(activeStart, SAMPLE_RATE);
  const from = (shifts.find(hasEnoughEnergy) ?? activeStart) - Math.round(LEAD_SAMPLES * speed);
  const part = allocateScratch(Math.ceil(length * speed) + 4);
  mixInto(part, samples.subarray(Math.max(0, from)), Math.max(0, -from), 1);
  return changeSpeed(part, speed).subarray(0, length);
}

/** Creates a source that plays a corpus sound with `label`, or with any label if it is undefined. */
const createRecordedSource =
  (label?: Context, speeds: Range = [0.75, 1.3], fallback?: Source): Source =>
  (scene) => {
    const { corpus, mixer, random } = scene;
    const clips = corpus.sounds.filter((clip) => clip.label === (label ?? clip.label));
    if (clips.length === 0 && fallback) return fallback(scene);
    if (clips.length === 0) throw new Error(`the corpus's ${corpus.split} split has no sound labelled ${label}`);
    const clip = random.weightedChoice(clips, ({ activeStarts }) => Math.sqrt(activeStarts.length || 1));
    const track = cutExcerpt(clip, mixer.length, random.logUniform(...speeds), random);
    if (!label && random.bernoulli(0.25)) track.reverse();
    if (label === 'television') addTrack(scene, track, [-8, 8], drawLoudspeaker(random));
    else addTrack(scene, track, random.bernoulli(0.4) ? [-3, 18] : undefined);
  };

/** Synthesizes speech that covers the whole clip, or at least 0.35 s of it. */
function synthesizeSpeech({ corpus, mixer, random }: AcousticContext): Float32Array {
  const [start, end] = [LEAD_SAMPLES / SAMPLE_RATE, mixer.length / SAMPLE_RATE];
  const edge = random.uniform(start + 0.35, end - 0.35);
  const part = random.bernoulli(0.5) ? { start: 0, end: edge } : { start: edge, end: end + 0.3 };
  const span = random.bernoulli(0.75) ? { start: random.uniform(0, start), end: end + 0.3 } : part;
  const track = allocateScratch(mixer.length);
  for (const { samples, startSample } of synthesizeUtterances(
    drawVoice(corpus, random),
    [span],
    { amount: 1 },
    random,
  )) {
    mixInto(track, samples, startSample, 1);
  }
  return track;
}

export const addHum: Source = (scene) => {
  const frequencyResponse = cascadeResponses(
    spectralTilt(scene.random.uniform(-7, 0)),
    highPass(scene.random.logUniform(20, 150), 2),
  );
  addTrack(scene, drawNoise(scene.mixer.length, scene.random), undefined, normalizeResponse(frequencyResponse));
};

export const AMBIENCE_LABELS = ['home', 'kitchen', 'music', 'street', 'park', 'car', 'transit'];

const createSyntheticSource =
  (synthesize: (length: number, random: Random) => Float32Array, drrDb: Range, levelDb = 0): Source =>
  (scene) =>
    addTrack(
      scene,
      synthesize(scene.mixer.length, scene.random),
      drrDb,
      FLAT.map(() => levelDb),
    );

const addApplause = createSyntheticSource(synthesizeApplause, [-5, 14]);
const addCreak = createSyntheticSource(
  (length, random) => synthesizePulses(length, random.uniform(0.05, 0.3), random),
  [0, 25],
);
const addAnimalCall = createSyntheticSource(
  (length, random) => synthesizePulses(length, random.logUniform(0.002, 0.05), random),
  [-3, 25],
);
const addLaughter: Source = (scene) =>
  addTrack(scene, synthesizeLaugh(scene.corpus, scene.mixer.length, scene.random), [0, 25]);
const createDoubledSource =
  (source: Source): Source =>
  (scene) =>
    [source, source].forEach((part) => part(scene));

const addBroadcast: Source = (scene) => {
  const { random } = scene;
  addTrack(scene, synthesizeSpeech(scene), [-8, 8], drawLoudspeaker(random));
  if (random.bernoulli(0.4)) addBed(scene, ['music'], -random.uniform(3, 18));
};

const addApplauseWithCrowd: Source = (scene) => {
  addApplause(scene);
  addBed(scene, ['cafe'], -scene.random.uniform(5, 20));
};

/**
 * Creates a source that adds the noise of a public room to `voices`: dishes, machines and music, up to a similar level.
 */
const createNoisyRoomSource =
  (voices: Source): Source =>
  (scene) => {
    const { random } = scene;
    voices(scene);
    if (random.bernoulli(0.6)) addBed(scene, ['kitchen', 'supermarket', 'office', 'transit'], random.uniform(-12, 1));
    if (random.bernoulli(0.25)) addBed(scene, ['music'], random.uniform(-15, -3));
    if (random.bernoulli(0.4)) createSyntheticSource(synthesizeImpacts, [-8, 5], -6)(scene);
    if (random.bernoulli(0.3)) addHum(scene);
  };

/** The source of each class. The targets of `unlabelled` clips come from the teacher. */
export const SOURCES: Record<Context | 'unlabelled', Source> = {
  speech: createRandomSource(
    [3, (scene) => addTrack(scene, synthesizeSpeech(scene), [8, 30])],
    [2, (scene) => addTrack(scene, synthesizeSpeech(scene), [-2, 10])],
  ),
  television: createRandomSource(
    [9, addBroadcast],
    [1, createRecordedSource('television', [0.85, 1.18], addBroadcast)],
  ),
  crowd: createRandomSource(
    [3, createRecordedSource('crowd', [0.75, 1.3])],
    [2, createNoisyRoomSource((scene) => addBed(scene, ['cafe'], 0))],
    [1, (scene) => addBabble(scene, 0)],
    [4, createNoisyRoomSource((scene) => addBabble(scene, 0))],
  ),
  applause: createRandomSource(
    [2, createRecordedSource('applause', [0.7, 1.4])],
    [6, addApplause],
    [2, addApplauseWithCrowd],
  ),
  laughter: createRandomSource(
    [7, createRecordedSource('laughter')],
    [1, createDoubledSource(createRecordedSource('laughter'))],
    [2, addLaughter],
  ),
  typing: createRandomSource(
    [5, createRecordedSource('typing')],
    [1, createDoubledSource(createRecordedSource('typing'))],
    [1, createSyntheticSource(synthesizeClicks, [5, 30])],
  ),
  door: createRandomSource([4, createRecordedSource('door')], [1, addCreak]),
  walk: createRecordedSource('walk'),
  silence: createRandomSource([1, createRecordedSource('silence')], [1, addHum]),
  other: createRandomSource(
    [70, createRecordedSource('other', [0.7, 1.4])],
    [8, createDoubledSource(createRecordedSource('other'))],
    [10, (scene) => addBed(scene, AMBIENCE_LABELS, 0)],
    [3, (scene) => addTones(scene, 0)],
    [3, addHum],
    [1, (scene) => addSleeveRub(scene, 0)],
    [1, (scene) => addBreath(scene, 0)],
  ),
  unlabelled: createRandomSource(
    [5, createRecordedSource(undefined, [0.35, 2.8])],
    [2, createDoubledSource(createRecordedSource(undefined, [0.5, 2]))],
    [2, createSyntheticSource(synthesizeImpacts, [-3, 30])],
    [1.5, createSyntheticSource(synthesizeBangs, [-8, 15])],
    [1.5, addAnimalCall],
  ),
};
