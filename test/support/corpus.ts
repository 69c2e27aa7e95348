import { Random } from '../../src/simulation/random.ts';
import { changeSpeed, drawNoise, scaleInPlace } from '../../src/simulation/signal.ts';
import { demo, sliceSeconds, createTone } from './audio.ts';
import { createTemporaryDirectory } from './command.ts';
import { encodeWav } from './wav.ts';

/** A corpus just large enough for every split, made from the demo's voices and noise. */
export function createTinyCorpus() {
  const random = new Random('corpus');
  const files = {};
  const add = (subdirectory, columns, count, createRow) => {
    const rows = Array.from({ length: count }, (_, i) => {
      const [samples, ...cells] = createRow(i);
      files[`${subdirectory}/${i}.wav`] = encodeWav(samples);
      return [`${i}.wav`, i >= count - 2 ? 'test' : 'train', ...cells];
    });
    files[`${subdirectory}/manifest.tsv`] = [['file', 'split', ...columns], ...rows]
      .map((row) => row.join('\t'))
      .join('\n');
  };
  add('speech', ['speaker', 'source'], 18, (i) => [
    changeSpeed(sliceSeconds(demo, 8, 12), 0.8 + i / 40),
    `p${i}`,
    'demo',
  ]);
  add('beds', ['label', 'source', 'noncommercial'], 7, (i) => [
    scaleInPlace(drawNoise(16_000 + i, random), 0.05),
    'home',
    `bed${i}`,
    i === 0 ? 'yes' : 'no',
  ]);
  add('sounds', ['label', 'source'], 6, (i) => [createTone(300 + 100 * i, 0.5), 'other', `sound${i}`]);
  add('rirs', ['label', 'room'], 6, (i) => [
    drawNoise(2_000, random).map((x, t) => 0.2 * x * 0.997 ** t),
    'room',
    `room${i}`,
  ]);
  const turns = Array.from({ length: 20 }, (_, i) => `SPEAKER talk 1 ${3 * i} 2.5 <NA> <NA> s${i % 2} <NA> <NA>\n`);
  files['turns/talk.rttm'] = turns.join('');
  return createTemporaryDirectory(files);
}
