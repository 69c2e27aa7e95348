import { once } from 'node:events';
import { join } from 'node:path';
import type { Command } from 'commander';
import { computeAgreement } from '../../../labelling/agreement.ts';
import type { Raters } from '../../../labelling/answers.ts';
import { assertNoForeignLabels, LABELS_FILE, mergeAnswers } from '../../../labelling/labels-file.ts';
import { serveLabelling } from '../../../labelling/server.ts';
import { hasTask, readTask, sampleTask, writeTask, type SamplingOptions, type Task } from '../../../labelling/task.ts';
import { createInterruptSignal } from '../../interrupt.ts';
import { formatColumns } from '../../output/columns.ts';
import { logWarning } from '../../output/log.ts';

export interface LabelFlags extends SamplingOptions {
  out: string;
  port?: number;
  merge?: true;
}

export async function runLabel(inputs: string[], flags: LabelFlags, command: Command): Promise<void> {
  const { out: directory, port } = flags;
  if (inputs.length > 0) {
    assertNoForeignLabels(directory);
    writeTask(directory, await sampleTask(directory, inputs, flags));
  } else if (!hasTask(directory)) command.error(`error: ${directory} holds no task; name recordings to sample`);
  const task = readTask(directory);
  let raters = mergeAnswers(directory, task, logWarning);

  if (!flags.merge) {
    const interrupted = once(createInterruptSignal({ isOrdinary: true }), 'abort');
    using server = await serveLabelling(directory, task, { port, onWarning: logWarning });
    console.log(`Open ${server.url}\nEach answer is saved at once. Press Ctrl-C to stop.`);
    await interrupted;
    raters = mergeAnswers(directory, task, logWarning);
  }
  if (raters.size > 0) console.log(`${formatRaters(raters)}\n`);
  console.log(`${formatAgreement(task, raters)}\nThe labels are in ${join(directory, LABELS_FILE)}`);
}

function formatRaters(raters: Raters): string {
  const rows = [...raters.values()].map(({ names, labels }) => [[...names].join(' = '), labels.size]);
  return formatColumns([['rater', 'answers'], ...rows]);
}

function formatAgreement(task: Task, raters: Raters): string {
  const { answeredCount, disputedCount, sharedCount, unanimousFraction, alpha } = computeAgreement(task, raters);
  const formatFigure = (value: number): string => (Number.isNaN(value) ? 'n/a' : value.toFixed(3));
  return formatColumns([
    ['raters', raters.size],
    [`answered, of ${task.items.length}`, answeredCount],
    ['omitted, with no majority', disputedCount],
    ['answered by two or more', sharedCount],
    ['unanimous fraction of those', formatFigure(unanimousFraction)],
    ["Krippendorff's alpha", formatFigure(alpha)],
  ]);
}
