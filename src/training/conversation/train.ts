import type { Scalar } from '@tensorflow/tfjs-core';
import { LABELS } from '../../common/events.ts';
import { argmax } from '../../dsp/arrays.ts';
import { computeScores, countConfusion, type Outcome } from '../../evaluation/scores.ts';
import { Random } from '../../simulation/random.ts';
import type { Architecture, LossName, Phase } from '../networks/architecture.ts';
import type { TfjsStreamingGraph } from '../networks/tfjs-streaming-graph.ts';
import { averageLosses, readLosses, type Losses } from '../trainer.ts';
import {
  runTrainingLoop,
  type FitOptions,
  type TrainingProgress,
  type TrainingTask,
  type Validation,
} from '../training-loop.ts';
import type { TrainingExample } from './example.ts';
import { exportModel } from './export.ts';
import type { BatchObjective } from './objective.ts';
import { createPretrainingObjective } from './pretraining-objective.ts';
import { createStreamingObjective } from './streaming-objective.ts';
import { createWindowObjective } from './window-objective.ts';

/** A batch holds about this much audio. */
export const BATCH_SECONDS = 720;

/** What a conversation model is trained on. */
export interface Dataset {
  name: string;
  phases: Phase[];
  /** Steps are requested in order. */
  drawBatch(step: number, random: Random, phase: Phase): Promise<readonly TrainingExample[]>;
  loadValidationBatches?(): Promise<readonly (readonly TrainingExample[])[]>;
  close?(): Promise<void>;
}

export interface TrainOptions extends FitOptions {
  architecture: Architecture;
}

/** Trains a conversation model, and yields after each step. */
export function trainModel(dataset: Dataset, options: TrainOptions): AsyncGenerator<TrainingProgress> {
  const { architecture, outputDirectory, precision, seed } = options;
  let validationBatches: BatchObjective[] | undefined;
  const task: TrainingTask = {
    recipe: { architecture: architecture.name, data: dataset.name },
    phases: dataset.phases,
    async getObjective(step, phase) {
      validationBatches ??= (await dataset.loadValidationBatches?.())?.map((batch) =>
        createObjective(architecture, batch),
      );
      const random = new Random('batch', seed, step);
      const examples = await dataset.drawBatch(step, random, phase);
      if (phase.isVoicePretraining && architecture.kind === 'streaming') {
        return createPretrainingObjective(architecture, examples, random);
      }
      const objective = createObjective(architecture, examples, random);
      return (g) => selectLosses(objective(g).losses, phase.losses);
    },
    validate: (g, phase) => validationBatches && validateModel(g, validationBatches, phase),
    export: (weights, training) => exportModel(outputDirectory, { architecture, weights, precision, training }),
    close: () => dataset.close?.(),
  };
  return runTrainingLoop(task, options);
}

function createObjective(
  architecture: Architecture,
  examples: readonly TrainingExample[],
  random?: Random,
): BatchObjective {
  return architecture.kind === 'streaming'
    ? createStreamingObjective(architecture, examples, random)
    : createWindowObjective(architecture, examples, random);
}

function selectLosses(
  losses: ReturnType<BatchObjective>['losses'],
  names: readonly LossName[],
): Record<string, Scalar> {
  return Object.fromEntries(names.flatMap((name) => (losses[name] ? [[name, losses[name]()]] : [])));
}

function validateModel(g: TfjsStreamingGraph, batches: readonly BatchObjective[], phase: Phase): Validation {
  // Unseen voices have no class of their own.
  const names = phase.losses.filter((name) => name !== 'identity');
  const terms: Losses[] = [];
  const outcomes: Outcome[] = [];
  for (const objective of batches) {
    g.tf.tidy(() => {
      const { losses, labelLogits, labelIndices } = objective(g);
      terms.push(readLosses(selectLosses(losses, names)));
      const logits = labelLogits.dataSync();
      labelIndices.forEach((index, row) => {
        const predicted = LABELS[argmax(logits.subarray(row * LABELS.length, (row + 1) * LABELS.length))];
        if (index >= 0) outcomes.push({ truth: LABELS[index], predicted });
      });
    });
  }
  return { losses: averageLosses(terms), macroF1: computeScores(countConfusion(outcomes, LABELS)).macroF1 };
}
