import type { Random } from './random.ts';
import {
  normalizeResponse,
  cascadeResponses,
  highPass,
  lowPass,
  peakFilter,
  drawResponse,
  spectralTilt,
} from './frequency-response.ts';
import type { Corpus } from './corpus.ts';
import type { Mixer } from './mixer.ts';
import type { Environment } from './environments.ts';
import type { Room } from './room.ts';
import { allocateScratch } from './scratch.ts';
import {
  mixInto,
  changeSpeed,
  drawExcerpt,
  fadeEnds,
  decibelsToGain,
  drawNoise,
  rms,
  secondsToSamples,
  scaleInPlace,
  SPEECH_RMS,
} from './signal.ts';
import { drawVoice } from './voice.ts';

/** What is needed to add a sound to a scene. */
export interface AcousticContext {
  corpus: Corpus;
  mixer: Mixer;
  room: Room;
  random: Random;
}

/** The steady background of the environment. */
export function addBackground(context: AcousticContext, environment: Environment, levelDb: number): void {
  const { mixer, random } = context;
  if (random.bernoulli(environment.humProbability)) {
    const frequencyResponse = cascadeResponses(
      spectralTilt(random.uniform(-7, -1)),
      drawResponse(4, random),
      highPass(40, 2),
    );
    mixer.add(scaleInPlace(drawNoise(mixer.length, random), SPEECH_RMS), {
      levelDb: levelDb + 6,
      frequencyResponse: normalizeResponse(frequencyResponse),
    });
    return;
  }
  addBed(context, environment.beds, levelDb - 2);
  if (random.bernoulli(environment.babbleProbability))
    addBabble(context, levelDb + random.uniform(...environment.babbleDb));
  if (random.bernoulli(environment.musicProbability)) addBed(context, ['music'], levelDb - random.uniform(3, 12));
}

export function addBed({ corpus, mixer, room, random }: AcousticContext, labels: string[], levelDb: number): void {
  const candidates = corpus.beds.filter(({ label }) => labels.includes(label));
  const bed = random.weightedChoice(candidates.length > 0 ? candidates : corpus.beds, ({ samples }) =>
    Math.sqrt(samples.length),
  );
  const speed = corpus.split === 'train' ? random.logUniform(0.8, 1.25) : 1;
  const track = changeSpeed(drawExcerpt(bed.samples, Math.ceil(mixer.length * speed) + 4, random), speed);
  const impulseResponse = bed.label === 'music' ? room(random.uniform(-5, 20)) : undefined;
  mixer.add(scaleInPlace(track, SPEECH_RMS / rms(track)), {
    levelDb,
    frequencyResponse: drawResponse(3, random),
    impulseResponse,
  });
}

export function addBabble({ corpus, mixer, room, random }: AcousticContext, levelDb: number): void {
  const track = allocateScratch(mixer.length);
  for (let talkers = random.integer(5, 14); talkers > 0; talkers--) {
    const { phrases } = drawVoice(corpus, random).speaker;
    const gain = decibelsToGain(random.normal(3));
    for (let at = 0; at < track.length; at += secondsToSamples(random.logNormal(0.4, 1))) {
      const phrase = random.choice(phrases);
      mixInto(track, phrase, at, gain);
      at += phrase.length;
    }
  }
  const path = { levelDb, frequencyResponse: drawResponse(2, random), impulseResponse: room(random.uniform(-12, -2)) };
  mixer.add(scaleInPlace(track, SPEECH_RMS / rms(track)), path);
}

/** Doors, typing, coughs, laughter and the like. Some are as near as the wearer, so nearness alone is not speech. */
export function addSounds(
  { corpus, mixer, room, random }: AcousticContext,
  environment: Environment,
  levelDb: number,
): void {
  const sounds = corpus.sounds.filter(({ label }) => label !== 'television' && label !== 'silence');
  if (sounds.length === 0) return;
  const track = allocateScratch(mixer.length);
  const gapSeconds = random.logUniform(2, 20);
  for (let at = secondsToSamples(random.uniform(0, gapSeconds)); at < track.length;) {
    const { samples } = random.weightedChoice(sounds, ({ label }) =>
      label === 'laughter' ? 5 : (environment.soundWeights[label] ?? 1),
    );
    const excerpt = drawExcerpt(samples, Math.min(samples.length, secondsToSamples(random.logUniform(0.5, 6))), random);
    const sound = fadeEnds(changeSpeed(excerpt, random.logUniform(0.85, 1.18)), 160, 800);
    mixInto(track, sound, at, (decibelsToGain(random.uniform(-14, 0)) * SPEECH_RMS) / rms(samples));
    at += sound.length + secondsToSamples(random.logNormal(gapSeconds, 0.7));
  }
  mixer.add(track, {
    levelDb,
    frequencyResponse: drawResponse(3, random),
    impulseResponse: room(random.uniform(-4, 25)),
  });
}

/** Cloth dragged over the microphone: bursts of noise that stick and slip. */
export function addSleeveRub({ mixer, random }: Pick<AcousticContext, 'mixer' | 'random'>, levelDb: number): void {
  const track = synthesizeBursts(mixer.length, random.logUniform(0.3, 4), 0.9, random);
  const resonance = peakFilter(random.logUniform(200, 4000), 0.8, random.uniform(0, 10));
  const frequencyResponse = normalizeResponse(
    cascadeResponses(spectralTilt(random.uniform(-5, 0)), resonance, highPass(70, 2)),
  );
  mixer.add(scaleInPlace(track, SPEECH_RMS / rms(track)), { levelDb, frequencyResponse });
}

/** Breath or wind on the microphone. */
export function addBreath({ mixer, random }: AcousticContext, levelDb: number): void {
  const track = synthesizeBursts(mixer.length, random.logUniform(1.5, 5), 0.15, random);
  const frequencyResponse = cascadeResponses(lowPass(random.logUniform(150, 3000), 1), drawResponse(5, random));
  mixer.add(scaleInPlace(track, SPEECH_RMS), { levelDb, frequencyResponse });
}

function synthesizeBursts(length: number, gapSeconds: number, roughness: number, random: Random): Float32Array {
  const track = allocateScratch(length);
  for (let at = secondsToSamples(random.uniform(0, gapSeconds)); at < length;) {
    const burst = drawNoise(secondsToSamples(random.logUniform(0.15, 1.5)), random);
    for (let from = 0, grain; from < burst.length; from += grain) {
      grain = random.integer(40, 400);
      scaleInPlace(burst.subarray(from, from + grain), Math.exp(random.normal(roughness)));
    }
    mixInto(track, fadeEnds(burst, burst.length >> 2, burst.length >> 1), at, decibelsToGain(random.normal(4)));
    at += burst.length + secondsToSamples(random.logNormal(gapSeconds, 0.6));
  }
  return track;
}
