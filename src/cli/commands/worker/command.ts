import { availableParallelism } from 'node:os';
import { Command } from 'commander';
import { parseQueueUrl, createIntegerParser } from '../../options/parsers.ts';
import { scheduleExit, createInterruptSignal } from '../../interrupt.ts';
import { getLogger } from '../../output/log.ts';

export const workerCommand = new Command('worker')
  .summary('run the jobs that "batch --queue" submits')
  .description(
    'Runs jobs from a Valkey or Redis server. It must see the recordings and the results at the same paths as the batch does.',
  )
  .argument('<url>', 'redis://[:PASSWORD@]HOST:PORT, or rediss:// for TLS', parseQueueUrl)
  .option('--jobs <n>', 'the number of processes', createIntegerParser(1, 1024), availableParallelism())
  .option('--until-idle', 'exit once no job has been waiting or running for 5 s')
  .action(async (url: string, { jobs: processCount, untilIdle }: { jobs: number; untilIdle?: true }) => {
    const { importQueue, openProcessPool } = await import('../../../batch/runner.ts');
    const { consumeQueue } = await importQueue();
    const pool = openProcessPool(processCount);
    await consumeQueue(url, pool, {
      processCount,
      untilIdle,
      signal: createInterruptSignal({ isOrdinary: true }),
      onResult: ({ source }, { status, reasons }) => getLogger().info([`${source}: ${status}`, ...reasons].join('; ')),
    }).finally(() => pool.close().finally(scheduleExit));
  });
