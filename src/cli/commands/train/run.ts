import { trainContextModel, trainConversationModel, type TrainingOptions } from '../../../training/train-model.ts';
import { createLabelOptions, type LabelFlags } from '../../options/labels.ts';
import { getLogger } from '../../output/log.ts';
import { ProgressBar } from '../../output/progress.ts';

export type TrainFlags = Omit<TrainingOptions, 'outputDirectory' | 'cacheDirectory' | 'labels'> &
  LabelFlags & { out: string; cache?: string; context?: true };

export async function runTraining(data: string, isCorpus: boolean, flags: TrainFlags): Promise<void> {
  const bar = new ProgressBar();
  const options: TrainingOptions = {
    ...flags,
    outputDirectory: flags.out,
    cacheDirectory: flags.cache,
    labels: createLabelOptions(flags),
    onLoad: (fraction, partName) => bar.show(fraction, `reading ${partName}`),
  };
  try {
    const progress = await (flags.context ? trainContextModel : trainConversationModel)(data, isCorpus, options);
    for await (const { step, lastStep, report } of progress) {
      bar.show(step / lastStep, `step ${step} of ${lastStep}`);
      const score = report?.validation ? `, validation macro F1 ${report.validation.macroF1.toFixed(3)}` : '';
      if (report) getLogger().info({ step, ...report }, `checkpoint at step ${step}${score}`);
    }
  } finally {
    bar.stop();
  }
  getLogger().info(`the model is in ${flags.out}`);
}
