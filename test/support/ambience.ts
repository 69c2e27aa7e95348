import { tap } from 'rxjs';
import { Earshot } from '../../src/agent/index.ts';
import { concat } from '../../src/dsp/arrays.ts';
import { detect, source } from '../../src/index.ts';
import { synthesizeApplause } from '../../src/training/context/synthetic.ts';
import { Random } from '../../src/simulation/random.ts';
import {
  normalizeResponse,
  cascadeResponses,
  FLAT,
  highPass,
  lowPass,
  peakFilter,
  spectralTilt,
} from '../../src/simulation/frequency-response.ts';
import { loadMixerFft, Mixer } from '../../src/simulation/mixer.ts';
import { drawRoom } from '../../src/simulation/room.ts';
import { withScratch } from '../../src/simulation/scratch.ts';
import { mixInto, decibelsToGain, drawNoise, rms, scaleInPlace } from '../../src/simulation/signal.ts';
import { collectValues, demo, sliceSeconds } from './audio.ts';

const fft = await loadMixerFft();
const LENGTH = 8 * 16_000;

/** Eight seconds of a sound across a room. */
function inRoom(synthesize, levelDbfs, drrDb, frequencyResponse = FLAT) {
  return withScratch(() => {
    const random = new Random('ambience');
    const mixer = new Mixer(fft, LENGTH, FLAT);
    mixer.add(synthesize(random), {
      levelDb: 0,
      frequencyResponse,
      impulseResponse: drawRoom({ rooms: [] }, false, random)(drrDb),
    });
    const sound = mixer.render();
    return scaleInPlace(sound, decibelsToGain(levelDbfs) / rms(sound));
  });
}

const hum = (levelDbfs) => inRoom((random) => drawNoise(LENGTH, random), levelDbfs, 10, spectralTilt(-4));
const LOUDSPEAKER = normalizeResponse(cascadeResponses(highPass(350, 2), lowPass(4_500, 3), peakFilter(1_200, 0.3, 8)));

export const AMBIENCES = {
  silence: () => hum(-72),
  fan: () => hum(-34),
  din: () => hum(-22),
  applause: () => inRoom((random) => synthesizeApplause(LENGTH, random), -36, 4),
  television: () => inRoom(() => concat([sliceSeconds(demo, 8, 12), sliceSeconds(demo, 8, 12)]), -42, -3, LOUDSPEAKER),
};

export const WAKE_SECONDS = 3.8;

/** A near voice says a wake word, pauses, and goes on. */
export function addWakeWord(ambience, pauseSeconds = 1.4) {
  const sound = ambience.slice();
  const voice = (from, to) => scaleInPlace(sliceSeconds(demo, from, to), 0.15 / rms(sliceSeconds(demo, from, to)));
  mixInto(sound, voice(4.2, 5), Math.round(16_000 * (WAKE_SECONDS - 0.8)), 1);
  mixInto(sound, voice(5, 6.5), Math.round(16_000 * (WAKE_SECONDS + pauseSeconds)), 1);
  return sound;
}

/** Asks before the replay begins, as a program that knows its wake times would. */
export async function detectSituation(messages, wakeSeconds = WAKE_SECONDS) {
  const earshot = new Earshot();
  const events = source(messages).pipe(
    tap((message) => earshot.observe(message)),
    detect(),
    tap((event) => earshot.write(event)),
  );
  return (await Promise.all([earshot.situationAt(wakeSeconds), collectValues(events)]))[0];
}
