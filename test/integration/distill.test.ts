import { loadSpectrogram } from '../../src/dsp/spectrogram.ts';
import { CONTEXTS, loadContextModel } from '../../src/index.ts';
import { CONTEXT_FEATURES } from '../../src/models/context-model.ts';
import { toRowTensor } from '../../src/training/context/batch.ts';
import { renderClip } from '../../src/training/context/clip.ts';
import { distillContextModel } from '../../src/training/context/distill.ts';
import { importContextModel } from '../../src/training/context/export.ts';
import { SOURCES } from '../../src/training/context/sources.ts';
import { student } from '../../src/training/networks/student.ts';
import { TfjsGraph } from '../../src/training/networks/tfjs-graph.ts';
import { loadTfjs } from '../../src/training/networks/tfjs.ts';
import { Random } from '../../src/simulation/random.ts';
import { loadCorpus } from '../../src/simulation/corpus.ts';
import { createTone } from '../support/audio.ts';
import { createTemporaryDirectory } from '../support/command.ts';
import { createTinyCorpus } from '../support/corpus.ts';

const computeSpectrogram = await loadSpectrogram(CONTEXT_FEATURES);

test('every kind of clip is a finite second, and the same for one seed', async () => {
  const tiny = await loadCorpus({ directory: createTinyCorpus(), cacheDirectory: createTemporaryDirectory() }, 'train');
  const corpus = { ...tiny, sounds: CONTEXTS.map((label) => ({ ...tiny.sounds[0], label })) };
  for (const kind of Object.keys(SOURCES)) {
    for (let seed = 0; seed < 12; seed++) {
      const clip = await renderClip(corpus, kind, new Random(seed));
      expect([clip.length, clip.every(Number.isFinite)]).toEqual([16_000, true]);
      if (seed === 0) expect(await renderClip(corpus, kind, new Random(seed))).toEqual(clip);
    }
  }
});

test('the student learns a sound that only the teacher labels, and runs in ONNX Runtime as it did in training', async () => {
  // An encoder of three classes stands in for YAMNet, whose weights are not in the package.
  const yamnet = { contexts: ['door', 'walk', 'other'] };
  const createExample = (kind, hz, classIndex) => ({
    kind,
    spectrogram: computeSpectrogram(createTone(hz, 1)),
    yamnet: Float32Array.from([0, 1, 2], (i) => (i === classIndex ? 5 : -5)),
  });
  const examples = [
    createExample('door', 200, 0),
    createExample('walk', 900, 1),
    createExample('other', 2_500, 2),
    createExample('unlabelled', 6_000, 0),
  ];
  const outputDirectory = createTemporaryDirectory();
  const run = distillContextModel(examples, {
    yamnet,
    outputDirectory,
    seed: 1,
    steps: 40,
    learningRate: 0.004,
    precision: 'float32',
    checkpointSteps: 40,
  });
  while (!(await run.next()).done);

  const model = await loadContextModel(outputDirectory);
  const predictions = (
    await Promise.all(examples.map(({ spectrogram }) => model.createClassifier()([spectrogram])))
  ).flat();
  expect(predictions.map(({ label }) => label)).toEqual(['door', 'walk', 'other', 'door']);
  const g = new TfjsGraph(loadTfjs(), (await importContextModel(outputDirectory)).weights, 0);
  const { speech, contexts } = student(g, toRowTensor(g, examples[1].spectrogram), CONTEXTS.length);
  expect(predictions[1].score).toBeCloseTo(
    (1 - g.sigmoid(speech).dataSync()[0]) * Math.max(...g.softmax(contexts).dataSync()),
    2,
  );
});
