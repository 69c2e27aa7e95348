import { from, fromEvent, lastValueFrom, mergeMap, takeUntil } from 'rxjs';
import { describeError } from '../common/errors.ts';
import { sum } from '../dsp/arrays.ts';
import { getIndexPath, type IndexedJob, type JobResult } from '../results/batch-directory.ts';
import { getJobBytes, type Job } from './job.ts';
import { isFinished, JobOutputs, writeBatchFile } from './outputs.ts';
import type { JobRunner } from './job-runner.ts';
import { writeSummary } from './summary.ts';

/** Opening a file costs about as much as analyzing this many bytes of one. */
const OVERHEAD_BYTES = 200_000;

/** Every `count`th job, starting with job `index`, which counts from 1. */
export interface Shard {
  index: number;
  count: number;
}

export interface BatchListeners {
  /** @param fraction - From 0 to 1, by the size of the recordings. */
  onProgress: (fraction: number, finishedCount: number) => void;
  onResult: (result: JobResult) => void;
  /** Stops the batch at once. Finished jobs keep their results. */
  signal: AbortSignal;
}

/** The jobs of a study, and the progress of one shard of them. */
export class Batch {
  /** The jobs of this shard. */
  readonly jobs: readonly Job[];
  /** Those that had no valid result when the batch was created. */
  readonly pendingJobs: readonly Job[];
  readonly results = new Map<Job, JobResult>();
  private readonly allJobs: readonly Job[];
  private readonly outputDirectory: string;

  /**
   * Records `allJobs` as the study's, so that a report leaves out the results of any others.
   *
   * @throws Error if `outputDirectory` cannot be written.
   */
  constructor(outputDirectory: string, allJobs: readonly Job[], { index, count }: Shard = { index: 1, count: 1 }) {
    this.outputDirectory = outputDirectory;
    this.allJobs = allJobs;
    const indexedJobs = allJobs.map(({ name, participant, source, key, recordings }): IndexedJob => {
      return {
        name,
        participant,
        source,
        key,
        recordings: recordings.map(({ path, channel, track }) => ({ path, channel, track })),
      };
    });
    writeBatchFile(outputDirectory, getIndexPath(outputDirectory), JSON.stringify({ jobs: indexedJobs }));

    this.jobs = allJobs.filter((_, i) => i % count === index - 1);
    for (const job of this.jobs) {
      const result = JobOutputs.forJob(job).getResult(job);
      if (isFinished(result)) this.results.set(job, result);
    }
    this.pendingJobs = this.jobs.filter((job) => !this.results.has(job));
  }

  /** Runs the pending jobs, largest first, so that no long one is left to run alone at the end. */
  async run(runner: JobRunner, { onProgress, onResult, signal }: BatchListeners): Promise<void> {
    const getCost = (job: Job): number => getJobBytes(job) + OVERHEAD_BYTES;
    const totalBytes = sum(this.pendingJobs.map(getCost));
    let [processedBytes, finishedCount] = [0, 0];
    const runJob = async (job: Job): Promise<void> => {
      let jobBytes = 0;
      const updateProgress = (bytes: number): void => {
        [processedBytes, jobBytes] = [processedBytes + bytes - jobBytes, bytes];
        onProgress(processedBytes / totalBytes, finishedCount);
      };
      const result = await runner.run(job, updateProgress).catch((error: unknown): JobResult => {
        return { status: 'failed', seconds: 0, conversations: 0, reasons: [`${job.source}: ${describeError(error)}`] };
      });
      if (signal.aborted) return;
      finishedCount++;
      updateProgress(getCost(job));
      this.results.set(job, result);
      onResult(result);
    };
    if (signal.aborted) return;
    const finishedJobs = from(this.pendingJobs.toSorted((a, b) => getCost(b) - getCost(a))).pipe(
      mergeMap(runJob, runner.capacity),
      takeUntil(fromEvent(signal, 'abort')),
    );
    const completion = lastValueFrom(finishedJobs, { defaultValue: undefined });
    await Promise.race([completion, runner.failure ?? completion]);
  }

  /** Writes `summary.csv` for all shards, and returns its path. */
  writeSummary(): Promise<string> {
    return writeSummary(this.outputDirectory, this.allJobs, this.results);
  }
}
