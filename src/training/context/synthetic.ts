import { SAMPLE_RATE } from '../../dsp/grid.ts';
import type { Random } from '../../simulation/random.ts';
import type { Corpus } from '../../simulation/corpus.ts';
import { allocateScratch } from '../../simulation/scratch.ts';
import {
  mixInto,
  changeSpeed,
  sumSquares,
  fadeEnds,
  decibelsToGain,
  drawNoise,
  rms,
  secondsToSamples,
  scaleInPlace,
} from '../../simulation/signal.ts';
import { drawVoice } from '../../simulation/voice.ts';

// Synthesizers for classes that have few recordings in the corpus. Their output is anechoic, at an arbitrary level.

/** Applies a two-pole resonator to `sound` in place, and normalizes it to an RMS of 1. */
function applyResonator(sound: Float32Array, hz: number, bandwidthHz: number): Float32Array {
  const radius = Math.exp((-Math.PI * bandwidthHz) / SAMPLE_RATE);
  const [a, b] = [2 * radius * Math.cos((2 * Math.PI * hz) / SAMPLE_RATE), -radius * radius];
  for (let i = 0, last = 0, secondLast = 0; i < sound.length; i++) {
    const value = sound[i] + a * last + b * secondLast;
    sound[i] = value - secondLast;
    secondLast = last;
    last = value;
  }
  return scaleInPlace(sound, 1 / rms(sound));
}

/**
 * Returns noise with an instant attack that decays 8.7 dB each `decaySeconds`, extended by `ringSeconds` for a
 * resonator.
 */
function synthesizeBurst(decaySeconds: number, ringSeconds: number, random: Random): Float32Array {
  const sound = drawNoise(secondsToSamples(6 * decaySeconds + ringSeconds), random);
  const decay = Math.exp(-1 / secondsToSamples(decaySeconds));
  for (let i = 0, gain = 1; i < sound.length; i++, gain *= decay) sound[i] *= gain;
  return sound;
}

/** Synthesizes 1 to 60 people clapping, each with a random rate and resonant frequency. */
export function synthesizeApplause(length: number, random: Random): Float32Array {
  const track = allocateScratch(length);
  const personCount = Math.round(random.bernoulli(0.3) ? random.uniform(1, 3) : random.logUniform(3, 60));
  const [spreadDb, medianHz] = [random.uniform(3, 10), random.logUniform(1_100, 2_300)];
  for (let person = 0; person < personCount; person++) {
    const [hz, decaySeconds] = [random.logNormal(medianHz, 0.3), random.logUniform(0.0003, 0.0015)];
    const [period, gain] = [secondsToSamples(1 / random.uniform(2.5, 6)), decibelsToGain(random.normal(spreadDb))];
    for (let at = random.integer(0, period); at < length; at += Math.round(random.logNormal(period, 0.08))) {
      const clap = synthesizeBurst(decaySeconds, 0.012, random);
      applyResonator(clap, Math.min(7_000, random.logNormal(hz, 0.1)), random.uniform(250, 900));
      mixInto(clap, synthesizeBurst(decaySeconds, 0, random), 0, random.logUniform(0.2, 2));
      mixInto(track, clap, at, gain * decibelsToGain(random.normal(2.5)));
    }
  }
  return track;
}

/** Synthesizes laughter: a vowel from the corpus, raised in pitch and repeated with breath noise and falling pitch. */
export function synthesizeLaugh(corpus: Corpus, length: number, random: Random): Float32Array {
  const phrase = random.choice(drawVoice(corpus, random).speaker.phrases);
  const vowelSamples = secondsToSamples(random.uniform(0.09, 0.2));
  const [from] = Array.from({ length: 6 }, () => random.integer(0, Math.max(0, phrase.length - vowelSamples))).sort(
    (a, b) => sumSquares(phrase, b, b + vowelSamples) - sumSquares(phrase, a, a + vowelSamples),
  );
  const vowel = phrase.subarray(from, from + vowelSamples);
  const [period, breathDb, breathHz] = [random.uniform(0.15, 0.26), random.uniform(-20, 0), random.uniform(800, 1_800)];

  const track = allocateScratch(length);
  let [speed, gain] = [random.uniform(1.1, 1.7), 1];
  for (
    let at = secondsToSamples(random.uniform(0, 0.5));
    at < length;
    at += secondsToSamples(random.logNormal(period, 0.1))
  ) {
    const pulse = changeSpeed(vowel, random.logNormal((speed *= random.uniform(0.95, 1.01)), 0.04));
    const breath = applyResonator(drawNoise(secondsToSamples(period), random), breathHz, 900);
    gain *= decibelsToGain(random.uniform(-3, 1));
    mixInto(track, fadeEnds(breath, breath.length >> 2, breath.length >> 1), at, gain * decibelsToGain(breathDb));
    mixInto(track, fadeEnds(pulse, 200, pulse.length >> 1), at + secondsToSamples(0.04), gain / rms(vowel));
  }
  return track;
}

