import { sum } from '../dsp/arrays.ts';
import { openCheckpoint, saveCheckpoint, type Checkpoint, type Recipe } from './checkpoint.ts';
import { Trainer, averageLosses, type Losses, type Objective } from './trainer.ts';
import type { Phase } from './networks/architecture.ts';
import type { Precision } from './networks/onnx-graph.ts';
import type { TfjsStreamingGraph } from './networks/tfjs-streaming-graph.ts';
import type { Weights } from './networks/weights.ts';
import { updateSchedule, planPhase, getRateFactor } from './schedule.ts';

export interface Validation {
  losses: Losses;
  macroF1: number;
}

/** The network, data and objective of a training run. */
export interface TrainingTask {
  /** Identifies the network and the data. A checkpoint with a different recipe cannot be resumed. */
  recipe: Recipe;
  phases: Phase[];
  /** Called once for each step, in ascending order. */
  getObjective(step: number, phase: Phase): Objective | Promise<Objective>;
  validate?(g: TfjsStreamingGraph, phase: Phase): Validation | undefined;
  export(weights: Weights, training: Recipe): void;
  close?(): Promise<void> | undefined;
}

export interface FitOptions {
  /** Weights to start from, and their model's hash. */
  from?: { weights: Weights; hash: string };
  /** Receives the model and the checkpoint. If it already holds a checkpoint, the run resumes from it. */
  outputDirectory: string;
  seed: number;
  /** The number of steps in each phase, before the phase's `fractions.steps` is applied. */
  steps: number;
  learningRate: number;
  /**
   * Early stopping: the number of consecutive checkpoints with no better validation loss after which a phase decays.
   */
  patience?: number;
  sparsity?: number;
  precision: Precision;
  checkpointSteps: number;
}

export interface TrainingProgress {
  step: number;
  /** The planned last step. Early stopping can reduce it. */
  lastStep: number;
  /** Present at each checkpoint, once it and the model are on disk. */
  report?: { losses: Losses; validation?: Validation };
}

/** Trains a network. The same options give the same weights, however often the run is stopped and resumed. */
export async function* runTrainingLoop(task: TrainingTask, options: FitOptions): AsyncGenerator<TrainingProgress> {
  const { from, outputDirectory, seed, steps, learningRate, patience, sparsity } = options;
  const { phases } = task;
  const recipe: Recipe = { ...task.recipe, from: from?.hash, seed, steps, learningRate, patience, sparsity };
  const countSteps = ({ fractions }: Phase): number => Math.ceil(steps * (fractions?.steps ?? 1));
  const run: Checkpoint = (await openCheckpoint(outputDirectory, recipe)) ?? {
    recipe,
    step: 0,
    phase: 0,
    schedule: planPhase(0, countSteps(phases[0]), patience),
    weights: structuredClone(from?.weights) ?? (new Map() as Weights),
    moments: new Map(),
  };
  const exportRun = (): void => task.export(run.weights, { ...recipe, stepsDone: run.step });
  if (run.phase === phases.length) return exportRun();

  const trainer = new Trainer(run.weights, run.moments, seed);
  try {
    for (let recent: Losses[] = []; run.phase < phases.length;) {
      const phase = phases[run.phase];
      if (run.step === run.schedule.lastStep) run.schedule = planPhase(run.step, countSteps(phase), patience);
      const laterSteps = sum(phases.slice(run.phase + 1).map(countSteps));
      const step = ++run.step;
      const stepOptions = {
        trainable: phase.trainable,
        learningRate: learningRate * (phase.fractions?.learningRate ?? 1) * getRateFactor(run.schedule, step),
        step: step - run.schedule.firstStep,
        sparsity,
      };
      recent.push(trainer.trainStep(await task.getObjective(step, phase), stepOptions));

      let report: TrainingProgress['report'];
      if (step % options.checkpointSteps === 0 || step === run.schedule.lastStep) {
        const validation = task.validate?.(trainer.g, phase);
        [report, recent] = [{ losses: averageLosses(recent), validation }, []];
        if (validation)
          run.schedule = updateSchedule(run.schedule, step, sum(Object.values(validation.losses)), patience);
        if (step === run.schedule.lastStep) run.phase++;
        saveCheckpoint(outputDirectory, run);
        exportRun();
      }
      yield { step, lastStep: run.schedule.lastStep + laterSteps, report };
    }
  } finally {
    trainer.g.dispose();
    await task.close?.();
  }
}
