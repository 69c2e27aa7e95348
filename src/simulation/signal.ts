import { SAMPLE_RATE } from '../dsp/grid.ts';
import { Random } from './random.ts';
import { allocateScratch } from './scratch.ts';

/** The level of a talker at 0 dB: -26 dBFS, to which the corpus's speech is scaled. */
export const SPEECH_RMS = 0.05;

export const decibelsToGain = (decibels: number): number => 10 ** (decibels / 20);
export const secondsToSamples = (seconds: number): number => Math.round(seconds * SAMPLE_RATE);

export function sumSquares(samples: Float32Array, from = 0, to = samples.length): number {
  let total = 0;
  for (let i = from; i < to; i++) total += samples[i] * samples[i];
  return total;
}

export function rms(samples: Float32Array): number {
  return Math.sqrt(sumSquares(samples) / samples.length) + 1e-9;
}

export function scaleInPlace(samples: Float32Array, gain: number): Float32Array {
  for (let i = 0; i < samples.length; i++) samples[i] *= gain;
  return samples;
}

/** Adds a sound to a track. What falls past the track's end is left out. */
export function mixInto(track: Float32Array, sound: Float32Array, at: number, gain: number): void {
  const target = track.subarray(at, at + sound.length);
  for (let i = 0; i < target.length; i++) target[i] += gain * sound[i];
}

/** Reads a sound at another speed, which moves its pitch and its formants together. Cubic interpolation. */
export function changeSpeed(sound: Float32Array, speed: number): Float32Array {
  const output = allocateScratch(Math.max(0, Math.floor((sound.length - 3) / speed)));
  for (let i = 0; i < output.length; i++) {
    const position = i * speed;
    const at = position | 0;
    const t = position - at;
    const a = sound[at];
    const b = sound[at + 1];
    const c = sound[at + 2];
    const d = sound[at + 3];
    output[i] = b + 0.5 * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)));
  }
  return output;
}

export function fadeEnds(sound: Float32Array, inSamples: number, outSamples: number): Float32Array {
  const last = sound.length - 1;
  for (let i = 0; i < inSamples && i <= last; i++) sound[i] *= i / inSamples;
  for (let i = 0; i < outSamples && i <= last; i++) sound[last - i] *= (i / outSamples) ** 2;
  return sound;
}

let noiseTable: Float32Array | undefined;

/** White noise with an RMS of 1. It is cut from one long table, which is far quicker than drawing every sample. */
export function drawNoise(length: number, random: Random): Float32Array {
  if (!noiseTable) {
    const draws = new Random('noise');
    noiseTable = Float32Array.from({ length: 2 ** 20 }, () => draws.normal());
  }
  return drawExcerpt(noiseTable, length, random);
}

/** A copy of part of a sound from a random offset, which wraps around at its end. */
export function drawExcerpt(sound: Float32Array, length: number, random: Random): Float32Array {
  const output = allocateScratch(length);
  for (let at = 0, from = random.integer(0, sound.length - 1); at < length; at += sound.length - from, from = 0) {
    output.set(sound.subarray(from, from + length - at), at);
  }
  return output;
}

/** The stretches in which something is on, joined where one resumes within `reach` places of the last. */
export function findRuns(flags: ArrayLike<number | boolean>, maxDistance: number): { first: number; last: number }[] {
  const runs: { first: number; last: number }[] = [];
  for (let i = 0; i < flags.length; i++) {
    if (!flags[i]) continue;
    const run = runs.at(-1);
    if (run && i - run.last <= maxDistance) run.last = i;
    else runs.push({ first: i, last: i });
  }
  return runs;
}
