import type { Command } from 'commander';
import { drawAgreementPlot } from '../../../evaluation/agreement-plot.ts';
import { measureDailyAgreement } from '../../../evaluation/daily.ts';
import { readLabelledRecordings } from '../../../evaluation/labels/read.ts';
import type { LabelledRecording } from '../../../evaluation/labels/recording.ts';
import { scoreFolds } from '../../../evaluation/score-folds.ts';
import { evaluateResults } from '../../../evaluation/summary.ts';
import { writeFileAtomically } from '../../../io/atomic-file.ts';
import { loadContextModel } from '../../../models/context-model.ts';
import { loadModel } from '../../../models/model.ts';
import { checkTimeFlags } from '../../options/detection.ts';
import { createLabelOptions } from '../../options/labels.ts';
import { logFailure, logWarning } from '../../output/log.ts';
import { ProgressBar } from '../../output/progress.ts';
import type { EvaluateFlags } from './flags.ts';
import { formatContexts, formatEvaluation } from './table.ts';

/** The action of `talkspan evaluate --context`. */
export async function runContextEvaluation(labels: string[], flags: EvaluateFlags, command: Command): Promise<void> {
  if (labels.length > 1) command.error('error: --context takes one table');
  const { evaluateContexts, readClips } = await import('../../../training/context/labelled.ts');
  const model = await loadContextModel(flags.contextModel);
  const overall = await evaluateContexts(await readClips(labels[0], logWarning), model);
  if (flags.format === 'json') console.log(JSON.stringify({ model: model.hash, overall }, null, 2));
  else console.log(formatContexts(`Model ${model.hash}`, overall));
}

/** The action of `talkspan evaluate`. */
export async function runEvaluation(labels: string[], flags: EvaluateFlags, command: Command): Promise<void> {
  const { leaveOneOut, steps, loop, gain: gainDb, threshold, plot } = flags;
  if (steps && !leaveOneOut) command.error('error: --steps needs --leave-one-out');
  if (plot !== undefined && !/\.svg$/i.test(plot))
    command.error(`error: --plot is ${plot}; expected a name ending in .svg`);
  await checkTimeFlags(command, flags);

  const failed: string[] = [];
  const reportFailure = (file: string, error: unknown): void => {
    failed.push(file);
    logFailure(error);
  };
  const recordings = await readLabelledRecordings(labels, {
    ...createLabelOptions(flags),
    onError: (error) => reportFailure(error.input, error),
  });
  const columns = checkColumns(labels.join(', '), recordings, flags, command);
  if (loop && !recordings.every(({ isWindowed }) => isWindowed)) {
    command.error('error: --loop is for window tables; other recordings are analyzed whole');
  }

  const model = await loadModel(flags.model);
  const training = leaveOneOut ? await import('../../../training/conversation/leave-one-out.ts') : undefined;
  const folds = training?.leaveOneGroupOut(recordings, { column: leaveOneOut!, modelDirectory: flags.model, steps });
  const bar = new ProgressBar();
  const scored = await scoreFolds(folds ?? [{ model, recordings }], {
    ...{ loop, gainDb, threshold },
    onProgress: ({ file }, index) => bar.show(index / recordings.length, file),
    onError: ({ file }, error) => reportFailure(file, error),
  }).finally(() => bar.stop());
  if (scored.length === 0) return;

  const results = scored.map(({ result }) => result);
  const evaluation = evaluateResults(results, columns);
  const daily = await measureDailyAgreement(scored, flags, logWarning);
  if (flags.format === 'json') {
    const windows = results.flatMap((result) => result.windows);
    console.log(JSON.stringify({ model: model.hash, leaveOneOut, failed, ...evaluation, daily, windows }, null, 2));
  } else {
    const tuning = leaveOneOut ? `, fine-tuned leaving one ${leaveOneOut} out` : '';
    const omissions = failed.length > 0 ? `, without the ${failed.length} that failed` : '';
    console.log(formatEvaluation(`Model ${model.hash}${tuning}${omissions}`, evaluation, daily));
  }
  if (plot) writeFileAtomically(plot, drawAgreementPlot(daily));
}

/** Checks that the labels have the columns that the flags name, and returns those to group by. */
function checkColumns(
  labelsName: string,
  recordings: readonly LabelledRecording[],
  { by, leaveOneOut }: EvaluateFlags,
  command: Command,
): string[] {
  const hasColumn = (column: string): boolean =>
    recordings.some((recording) => recording.getColumnValues(column).length > 0);
  const columns = by ?? ['condition'].filter(hasColumn);
  const absent = [...columns, ...(leaveOneOut ? [leaveOneOut] : [])].find((column) => !hasColumn(column));
  if (absent) command.error(`error: ${labelsName} has no column ${absent}`);
  return columns;
}
