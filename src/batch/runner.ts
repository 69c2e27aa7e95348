import workerpool from 'workerpool';
import { describeError } from '../common/errors.ts';
import { assertPeersInstalled, resolvePackagePath } from '../io/package.ts';
import type { JobResult } from '../results/batch-directory.ts';
import type { JobRunner } from './job-runner.ts';

/** Runs jobs in processes and not in threads, so that a crash in native code fails one job only. */
export function openProcessPool(processCount: number): JobRunner {
  const pool = workerpool.pool(resolvePackagePath('dist/batch/job-process.js'), {
    maxWorkers: processCount,
    workerType: 'process',
  });
  return {
    capacity: processCount + 1,
    async run(job, onProgress) {
      try {
        return (await pool.exec('run', [job], { on: onProgress })) as JobResult;
      } catch (cause) {
        const [, signal] = /signalCode: `(SIG\w+)`/.exec(describeError(cause)) ?? [];
        throw signal ? new Error(`the worker process was terminated by ${signal}`, { cause }) : cause;
      }
    },
    close: async () => pool.terminate(true),
  };
}

/**
 * Loads the queue, whose libraries are optional peer dependencies.
 *
 * @throws {@link MissingPeerError} with the install command if they are not installed.
 */
export async function importQueue(): Promise<typeof import('./queue.ts')> {
  assertPeersInstalled('the queue', 'bullmq', 'ioredis');
  return import('./queue.ts');
}
