import { formatColumns } from '../src/cli/output/columns.ts';
import { argmax, repeatToLength } from '../src/dsp/arrays.ts';
import { SAMPLE_RATE } from '../src/dsp/grid.ts';
import { loadSpectrogram } from '../src/dsp/spectrogram.ts';
import { CONTEXTS, loadContextModel } from '../src/index.ts';
import { CONTEXT_FEATURES } from '../src/models/context-model.ts';
import { DISTILLATION_DEFAULTS } from '../src/training/context/distill.ts';
import { prepareExamples } from '../src/training/context/examples.ts';
import { trainTeacher, computeZeroShotLogits } from '../src/training/context/teacher.ts';
import { loadYamnet } from '../src/training/context/yamnet.ts';
import { detectInSamples } from '../src/evaluation/detect-samples.ts';
import { summarizeOutcomes, type Summary } from '../src/evaluation/summary.ts';
import { secondsToSamples } from '../src/simulation/signal.ts';
import { inRooms, recordedSounds, simulatedVoices, type Sound } from './context-clips.ts';
import {
  loadBenchmarkCorpus,
  formatEstimate,
  formatPercent,
  createSimulationCommand,
  type SimulationFlags,
} from './setup.ts';

const command = createSimulationCommand("Scores context models on the corpus's sounds, and on simulated voices.", 400)
  .option('--teacher', 'add the teacher, which is fitted again; needs --yamnet and tfjs-node')
  .parse();
const flags = command.opts<SimulationFlags & { teacher?: true }>();
const [directory] = command.args;

interface Classifier {
  name: string;
  /** The label of each of a sound's scored seconds. */
  labelsOf(sound: Sound): Promise<string[]>;
  /** From one second's samples, alone. */
  time(samples: Float32Array): Promise<unknown>;
}

const secondOf = ({ samples }: Sound, start: number): Float32Array =>
  repeatToLength(samples.subarray(secondsToSamples(start)), SAMPLE_RATE);

async function shipped(modelDirectory?: string): Promise<Classifier> {
  const contextModel = await loadContextModel(modelDirectory);
  const analyse = await loadSpectrogram(CONTEXT_FEATURES);
  return {
    name: `student ${contextModel.hash.slice(0, 6)}`,
    async labelsOf({ samples, starts }) {
      const contexts = (await detectInSamples(samples, { context: true, contextModel })).filter(
        (event) => event.type === 'context',
      );
      return starts.map(
        (start) => contexts.find(({ end }) => end > start + 0.5)?.label ?? contexts.at(-1)?.label ?? 'other',
      );
    },
    time: (samples) => contextModel.createClassifier()([analyse(samples)]),
  };
}

async function loadYamnetClassifiers(yamnetDirectory: string): Promise<Classifier[]> {
  const yamnet = await loadYamnet(yamnetDirectory);
  const classifier = (name: string, labelOf: (logits: Float32Array) => string): Classifier => ({
    name,
    async labelsOf(sound) {
      const labels: string[] = [];
      for (const start of sound.starts) labels.push(labelOf(await yamnet.computeLogits(secondOf(sound, start))));
      return labels;
    },
    time: (samples) => yamnet.computeLogits(samples),
  });
  const untaught = classifier('YAMNet', (logits) => CONTEXTS[argmax(computeZeroShotLogits(logits, yamnet))]);
  if (!flags.teacher) return [untaught];

  const corpus = { directory, cacheDirectory: flags.cache };
  const teacher = trainTeacher(
    await prepareExamples({ corpus, yamnet, seed: 1, clips: DISTILLATION_DEFAULTS.clips }),
    yamnet,
    1,
  );
  const taught = classifier('teacher', (logits) => {
    const [{ speech, contexts }] = teacher([logits]);
    return speech >= 0.5 ? 'speech' : CONTEXTS[argmax(contexts)];
  });
  return [untaught, taught];
}

async function score(classifier: Classifier, sounds: Sound[]): Promise<Summary> {
  const outcomes = [];
  for (const sound of sounds) {
    for (const predicted of await classifier.labelsOf(sound)) outcomes.push({ ...sound, predicted });
  }
  return summarizeOutcomes(outcomes, [...CONTEXTS, 'speech']);
}

const corpus = await loadBenchmarkCorpus(directory, flags);
const recorded = await recordedSounds(directory, flags);
const [roomed, voices] = [await inRooms(recorded, corpus), await simulatedVoices(corpus, flags.count)];
const classifiers = [
  ...(await Promise.all((flags.model ?? [undefined]).map(shipped))),
  ...(flags.yamnet ? await loadYamnetClassifiers(flags.yamnet) : []),
];

const metrics: Record<string, string>[] = [];
for (const classifier of classifiers) {
  const [clean, rooms, spoken] = [
    await score(classifier, recorded),
    await score(classifier, roomed),
    await score(classifier, voices),
  ];
  const alone = await score(
    classifier,
    recorded.flatMap((sound) =>
      sound.starts.map((start) => ({ ...sound, samples: secondOf(sound, start), starts: [0] })),
    ),
  );
  const before = process.cpuUsage();
  for (const { samples } of voices) await classifier.time(samples);
  const { user, system } = process.cpuUsage(before);
  const present = Object.entries(clean.classes).filter(([, { support }]) => support > 0);
  metrics.push({
    [`macro F1 of ${clean.count} seconds`]: formatEstimate(clean.macroF1),
    ...Object.fromEntries(present.map(([name, { f1, support }]) => [`  ${name} (${support})`, f1.toFixed(2)])),
    'each second alone': formatEstimate(alone.macroF1),
    'in rooms with noise': formatEstimate(rooms.macroF1),
    'simulated television found': formatPercent(spoken.classes.television.recall),
    'simulated live speech found': formatPercent(spoken.classes.speech.recall),
    'CPU ms for one second alone': ((user + system) / 1000 / voices.length).toFixed(3),
  });
}
console.log(
  formatColumns([
    ['', ...classifiers.map(({ name }) => name)],
    ...Object.keys(metrics[0]).map((name) => [name, ...metrics.map((column) => column[name])]),
  ]),
);
