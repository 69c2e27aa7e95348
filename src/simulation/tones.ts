import { SAMPLE_RATE } from '../dsp/grid.ts';
import type { Random } from './random.ts';
import { drawResponse } from './frequency-response.ts';
import { allocateScratch } from './scratch.ts';
import { mixInto, fadeEnds, rms, secondsToSamples, scaleInPlace, SPEECH_RMS } from './signal.ts';
import type { AcousticContext } from './backgrounds.ts';

const PERIOD_SAMPLES = 256;
const HIGHEST_HZ = 7_000;

/** Beeps, a ringtone or plucked notes. They are near, harmonic and come in bursts, as the wearer's voice does. */
export function addTones({ mixer, room, random }: AcousticContext, levelDb: number): void {
  const baseHz = random.logUniform(100, 3_000);
  const period = synthesizePeriod(random.integer(1, Math.min(24, Math.floor(HIGHEST_HZ / baseHz / 2))), random);
  const decaySeconds = random.bernoulli(0.5) ? random.logUniform(0.05, 1) : Infinity;
  const notes = Array.from({ length: random.integer(1, 5) }, () =>
    synthesizeNote(period, baseHz * 2 ** (random.integer(0, 12) / 12), random.logUniform(0.06, 1), decaySeconds),
  );

  const track = allocateScratch(mixer.length);
  const [gapSeconds, restSeconds] = [random.logUniform(0.01, 0.6), random.logUniform(0.05, 3)];
  const length = Math.round(track.length * Math.min(1, random.uniform(0.1, 1.5)));
  const from = random.integer(0, track.length - length);
  for (let at = from, count = 0; at < from + length;) {
    const note = notes[count++ % notes.length];
    mixInto(track, note, at, 1);
    at += note.length + secondsToSamples(count % notes.length === 0 ? restSeconds : gapSeconds);
  }
  mixer.add(track, {
    levelDb,
    frequencyResponse: drawResponse(3, random),
    impulseResponse: room(random.uniform(0, 35)),
  });
}

function synthesizePeriod(harmonics: number, random: Random): Float32Array {
  const period = new Float32Array(PERIOD_SAMPLES + 1);
  const slope = random.uniform(0.3, 2);
  for (let harmonic = 1; harmonic <= harmonics; harmonic++) {
    const amplitude = random.uniform(0.2, 1) / harmonic ** slope;
    for (let i = 0; i < period.length; i++)
      period[i] += amplitude * Math.sin((2 * Math.PI * harmonic * i) / PERIOD_SAMPLES);
  }
  return period;
}

function synthesizeNote(period: Float32Array, hz: number, seconds: number, decaySeconds: number): Float32Array {
  const note = allocateScratch(secondsToSamples(seconds));
  const decay = Math.exp(-1 / (decaySeconds * SAMPLE_RATE));
  for (let i = 0, gain = 1; i < note.length; i++, gain *= decay) {
    const phase = ((i * hz * PERIOD_SAMPLES) / SAMPLE_RATE) % PERIOD_SAMPLES;
    const at = Math.floor(phase);
    note[i] = gain * (period[at] + (phase - at) * (period[at + 1] - period[at]));
  }
  return fadeEnds(scaleInPlace(note, SPEECH_RMS / rms(note)), 16, 80);
}
