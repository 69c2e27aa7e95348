import type { JobResult } from '../results/batch-directory.ts';
import type { Job } from './job.ts';
import type { JobProgressListener } from './run-job.ts';

/** Runs jobs on this machine, or through a queue. */
export interface JobRunner {
  /** How many jobs to submit at a time. */
  capacity: number;
  run(job: Job, onProgress: JobProgressListener): Promise<JobResult>;
  /** Rejects if the runner can no longer run any job. */
  failure?: Promise<never>;
  /** Abandons the jobs that are still running. */
  close(): Promise<unknown>;
}
