import type { Span } from '../common/events.ts';
import { SAMPLE_RATE } from '../dsp/grid.ts';
import type { Position } from './acoustics.ts';
import { addBed, type AcousticContext } from './backgrounds.ts';
import { drawLoudspeaker } from './frequency-response.ts';
import { applyFilters, LPC_HOP_SAMPLES, separateSourceFilter } from './linear-prediction.ts';
import type { Sound } from './mixer.ts';
import type { Random } from './random.ts';
import { allocateScratch } from './scratch.ts';
import { fadeEnds, rms, scaleInPlace, secondsToSamples, SPEECH_RMS } from './signal.ts';
import { drawVoice } from './voice.ts';

/** Semitones above the tonic. */
const MAJOR_SCALE = [0, 2, 4, 5, 7, 9, 11, 12];

/** Mixes in music from a loudspeaker, most often with a singer during `span`. Singing is not speech in the labels. */
export function addMusic(context: AcousticContext, span: Span, { levelDb, drrDb }: Position): void {
  const { corpus, mixer, room, random } = context;
  addBed(context, ['music'], levelDb);
  if (random.bernoulli(0.25)) return;

  const { phrases } = drawVoice(corpus, random).speaker;
  const [tonicHz, noteSeconds] = [random.logUniform(110, 330), random.logUniform(0.2, 0.7)];
  const lines: Sound[] = [];
  for (let startSample = secondsToSamples(span.start); startSample < secondsToSamples(span.end);) {
    const samples = synthesizeSinging(random.choice(phrases), tonicHz, noteSeconds, random);
    lines.push({ startSample, samples });
    startSample += samples.length + secondsToSamples(random.logNormal(0.7, 0.9));
  }
  mixer.addSounds(lines, {
    levelDb: levelDb + random.uniform(-4, 6),
    frequencyResponse: drawLoudspeaker(random),
    impulseResponse: room(drrDb),
  });
}

/** A vocoder: the formants of a spoken phrase, slowed down, on a pulse train that follows a melody with vibrato. */
function synthesizeSinging(phrase: Float32Array, tonicHz: number, noteSeconds: number, random: Random): Float32Array {
  const { excitation, filters } = separateSourceFilter(phrase);
  const levels = filters.map((_, hop) => rms(excitation.subarray(hop * LPC_HOP_SAMPLES, (hop + 1) * LPC_HOP_SAMPLES)));
  const [speed, vibratoHz, vibratoDepth] = [
    random.uniform(0.35, 0.8),
    random.uniform(4.5, 7),
    random.uniform(0, 0.035),
  ];
  const pulses = allocateScratch(Math.floor(phrase.length / speed));
  for (let position = 0, noteEnd = 0, noteHz = tonicHz, hz = tonicHz; position < pulses.length - 1;) {
    if (position >= noteEnd) {
      noteHz = tonicHz * 2 ** (random.choice(MAJOR_SCALE) / 12);
      noteEnd += secondsToSamples(noteSeconds * random.choice([1, 1, 2, 3]));
    }
    const index = Math.floor(position);
    const level = levels[Math.floor((position * speed) / LPC_HOP_SAMPLES)] * random.uniform(0.9, 1.1);
    pulses[index] = level * (index + 1 - position);
    pulses[index + 1] = level * (position - index);
    hz += 0.15 * (noteHz - hz);
    position += SAMPLE_RATE / (hz * (1 + vibratoDepth * Math.sin((2 * Math.PI * vibratoHz * position) / SAMPLE_RATE)));
  }
  const sung = fadeEnds(applyFilters(pulses, filters, speed), 160, 1_600);
  return scaleInPlace(sung, SPEECH_RMS / rms(sung));
}
