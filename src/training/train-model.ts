import { join } from 'node:path';
import { readLabelledRecordings, type LabelOptions } from '../evaluation/labels/read.ts';
import type { LoadListener } from '../simulation/corpus.ts';
import { readCheckpoint } from './checkpoint.ts';
import { DISTILLATION_DEFAULTS, distillContextModel, type DistillOptions } from './context/distill.ts';
import { prepareExamples } from './context/examples.ts';
import { importContextModel } from './context/export.ts';
import { CONTEXT_TUNING, readClips, tuneContexts } from './context/labelled.ts';
import { loadYamnet } from './context/yamnet.ts';
import { importModel } from './conversation/import.ts';
import { createLabelledDataset, FINE_TUNING } from './conversation/labelled-dataset.ts';
import { createSimulatedDataset } from './conversation/simulated-dataset.ts';
import { trainModel } from './conversation/train.ts';
import { ARCHITECTURES } from './networks/architectures.ts';
import type { FitOptions, TrainingProgress } from './training-loop.ts';

/** The options of `talkspan train`. What is missing takes the default for the network and the data. */
export interface TrainingOptions
  extends
    Omit<FitOptions, 'from' | 'steps' | 'learningRate'>,
    Partial<Pick<DistillOptions, 'steps' | 'learningRate' | 'without'>> {
  /** A model directory, or true for the bundled model. */
  from?: string | true;
  architecture?: string;
  labels: LabelOptions;
  validationScenes: number;
  cacheDirectory?: string;
  keepScenes?: true;
  yamnet?: string;
  clips?: number;
  onLoad?: LoadListener;
}

/** Trains on a corpus directory, or fine-tunes on a file of labels. A checkpoint in the output directory is resumed. */
export async function trainConversationModel(
  data: string,
  isCorpus: boolean,
  options: TrainingOptions,
): Promise<AsyncGenerator<TrainingProgress>> {
  // A run that began when the default architecture or the bundled model was another continues as it began.
  const checkpoint = await readCheckpoint(options.outputDirectory);
  const resumed =
    options.from === true && checkpoint?.recipe.from
      ? { ...checkpoint, hash: String(checkpoint.recipe.from) }
      : undefined;
  const imported = options.from && !resumed ? await importModel(getFromDirectory(options)) : undefined;
  const from = resumed ?? imported;
  const name = imported?.architecture.name ?? options.architecture ?? checkpoint?.recipe.architecture;
  const architecture = ARCHITECTURES.find((candidate) => candidate.name === name) ?? ARCHITECTURES[0];

  const { steps = isCorpus ? architecture.steps : FINE_TUNING.steps } = options;
  const { learningRate = from ? FINE_TUNING.learningRate : architecture.learningRate } = options;
  const dataset = isCorpus
    ? createSimulatedDataset({ ...options, architecture, corpus: locateCorpus(data, options), isFromScratch: !from })
    : await createLabelledDataset(await readLabelledRecordings(data, options.labels), architecture);
  return trainModel(dataset, { ...options, architecture, from, steps, learningRate });
}

/** Distills a context model on a corpus directory, or fine-tunes one on a table of clips. */
export async function trainContextModel(
  data: string,
  isCorpus: boolean,
  options: TrainingOptions,
): Promise<AsyncGenerator<TrainingProgress>> {
  if (!isCorpus) {
    const from = await importContextModel(getFromDirectory(options));
    return tuneContexts(await readClips(data, options.labels.onWarning), { ...CONTEXT_TUNING, ...options, from });
  }
  const distillation = {
    ...DISTILLATION_DEFAULTS,
    ...options,
    yamnet: await loadYamnet(options.yamnet!),
    from: undefined,
  };
  return distillContextModel(
    await prepareExamples({ ...distillation, corpus: locateCorpus(data, options) }),
    distillation,
  );
}

const getFromDirectory = ({ from }: TrainingOptions): string | undefined => (from === true ? undefined : from);

function locateCorpus(
  directory: string,
  { cacheDirectory, outputDirectory }: TrainingOptions,
): { directory: string; cacheDirectory: string } {
  return { directory, cacheDirectory: cacheDirectory ?? join(outputDirectory, 'cache') };
}
