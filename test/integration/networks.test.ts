import { join } from 'node:path';
import { argmax, concat, sum } from '../../src/dsp/arrays.ts';
import { loadModel } from '../../src/index.ts';
import { loadFeatures } from '../../src/models/features.ts';
import { Random } from '../../src/simulation/random.ts';
import { exportModel } from '../../src/training/conversation/export.ts';
import { importModel } from '../../src/training/conversation/import.ts';
import { runStreamingNetworks } from '../../src/training/conversation/streaming-objective.ts';
import { runWindowNetworks } from '../../src/training/conversation/window-objective.ts';
import { ARCHITECTURES } from '../../src/training/networks/architectures.ts';
import { TfjsStreamingGraph } from '../../src/training/networks/tfjs-streaming-graph.ts';
import { loadTfjs } from '../../src/training/networks/tfjs.ts';
import { computeMaxDifference, demo, sliceSeconds, splitValues } from '../support/audio.ts';
import { createTemporaryDirectory, ROOT } from '../support/command.ts';

const tf = loadTfjs();
const ACTIVATIONS = {
  scores: 'sigmoid',
  speakers: 'sigmoid',
  provisional: 'sigmoid',
  frames: 'sigmoid',
  labels: 'softmax',
  settings: 'softmax',
};

const computeSpectrogram = async ({ features }, stepCount) =>
  (await loadFeatures(features))(sliceSeconds(demo, 3, 3 + 3 * stepCount));
/** Some tokens are padding, and a window starts every 25. */
const createMarkers = (stepCount) =>
  Float32Array.from(
    Array.from({ length: 6 * stepCount }, (_, token) => [
      Number(token < 30 || token > 33),
      Number(token % 25 === 0),
    ]).flat(),
  );

async function runTensorFlow(architecture, weights, stepCount) {
  const g = new TfjsStreamingGraph(tf, weights, 1);
  const spectrogram = await computeSpectrogram(architecture, stepCount);
  return architecture.kind === 'streaming'
    ? runStreamingNetworks(g, architecture, spectrogram, tf.tensor(createMarkers(stepCount), [1, 6 * stepCount, 2]))
    : runWindowNetworks(g, architecture, spectrogram, 1, stepCount);
}

/** Runs step by step, as detection does. */
async function runOnnx(model, stepCount) {
  const { bands: columns } = model.manifest.features;
  const spectrogram = await computeSpectrogram(model.manifest, stepCount);
  const [runFsd, runFusion] = [model.createFsd(), model.createFusion?.()];
  const markers = splitValues(createMarkers(stepCount), [12]);
  const results = await Array.fromAsync(
    splitValues(spectrogram, [spectrogram.length / stepCount]),
    async (values, step) => {
      const fsd = await runFsd({ spectrogram: { values, columns } });
      return { ...fsd, ...(await runFusion?.({ ...fsd, markers: { values: markers[step], columns: 2 } })) };
    },
  );
  const joined = Object.fromEntries(
    Object.entries(results[0]).map(([name, matrix]) => [
      name,
      { ...matrix, values: concat(results.map((result) => result[name].values)) },
    ]),
  );
  return { ...joined, ...(await model.runFusion?.({ ...joined, spectrogram: { values: spectrogram, columns } })) };
}

/** Returns, for each output, the largest and the mean error, and the fraction of decided rows with the same argmax. */
async function compareEngines(architecture, weights, model, stepCount) {
  const [logits, actual] = [await runTensorFlow(architecture, weights, stepCount), await runOnnx(model, stepCount)];
  expect(actual.scores.values).toHaveLength(60 * stepCount);
  const names = Object.keys(ACTIVATIONS).filter((name) => logits[name]);
  expect(names.length).toBeGreaterThanOrEqual(4);
  return names.map((name) => {
    const [{ values, columns }, expected] = [actual[name], tf[ACTIVATIONS[name]](logits[name]).dataSync()];
    expect(values).toHaveLength(expected.length);
    const [actualRows, expectedRows] = [values, expected].map((all) => splitValues(all, [columns]));
    // In a tie, such as silence, the argmax means nothing.
    const isDecided = (row) => row.toSorted().at(-1) - row.toSorted().at(-2) > 0.02;
    const agreements = expectedRows.flatMap((row, index) =>
      isDecided(row) ? [Number(argmax(row) === argmax(actualRows[index]))] : [],
    );
    return {
      maxError: computeMaxDifference(values, expected),
      meanError: sum(values.map((value, i) => Math.abs(value - expected[i]))) / values.length,
      agreement: agreements.length > 0 ? sum(agreements) / agreements.length : 1,
    };
  });
}

test.each(ARCHITECTURES.map((architecture) => [architecture.name, architecture]))(
  'TensorFlow and ONNX Runtime agree on %s',
  async (name, architecture) => {
    const weights = new Map();
    await runTensorFlow(architecture, weights, 1);
    // Biases start at zero, where a wrong layout would not show.
    const random = new Random(name);
    for (const { shape, values } of weights.values())
      if (shape.length === 1) values.set(values.map(() => random.normal(0.2)));

    const directory = createTemporaryDirectory();
    exportModel(directory, { architecture, weights, precision: 'float32' });
    for (const stepCount of [1, 10]) {
      for (const { maxError } of await compareEngines(architecture, weights, await loadModel(directory), stepCount)) {
        expect(maxError).toBeLessThan(1e-3);
      }
    }
    const imported = (await importModel(directory)).weights;
    expect([...imported.keys()].sort()).toEqual([...weights.keys()].sort());
    for (const [key, { values }] of weights)
      expect(computeMaxDifference(imported.get(key).values, values)).toBeLessThan(1e-6);
  },
);

// A windowed model also quantizes what goes into each layer, which TensorFlow does not.
test.each([
  ['the bundled model', join(ROOT, 'models')],
  ['a model from 0.2.0', join(ROOT, 'test/fixtures/0.2.0/model')],
])('the 8-bit weights of %s read back into TensorFlow', async (_, directory) => {
  const { architecture, weights } = await importModel(directory);
  for (const { maxError, meanError, agreement } of await compareEngines(
    architecture,
    weights,
    await loadModel(directory),
    10,
  )) {
    expect(maxError).toBeLessThan(architecture.kind === 'streaming' ? 1e-3 : 0.1);
    expect(meanError).toBeLessThan(0.005);
    expect(agreement).toBeGreaterThan(0.99);
  }
});

test.each([
  ['biLstm', (g, x) => g.biLstm('layer', x, 3)],
  ['pool', (g, x) => g.pool(x, 2)],
  ['relu', (g, x) => g.relu(x)],
  ['scan', (g, x) => g.scan(g.sigmoid(x), g.mul(x, x))],
])('the custom gradient of %s matches finite differences', (name, applyLayer) => {
  const g = new TfjsStreamingGraph(tf, new Map(), 1);
  const random = new Random(name);
  const input = Float32Array.from({ length: 24 }, () => random.uniform(0.1, 1) * random.choice([-1, 1]));
  const computeLoss = (x) => tf.sum(tf.sin(applyLayer(g, x)));
  const computeLossAt = (index, change) =>
    computeLoss(tf.tensor(input.with(index, input[index] + change), [2, 4, 3])).dataSync()[0];
  const numeric = input.map((_, i) => (computeLossAt(i, 0.01) - computeLossAt(i, -0.01)) / 0.02);
  const analytic = tf
    .grad(computeLoss)(tf.tensor(input, [2, 4, 3]))
    .dataSync();
  expect(computeMaxDifference(analytic, numeric)).toBeLessThan(2e-3);
});
