import { SAMPLE_RATE } from '../../dsp/grid.ts';
import type { Random } from '../../simulation/random.ts';
import { FLAT } from '../../simulation/frequency-response.ts';
import type { Corpus } from '../../simulation/corpus.ts';
import { loadMixerFft, Mixer } from '../../simulation/mixer.ts';
import { amplify, drawMicrophone } from '../../simulation/device.ts';
import { drawRoom } from '../../simulation/room.ts';
import { withScratch } from '../../simulation/scratch.ts';
import { mixInto, decibelsToGain, rms } from '../../simulation/signal.ts';
import { addBed, type AcousticContext } from '../../simulation/backgrounds.ts';
import { addHum, LEAD_SAMPLES, AMBIENCE_LABELS, SOURCES, type Source } from './sources.ts';

export type ClipKind = keyof typeof SOURCES;

/** The level range of `silence`. Only level distinguishes a quiet room from a fan. */
const SILENCE_DBFS = [-92, -50] as const;
const SOUND_DBFS = [-48, -12] as const;

const addAmbience: Source = (scene) => addBed(scene, AMBIENCE_LABELS, 0);

/** Simulates one second of audio of class `kind`, usually mixed with a quieter background. */
export async function renderClip(corpus: Corpus, kind: ClipKind, random: Random): Promise<Float32Array> {
  const fft = await loadMixerFft();
  return withScratch(() => {
    const microphone = random.bernoulli(0.35) ? drawMicrophone(corpus, random) : FLAT;
    const room = drawRoom(corpus, false, random);
    const renderSource = (source: Source): Float32Array => {
      const scene: AcousticContext = {
        corpus,
        room,
        random,
        mixer: new Mixer(fft, LEAD_SAMPLES + SAMPLE_RATE, microphone),
      };
      source(scene);
      return scene.mixer.render().subarray(LEAD_SAMPLES);
    };
    const sound = renderSource(SOURCES[kind]);
    if (kind === 'silence') {
      return random.bernoulli(0.05)
        ? sound.fill(0)
        : amplify(sound, decibelsToGain(random.uniform(...SILENCE_DBFS)) / rms(sound), random);
    }
    const isVoice = kind === 'speech' || kind === 'television';
    if (random.bernoulli(0.65)) {
      const interferers = isVoice
        ? [SOURCES.other, SOURCES.typing, SOURCES.walk, ...(kind === 'speech' ? [SOURCES.crowd] : [])]
        : [];
      const background = renderSource(random.choice([addHum, addHum, addAmbience, ...interferers]));
      mixInto(
        sound,
        background,
        0,
        (decibelsToGain(-random.uniform(isVoice ? 5 : 10, 40)) * rms(sound)) / rms(background),
      );
    }
    return amplify(sound, decibelsToGain(random.uniform(...SOUND_DBFS) - (isVoice ? 6 : 0)) / rms(sound), random);
  });
}
