import { basename, join, resolve } from 'node:path';
import type { Command } from 'commander';
import { Batch, type Shard } from '../../../batch/batch.ts';
import { findEntries, type EntryOptions } from '../../../batch/entries.ts';
import { planJobs, type BatchSettings, type Job } from '../../../batch/job.ts';
import { findOrphans, pruneOrphans } from '../../../batch/orphans.ts';
import { importQueue, openProcessPool } from '../../../batch/runner.ts';
import { escapeControlCharacters, formatCount } from '../../../common/text.ts';
import { SUMMARY_FILE, type JobResult } from '../../../results/batch-directory.ts';
import { FORMAT_NAMES, type FormatName } from '../../../sinks/formats.ts';
import { createInterruptSignal } from '../../interrupt.ts';
import { checkTimeFlags, loadDetectOptions, type DetectionFlags, type RecorderFlags } from '../../options/detection.ts';
import { getLogger, logFailure, logWarning } from '../../output/log.ts';
import { ProgressBar } from '../../output/progress.ts';

export interface BatchFlags extends DetectionFlags, RecorderFlags, Pick<EntryOptions, 'dateOrder'> {
  out: string;
  format?: FormatName[];
  jobs: number;
  shard?: Shard;
  queue?: string;
  prune?: true;
}

/** The action of `talkspan batch`. */
export async function runBatch(study: string, flags: BatchFlags, command: Command): Promise<void> {
  await checkTimeFlags(command, flags);
  let isStudyComplete = true;
  const onError = (error: unknown): void => {
    isStudyComplete = false;
    logFailure(error);
  };
  const settings = await createSettings(flags);
  const jobs = planJobs(
    await findEntries(study, { ...flags, onError, onWarning: logWarning }),
    settings,
    flags.timezone,
  );
  if (jobs.length === 0) return;

  const batch = new Batch(settings.outputDirectory, jobs, flags.shard);
  try {
    if (batch.pendingJobs.length > 0) await runPendingJobs(batch, flags);
  } finally {
    printCounts(batch);
    const summaryName = basename(await batch.writeSummary());
    if (summaryName !== SUMMARY_FILE)
      logWarning(`${join(flags.out, SUMMARY_FILE)} is not a batch's summary, and is kept`);
    console.log(`The reasons are in ${join(flags.out, summaryName)}`);
  }
  if (flags.prune && !isStudyComplete) logWarning('--prune deleted nothing, because part of the study was unreadable');
  await handleOrphans(settings.outputDirectory, jobs, flags.prune === true && isStudyComplete);
}

async function createSettings(flags: BatchFlags): Promise<BatchSettings> {
  const formats = [...new Set<FormatName>(['jsonl', ...FORMAT_NAMES.filter((name) => flags.format?.includes(name))])];
  const { model, contextModel, ...detect } = await loadDetectOptions(flags, ...formats);
  const { namePattern, recorderZone } = flags;
  return {
    ...{
      outputDirectory: resolve(flags.out),
      isJoined: flags.join === true,
      formats,
      detect,
      namePattern,
      recorderZone,
    },
    model: { directory: flags.model && resolve(flags.model), hash: model!.hash },
    contextModel: contextModel && {
      directory: flags.contextModel && resolve(flags.contextModel),
      hash: contextModel.hash,
    },
  };
}

async function runPendingJobs(batch: Batch, flags: BatchFlags): Promise<void> {
  const signal = createInterruptSignal();
  const jobCount = batch.pendingJobs.length;
  const runner = flags.queue ? await (await importQueue()).openQueue(flags.queue) : openProcessPool(flags.jobs);
  if (flags.queue) getLogger().info(`${formatCount(jobCount, 'job')} for the queue; "talkspan worker" runs them`);
  const bar = new ProgressBar();
  try {
    await batch.run(runner, {
      signal,
      onProgress: (fraction, finishedCount) => bar.show(fraction, `${finishedCount} of ${jobCount}`),
      onResult: logResult,
    });
  } finally {
    bar.stop();
    await runner.close();
  }
}

function logResult({ status, reasons }: JobResult): void {
  if (status === 'failed') logFailure(reasons.join('; '));
  else reasons.slice(status === 'empty' ? 1 : 0).forEach(logWarning);
}

function printCounts({ jobs, pendingJobs, results }: Batch): void {
  const byStatus = Map.groupBy(results.values(), ({ status }) => status);
  const counts = (['done', 'empty', 'failed'] as const).map(
    (status) => `${byStatus.get(status)?.length ?? 0} ${status}`,
  );
  if (jobs.length > results.size) counts.push(`${jobs.length - results.size} not run`);
  const reusedCount = jobs.length - pendingJobs.length;
  console.log(`${formatCount(jobs.length, 'timeline')}: ${counts.join(', ')} (${reusedCount} kept from before)`);
}

async function handleOrphans(outputDirectory: string, jobs: readonly Job[], shouldPrune: boolean): Promise<void> {
  const orphans = await findOrphans(outputDirectory, jobs);
  if (orphans.length === 0) return;
  const count = formatCount(orphans.length, 'orphan');
  if (shouldPrune) {
    for (const path of await pruneOrphans(outputDirectory, orphans)) logWarning(`${path} was edited, and is kept`);
    console.log(`Deleted the results of ${count}:`);
  } else console.log(`${count} of an earlier batch, which reports leave out and --prune deletes:`);
  for (const name of orphans) console.log(`  ${escapeControlCharacters(name)}`);
}
