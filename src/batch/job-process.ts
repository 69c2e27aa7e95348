// The entry point of each process of the pool.
import workerpool from 'workerpool';
import type { Job } from './job.ts';
import { runJob } from './run-job.ts';

const PROGRESS_INTERVAL_MS = 200;

// The parent handles SIGINT, and terminates this process.
process.on('SIGINT', () => {});

workerpool.worker({
  run(job: Job) {
    let lastProgressMs = performance.now();
    return runJob(job, (bytes) => {
      if (performance.now() - lastProgressMs < PROGRESS_INTERVAL_MS) return;
      lastProgressMs = performance.now();
      workerpool.workerEmit(bytes);
    });
  },
});
