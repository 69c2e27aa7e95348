import type { Scalar } from '@tensorflow/tfjs-core';
import { concat } from '../../dsp/arrays.ts';
import { CONTEXTS } from '../../common/events.ts';
import { binaryCrossEntropy, crossEntropy } from '../cross-entropy.ts';
import { runTrainingLoop, type FitOptions, type TrainingTask, type TrainingProgress } from '../training-loop.ts';
import { student } from '../networks/student.ts';
import { Random } from '../../simulation/random.ts';
import { toRowTensor, BATCH_CLIPS, augmentClips } from './batch.ts';
import { degradeClip, isSteady } from './degrade.ts';
import { exportContextModel } from './export.ts';
import type { DistillationExample } from './examples.ts';
import { oneHot, trainTeacher } from './teacher.ts';
import type { Yamnet } from './yamnet.ts';

export const DISTILLATION_DEFAULTS = { steps: 3_000, learningRate: 0.004, clips: 80_000 };

/** The weight of the teacher's prediction in the target of a labelled clip. */
const TEACHER_WEIGHT = 0.5;
const FEATURE_WEIGHT = 3;
/**
 * `other` is more frequent in use than in the examples. Its logit is lowered by this much in training only, which
 * raises its prior at inference.
 */
const OTHER_LOGIT_OFFSET = 1;
/** YAMNet classifies all of these as speech, so their targets come from the labels alone. */
const VOICE_KINDS = ['speech', 'television', 'crowd'];
const DEGRADE_PROBABILITY = 0.4;

export interface DistillOptions extends FitOptions {
  yamnet: Pick<Yamnet, 'contexts'>;
  /** Omits one component of the method, for an ablation. */
  without?: 'distillation' | 'speech-filter';
}

/**
 * Trains the context model on the labels, the teacher's class probabilities, and a regression of YAMNet's 521 logits.
 */
export function distillContextModel(
  examples: readonly DistillationExample[],
  options: DistillOptions,
): AsyncGenerator<TrainingProgress> {
  const { seed, yamnet, without, outputDirectory, precision } = options;
  const trainingSet = without === 'distillation' ? examples.filter(({ kind }) => kind !== 'unlabelled') : examples;
  const predictions =
    without === 'distillation'
      ? undefined
      : trainTeacher(trainingSet, yamnet, seed)(trainingSet.map((example) => example.yamnet));
  const labels: readonly string[] = without === 'speech-filter' ? [...CONTEXTS, 'speech'] : CONTEXTS;

  const computeTarget = (index: number): Float32Array => {
    const { kind } = trainingSet[index];
    const target = oneHot([kind], labels);
    if (!predictions || VOICE_KINDS.includes(kind)) return target;
    const teacherWeight = kind === 'unlabelled' ? 1 : TEACHER_WEIGHT;
    return target.map(
      (value, i) => (1 - teacherWeight) * value + teacherWeight * (predictions[index].contexts[i] ?? 0),
    );
  };

  const backgrounds = examples.filter(({ kind, spectrogram }) => kind === 'other' && isSteady(spectrogram));
  // Reverberation distinguishes the voice classes, and noise would invalidate `silence`, so these are not degraded.
  const drawInput = ({ kind, spectrogram }: DistillationExample, random: Random): Float32Array =>
    kind !== 'silence' && !VOICE_KINDS.includes(kind) && backgrounds.length > 0 && random.bernoulli(DEGRADE_PROBABILITY)
      ? degradeClip(spectrogram, random.choice(backgrounds).spectrogram, random)
      : spectrogram;

  const logitOffsets = oneHot(['other'], labels).map((isOther) => isOther * OTHER_LOGIT_OFFSET);
  const task: TrainingTask = {
    recipe: { architecture: 'context', data: `${examples.length} simulated clips`, without },
    phases: [{ losses: [], trainable: /./ }],
    getObjective(step) {
      const random = new Random('clips', seed, step);
      const indices = Array.from({ length: BATCH_CLIPS }, () => random.integer(0, trainingSet.length - 1));
      const batch = augmentClips(
        indices.map((index) => drawInput(trainingSet[index], random)),
        random,
      );
      const speechTargets = Float32Array.from(indices, (index) =>
        Number(trainingSet[index].kind === 'speech' && !labels.includes('speech')),
      );
      const targets = concat(indices.map(computeTarget));
      const features = predictions && concat(indices.map((index) => predictions[index].features));
      return (g) => {
        const { tf } = g;
        const { speech, contexts, summary } = student(g, toRowTensor(g, batch), labels.length);
        const terms = {
          speech: binaryCrossEntropy(g, speech, speechTargets),
          contexts: crossEntropy(g, g.sub(contexts, tf.tensor1d(logitOffsets)), targets),
        };
        if (!features) return terms;
        const estimate = g.dense('yamnet', summary, features.length / BATCH_CLIPS, { gain: 0.1 });
        const error = g.sub(estimate, tf.tensor(features, estimate.shape));
        return { ...terms, yamnet: tf.mul<Scalar>(tf.sum(g.mul(error, error)), FEATURE_WEIGHT / error.size) };
      };
    },
    export: (weights, training) => exportContextModel(outputDirectory, { labels, weights, precision, training }),
  };
  return runTrainingLoop(task, options);
}
