import { join } from 'node:path';
import { FRAMES_PER_SECOND, SAMPLE_RATE } from '../src/dsp/grid.ts';
import { detectInSamples } from '../src/evaluation/detect-samples.ts';
import { LABELS, type Label } from '../src/index.ts';
import { readTable } from '../src/io/table.ts';
import { readCached } from '../src/simulation/corpus.ts';
import { addNoise } from '../src/simulation/device.ts';
import { FLAT } from '../src/simulation/frequency-response.ts';
import { loadMixerFft, Mixer, RESPONSE_SAMPLES, type Sound } from '../src/simulation/mixer.ts';
import { Random } from '../src/simulation/random.ts';
import { withScratch } from '../src/simulation/scratch.ts';
import { decibelsToGain, rms, scaleInPlace, SPEECH_RMS } from '../src/simulation/signal.ts';
import { drawVoice } from '../src/simulation/voice.ts';
import { loadBaselines } from './baselines.ts';
import {
  createSimulationCommand,
  formatFraction,
  loadBenchmarkCorpus,
  printMetrics,
  type SimulationFlags,
} from './setup.ts';

const SECONDS = 120;

const command = createSimulationCommand(
  'Labels one talker through measured responses from a mouth to a phone held in front.',
  54,
).parse();
const flags = command.opts<SimulationFlags>();
const corpus = await loadBenchmarkCorpus(command.args[0], flags);
const baselines = (await loadBaselines(flags)).filter(({ model }) => model);
const directory = join(command.args[0], 'rirs');
const rows = (await readTable(join(directory, 'manifest.tsv'), ['file', 'fine_label'])).filter(
  (row) => row.getText('fine_label') === 'own_mouth_to_phone_hands_free',
);

const fft = await loadMixerFft();
const labels = baselines.map((): Label[] => []);
for (let index = 0; index < flags.count; index++) {
  const random = new Random('hands-free', flags.split, index);
  const response = await readCached(join(directory, rows[index % rows.length].getText('file')), flags.cache);
  // The talker's own phrases in order, unchanged, with short pauses.
  const { phrases } = drawVoice(corpus, random).speaker;
  const sounds: Sound[] = [];
  for (let startSample = 0; startSample < SECONDS * SAMPLE_RATE;) {
    const samples = phrases[sounds.length % phrases.length];
    sounds.push({ startSample, samples });
    startSample += samples.length + (random.integer(1, 6) * SAMPLE_RATE) / FRAMES_PER_SECOND;
  }
  const samples = withScratch(() => {
    const mixer = new Mixer(fft, SECONDS * SAMPLE_RATE, FLAT);
    mixer.addSounds(sounds, {
      levelDb: 0,
      frequencyResponse: FLAT,
      impulseResponse: response.subarray(0, RESPONSE_SAMPLES),
    });
    const speech = mixer.render();
    addNoise(scaleInPlace(speech, SPEECH_RMS / rms(speech)), SPEECH_RMS * decibelsToGain(-40), 0.9, random);
    return speech;
  });
  for (const [baselineIndex, { model }] of baselines.entries()) {
    const events = await detectInSamples(samples, { model });
    labels[baselineIndex].push(...events.flatMap((event) => (event.type === 'window' ? [event.label] : [])));
  }
}

const metrics = labels.map((modelLabels) =>
  Object.fromEntries(LABELS.map((label) => [label, formatFraction(modelLabels, (actual) => actual === label)])),
);
printMetrics(`${flags.count} ${flags.split} talkers through ${rows.length} responses`, baselines, metrics);
