import { join } from 'node:path';
import { SAMPLE_RATE } from '../src/dsp/grid.ts';
import { readTable } from '../src/io/table.ts';
import { renderClip } from '../src/training/context/clip.ts';
import { Random } from '../src/simulation/random.ts';
import { FLAT } from '../src/simulation/frequency-response.ts';
import { parseActiveStarts, readCached, selectSplit, SOUND_UNITS, type Corpus } from '../src/simulation/corpus.ts';
import { loadMixerFft, Mixer } from '../src/simulation/mixer.ts';
import { drawRoom } from '../src/simulation/room.ts';
import { withScratch } from '../src/simulation/scratch.ts';
import { mixInto, drawExcerpt, decibelsToGain, rms, secondsToSamples } from '../src/simulation/signal.ts';
import type { SimulationFlags } from './setup.ts';

/** A sound, and the seconds of it that are scored. */
export interface Sound {
  recording: string;
  truth: string;
  samples: Float32Array;
  starts: number[];
}

/** Validation is all of the train split that training leaves out, which includes the non-commercial sounds. */
export async function recordedSounds(corpus: string, { split, cache }: SimulationFlags): Promise<Sound[]> {
  const rows = await readTable(join(corpus, 'sounds/manifest.tsv'), ['file', 'label', 'active_starts']);
  const [trained, test] = (['train', 'test'] as const).map((part) => new Set(selectSplit(rows, part, ...SOUND_UNITS)));
  const sounds: Sound[] = [];
  for (const row of rows.filter((row) => (split === 'test' ? test.has(row) : !test.has(row) && !trained.has(row)))) {
    const samples = await readCached(join(corpus, 'sounds', row.getText('file')), cache);
    sounds.push({
      recording: row.getText('source'),
      truth: row.getText('label'),
      samples,
      starts: parseActiveStarts(row),
    });
  }
  return sounds;
}

/** The same at a distance in a room, over a background 10 to 20 dB down. A quiet room is left as it is. */
export async function inRooms(sounds: Sound[], corpus: Corpus): Promise<Sound[]> {
  const fft = await loadMixerFft();
  const beds = corpus.beds.filter(({ label }) => label !== 'cafe');
  return sounds.map((sound, number) =>
    withScratch(() => {
      if (sound.truth === 'silence' || sound.starts.length === 0) return sound;
      const random = new Random('room', number);
      const mixer = new Mixer(fft, sound.samples.length, FLAT);
      mixer.add(sound.samples, {
        levelDb: 0,
        frequencyResponse: FLAT,
        impulseResponse: drawRoom(corpus, false, random)(random.uniform(-3, 10)),
      });
      const samples = mixer.render();
      const bed = drawExcerpt(random.choice(beds).samples, samples.length, random);
      const active = samples.subarray(
        secondsToSamples(sound.starts[0]),
        secondsToSamples(sound.starts[0]) + SAMPLE_RATE,
      );
      mixInto(samples, bed, 0, (decibelsToGain(-random.uniform(10, 20)) * rms(active)) / rms(bed));
      return { ...sound, samples };
    }),
  );
}

/** Live speech and television, in voices that are not in the training split. */
export async function simulatedVoices(corpus: Corpus, count: number): Promise<Sound[]> {
  const sounds: Sound[] = [];
  for (const truth of ['speech', 'television'] as const) {
    for (let number = 0; number < count; number++) {
      const samples = await renderClip(corpus, truth, new Random('voices', truth, number));
      sounds.push({ recording: `${truth} ${number}`, truth, samples, starts: [0] });
    }
  }
  return sounds;
}