/** Synthesizes one or more impacts, such as knocks, clinks, crackles, drips or a rattle. */
export function synthesizeImpacts(length: number, random: Random): Float32Array {
  const modes = Array.from({ length: random.integer(1, 5) }, () => random.logUniform(80, 7_000));
  const [bandwidthHz, decaySeconds] = [random.logUniform(3, 1_500), random.logUniform(0.0005, 0.05)];
  const [gapSeconds, jitter, detuning] = [random.logUniform(0.02, 1), random.uniform(), random.uniform(0, 0.3)];
  const track = allocateScratch(length);
  for (let at = secondsToSamples(random.uniform(0, gapSeconds)); at < length;) {
    const gain = decibelsToGain(random.normal(8 * jitter));
    for (const hz of modes) {
      const ring = synthesizeBurst(decaySeconds, Math.min(0.3, 1.5 / bandwidthHz), random);
      applyResonator(ring, Math.min(7_800, random.logNormal(hz, detuning ** 2)), bandwidthHz);
      mixInto(track, fadeEnds(ring, 0, ring.length >> 2), at, gain);
    }
    at += secondsToSamples(0.01 + random.logNormal(gapSeconds, jitter));
  }
  return track;
}

/** Synthesizes mouse clicks, each a press and a release. */
export function synthesizeClicks(length: number, random: Random): Float32Array {
  const modes = Array.from({ length: 3 }, () => random.logUniform(1_200, 7_500));
  const [decaySeconds, gapSeconds] = [random.logUniform(0.0002, 0.0015), random.logUniform(0.15, 1.2)];
  const track = allocateScratch(length);
  for (let at = length - secondsToSamples(random.uniform(0.2, 0.95)); at < length;) {
    for (const [delay, gain] of [[0, 1] as const, [random.uniform(0.05, 0.15), random.uniform(0.3, 1)] as const]) {
      for (const hz of modes) {
        const ring = applyResonator(synthesizeBurst(decaySeconds, 0.015, random), hz, random.uniform(150, 1_200));
        mixInto(track, ring, at + secondsToSamples(delay), gain);
      }
    }
    at += secondsToSamples(0.1 + random.logNormal(gapSeconds, 0.4));
  }
  return track;
}

/**
 * Synthesizes a pulse train with a drifting rate, through several resonators. High `jitter` resembles a hinge, and low
 * `jitter` an animal or a motor.
 */
export function synthesizePulses(length: number, jitter: number, random: Random): Float32Array {
  const train = allocateScratch(length);
  const from = random.integer(0, length - secondsToSamples(0.4));
  const to = Math.min(
    length,
    Math.max(from + secondsToSamples(random.uniform(0.3, 2)), length - secondsToSamples(0.6)),
  );
  let [hz, glide] = [random.logUniform(15, 900), random.normal(1)];
  for (let at = from, gain = 1; at < to - 1;) {
    const [index, envelope] = [Math.floor(at), Math.sin((Math.PI * (at - from)) / (to - from)) ** 0.5];
    train[index] += gain * envelope * (1 - at + index);
    train[index + 1] += gain * envelope * (at - index);
    glide += random.normal(30 * jitter + 1) / Math.sqrt(hz) - (3 * glide) / hz;
    hz = Math.max(10, Math.min(1_500, hz * Math.exp(glide / hz)));
    gain = gain ** 0.9 * Math.exp(random.normal(2 * jitter));
    at += SAMPLE_RATE / random.logNormal(hz, jitter * random.uniform() ** 2);
  }
  const track = allocateScratch(length);
  for (let remaining = random.integer(2, 7); remaining > 0; remaining--) {
    const ring = applyResonator(train.slice(), random.logUniform(200, 5_000), random.logUniform(30, 400));
    mixInto(track, ring, 0, decibelsToGain(random.normal(5)));
  }
  return track;
}

/** Synthesizes decaying bursts of broadband noise, such as pops, bangs and splashes. */
export function synthesizeBangs(length: number, random: Random): Float32Array {
  const [decaySeconds, gapSeconds] = [random.logUniform(0.004, 0.25), random.logUniform(0.08, 1.5)];
  const track = allocateScratch(length);
  for (
    let at = random.integer(0, length >> 1);
    at < length;
    at += secondsToSamples(0.02 + random.logNormal(gapSeconds, 0.8))
  ) {
    const bang = synthesizeBurst(decaySeconds, 0.02, random);
    mixInto(track, bang, at, decibelsToGain(random.normal(5)));
    mixInto(
      track,
      applyResonator(bang, random.logUniform(60, 1_500), random.logUniform(100, 800)),
      at,
      decibelsToGain(random.normal(8)),
    );
  }
  return track;
}
