import type { Span } from '../common/events.ts';
import { FRAME_SAMPLES } from '../dsp/grid.ts';
import type { Corpus, CorpusSpeaker } from './corpus.ts';
import { shiftPitch } from './linear-prediction.ts';
import type { Sound } from './mixer.ts';
import { findEnergyMinimum } from './phrases.ts';
import type { Random } from './random.ts';
import { changeSpeed, decibelsToGain, fadeEnds, secondsToSamples } from './signal.ts';

/** Training plays each speaker at three speeds, as three different voices. */
const SPEEDS = [1, 0.88, 1.13];
const PITCH_SHIFT_PROBABILITY = 0.3;

export interface Voice {
  speaker: CorpusSpeaker;
  speed: number;
}

/** How much one voice's phrases differ from each other. */
export interface Variation {
  /** Scales the spread of level, pitch and effort. 1 is typical. */
  amount: number;
  /** Also shifts the pitch of some phrases without their formants, since read speech is flatter than spontaneous. */
  shiftsPitch?: boolean;
}

export const getVoiceId = ({ speaker, speed }: Voice): number => speaker.id * SPEEDS.length + SPEEDS.indexOf(speed);

export function drawVoice(
  { speakers, split }: Corpus,
  random: Random,
  candidates: readonly CorpusSpeaker[] = speakers,
): Voice {
  const speaker = random.weightedChoice(candidates, ({ weight }) => weight);
  return { speaker, speed: split === 'train' && random.bernoulli(0.6) ? random.choice(SPEEDS.slice(1)) : 1 };
}

/**
 * Draws another voice for the same scene. Corpus speakers each have their own microphone, which real partners do not,
 * so it comes from the same collection where possible, and in training at times from the same recording.
 */
export function drawCompanion(corpus: Corpus, voice: Voice, isSimilar: boolean, random: Random): Voice {
  if (corpus.split === 'train' && voice.speed !== 1 && random.bernoulli(0.08)) {
    return { ...voice, speed: SPEEDS[SPEEDS.length - SPEEDS.indexOf(voice.speed)] };
  }
  const others = corpus.speakers.filter((speaker) => speaker !== voice.speaker);
  const sameCollection = others.filter(({ collection }) => collection === voice.speaker.collection);
  const sameGroup = sameCollection.filter(({ group }) => group === voice.speaker.group);
  const choices = [isSimilar ? sameGroup : [], isSimilar || random.bernoulli(0.8) ? sameCollection : [], others];
  const companion = drawVoice(
    corpus,
    random,
    choices.find(({ length }) => length > 0),
  );
  // Unseen voices all have one speed, so speed must not be what tells partners apart.
  return { ...companion, speed: voice.speed };
}

/** Fills the spans with a voice's dry phrases. */
export function synthesizeUtterances(
  { speaker: { phrases }, speed }: Voice,
  spans: readonly Span[],
  { amount, shiftsPitch }: Variation,
  random: Random,
): Sound[] {
  const utterances: Sound[] = [];
  let phraseIndex = random.integer(0, phrases.length - 1);
  let driftDb = 0;
  for (const span of spans) {
    const endSample = secondsToSamples(span.end);
    for (let startSample = secondsToSamples(span.start); endSample - startSample > secondsToSamples(0.2);) {
      const effortDb = random.normal(2.5 * amount);
      const rate = speed * Math.exp(random.normal(0.015 * amount));
      const isShifted = shiftsPitch && random.bernoulli(PITCH_SHIFT_PROBABILITY);
      // Pitch rises with effort.
      const pitchFactor = isShifted ? Math.exp(0.02 * effortDb + random.normal(0.07 * amount)) : 1;
      const phrase = cutPhrase(
        phrases[phraseIndex++ % phrases.length],
        (endSample - startSample) * rate * pitchFactor,
        random,
      );
      const shifted = changeSpeed(isShifted ? shiftPitch(phrase, pitchFactor) : phrase, rate);
      const samples = fadeEnds(shifted, secondsToSamples(0.015), secondsToSamples(0.05));
      driftDb = 0.7 * driftDb + random.normal(1.2 * amount);
      applyEffort(samples, decibelsToGain(driftDb + effortDb), 0.06 * effortDb + random.normal(0.12 * amount));
      utterances.push({ startSample, samples });
      startSample += samples.length + secondsToSamples(random.uniform(0.01, 0.2));
    }
  }
  return utterances;
}

/** Phrases that fit are cut at times too, so that a cut says nothing about a change of speaker. */
function cutPhrase(phrase: Float32Array, maxSamples: number, random: Random): Float32Array {
  const preferred = random.bernoulli(0.25) ? phrase.length * random.uniform(0.3, 1) : phrase.length;
  const length = Math.round(Math.max(secondsToSamples(0.3), Math.min(maxSamples, preferred)));
  if (length >= phrase.length) return phrase;
  const from = random.choice([0, phrase.length - length, random.integer(0, phrase.length - length)]);
  const end = from + length === phrase.length ? phrase.length : findEnergyMinimum(phrase, from + length);
  return phrase.subarray(from === 0 ? 0 : findEnergyMinimum(phrase, from), end);
}

/** Applies a gain in place, and a high shelf that brightens (above 0) or dulls (below 0) as vocal effort would. */
function applyEffort(samples: Float32Array, gain: number, brightness: number): void {
  const highGain = gain * Math.exp(1.5 * brightness);
  for (let i = 0, low = 0; i < samples.length; i++) {
    low += 0.3 * (samples[i] - low);
    samples[i] = gain * low + highGain * (samples[i] - low);
  }
}

/** Returns 1 for each frame in which an utterance sounds. A pause of up to two frames counts as speech. */
export function rasterizeUtterances(utterances: readonly Sound[], frameCount: number): Uint8Array {
  const activity = new Uint8Array(frameCount);
  let lastEnd = -Infinity;
  for (const { startSample, samples } of utterances.toSorted((a, b) => a.startSample - b.startSample)) {
    const start = Math.round(startSample / FRAME_SAMPLES + 0.3);
    const end = Math.round((startSample + samples.length) / FRAME_SAMPLES);
    activity.fill(1, start - lastEnd <= 2 ? Math.min(lastEnd, start) : start, end);
    lastEnd = Math.max(lastEnd, end);
  }
  return activity;
}
