import type { Tensor } from '@tensorflow/tfjs-core';
import { concat } from '../../dsp/arrays.ts';
import { CONTEXTS } from '../../common/events.ts';
import { binaryCrossEntropy, crossEntropy } from '../cross-entropy.ts';
import { Trainer } from '../trainer.ts';
import type { TfjsGraph } from '../networks/tfjs-graph.ts';
import { Random } from '../../simulation/random.ts';
import { withScratch } from '../../simulation/scratch.ts';
import { mixInto, drawNoise } from '../../simulation/signal.ts';
import { planPhase, getRateFactor } from '../schedule.ts';
import type { DistillationExample } from './examples.ts';
import type { Yamnet } from './yamnet.ts';

const STEPS = 1_500;
const BATCH_CLIPS = 256;
const LEARNING_RATE = 0.003;
/**
 * The gain of the noise added to the standardized logits. It regularizes the teacher, so that it generalizes to unseen
 * sources.
 */
const INPUT_NOISE = 1;
/**
 * The weight of the zero-shot logits in the teacher's output. YAMNet covers far more kinds of `other` than the corpus.
 */
const ZERO_SHOT_WEIGHT = 0.6;

/** The teacher's outputs for one clip. */
export interface TeacherPrediction {
  /** YAMNet's logits, each standardized to a mean of 0 and a variance of 1 over the examples. */
  features: Float32Array;
  speech: number;
  contexts: Float32Array;
}

export type Teacher = (yamnet: readonly Float32Array[]) => TeacherPrediction[];

/** Returns a one-hot row for each label. A label that is not in `classes` gives a row of zeros. */
export function oneHot(labels: readonly string[], classes: readonly string[]): Float32Array {
  const rows = new Float32Array(labels.length * classes.length);
  labels.forEach((label, i) => classes.includes(label) && (rows[i * classes.length + classes.indexOf(label)] = 1));
  return rows;
}

/** Returns the zero-shot logit of each context: the maximum logit of the YAMNet classes that map to it. */
export function computeZeroShotLogits(logits: Float32Array, { contexts }: Pick<Yamnet, 'contexts'>): Float32Array {
  const maxima = new Float32Array(CONTEXTS.length).fill(-Infinity);
  contexts.forEach((context, i) => {
    const index = (CONTEXTS as readonly string[]).indexOf(context);
    if (index >= 0) maxima[index] = Math.max(maxima[index], logits[i]);
  });
  return maxima;
}

/**
 * Fits a linear speech filter and classifier to YAMNet's logits. The result adds the zero-shot logits to the
 * classifier's.
 */
export function trainTeacher(
  examples: readonly DistillationExample[],
  yamnet: Pick<Yamnet, 'contexts'>,
  seed: number,
): Teacher {
  const standardize = createStandardizer(examples.map((example) => example.yamnet));
  const labelled = examples.filter(({ kind }) => kind !== 'unlabelled');
  const trainer = new Trainer(new Map(), new Map(), seed);
  const schedule = planPhase(0, STEPS);
  for (let step = 1; step <= STEPS; step++) {
    const random = new Random('teacher', seed, step);
    const batch = Array.from({ length: BATCH_CLIPS }, () => random.choice(labelled));
    const kinds = batch.map(({ kind }) => kind);
    const features = concat(batch.map((example) => standardize(example.yamnet)));
    withScratch(() => mixInto(features, drawNoise(features.length, random), 0, INPUT_NOISE));
    trainer.trainStep(
      (g) => {
        const { speech, contexts } = applyLinearProbe(g, features, BATCH_CLIPS);
        return {
          speech: binaryCrossEntropy(g, speech, oneHot(kinds, ['speech'])),
          contexts: crossEntropy(g, contexts, oneHot(kinds, CONTEXTS)),
        };
      },
      { trainable: /./, learningRate: LEARNING_RATE * getRateFactor(schedule, step), step },
    );
  }

  const { g } = trainer;
  return (clipLogits) => {
    const features = clipLogits.map(standardize);
    const zeroShotLogits = concat(clipLogits.map((logits) => computeZeroShotLogits(logits, yamnet)));
    let [speech, contexts]: Float32Array[] = [];
    g.tf.tidy(() => {
      const logits = applyLinearProbe(g, concat(features), clipLogits.length);
      const combined = g.add(
        logits.contexts,
        g.mul(g.tf.tensor(zeroShotLogits, logits.contexts.shape), ZERO_SHOT_WEIGHT),
      );
      [speech, contexts] = [g.sigmoid(logits.speech), g.softmax(combined)].map((x) => x.dataSync<'float32'>());
    });
    const { length } = CONTEXTS;
    return features.map((clipFeatures, i) => ({
      features: clipFeatures,
      speech: speech[i],
      contexts: contexts.subarray(i * length, (i + 1) * length),
    }));
  };
}

function applyLinearProbe(g: TfjsGraph, features: Float32Array, clips: number): Record<'speech' | 'contexts', Tensor> {
  const x = g.tf.reshape(g.tf.tensor1d(features), [1, clips, -1]);
  return {
    speech: g.dense('speech', x, 1, { gain: 0 }),
    contexts: g.dense('contexts', x, CONTEXTS.length, { gain: 0 }),
  };
}

function createStandardizer(rows: readonly Float32Array[]): (row: Float32Array) => Float32Array {
  const [means, squares] = [0, 1].map(() => new Float64Array(rows[0].length));
  for (const row of rows) {
    for (let i = 0; i < row.length; i++) {
      means[i] += row[i] / rows.length;
      squares[i] += row[i] ** 2 / rows.length;
    }
  }
  const scales = squares.map((square, i) => (square - means[i] ** 2 + 1e-6) ** -0.5);
  return (row) => row.map((value, i) => (value - means[i]) * scales[i]);
}
