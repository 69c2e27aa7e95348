import { hash } from 'node:crypto';
import { Worker } from 'bullmq';
import type { JobResult } from '../results/batch-directory.ts';
import type { JobRunner } from './job-runner.ts';
import type { Job } from './job.ts';
import { isFinished, JobOutputs } from './outputs.ts';
import { connectQueue, ignoreError } from './queue-connection.ts';
import type { JobProgressListener } from './run-job.ts';

/** A job whose worker has not renewed its lock for this long goes to another worker. */
const LOCK_DURATION_MS = 10_000;
/** A queue is idle once it has been empty for this long, which lets a batch resubmit the jobs that the server lost. */
const IDLE_TIMEOUT_MS = 5_000;

interface Submission extends PromiseWithResolvers<JobResult> {
  jobId: string;
  job: Job;
  onProgress: JobProgressListener;
  /** Whether the server has acknowledged the job, and has not reported its end. */
  isQueued: boolean;
}

/**
 * Submits jobs to the workers on a Valkey or Redis server. Submitted jobs stay queued after the runner is closed. If
 * the server loses them, in a restart or a flush, they are submitted again.
 *
 * @throws Error if the server cannot be reached.
 */
export async function openQueue(url: string): Promise<JobRunner> {
  const { redis, queue, failure, countUnfinishedJobs, poll, close } = await connectQueue(url);
  const submissions = new Map<string, Submission>();
  const eventsKey = queue.toKey('events');
  const newestEvents = await Promise.race([redis.xrevrange(eventsKey, '+', '-', 'COUNT', 1), failure]);
  let lastEventId = newestEvents.at(0)?.[0] ?? '0';

  // BullMQ ignores a job whose ID is on the queue, and a worker does not run a finished job again.
  function submitJob(submission: Submission): void {
    const { jobId, job, reject } = submission;
    submission.isQueued = false;
    queue
      .add(job.name, job, { jobId, removeOnComplete: true, removeOnFail: true })
      .then(() => (submission.isQueued = true), reject);
  }

  // QueueEvents would read this stream on a second connection, in no defined order with the count of jobs.
  async function dispatchEvents(): Promise<void> {
    for (const [eventId, fields] of await redis.xrange(eventsKey, lastEventId, '+')) {
      if (eventId === lastEventId) continue;
      lastEventId = eventId;
      const getField = (name: string): string => fields[fields.indexOf(name) + 1];
      const [event, submission] = [getField('event'), submissions.get(getField('jobId'))];
      if (event === 'progress') submission?.onProgress(Number(getField('data')));
      else if (event === 'completed') submission?.resolve(JSON.parse(getField('returnvalue')) as JobResult);
      else if (event === 'failed') submission?.reject(new Error(getField('failedReason')));
      if (event === 'completed' || event === 'failed') submissions.delete(getField('jobId'));
    }
  }

  // A job that was queued before the count is either in the count or has ended by the time the events are read.
  // If there are more of them, the server has lost jobs or their events.
  poll(async () => {
    const queuedSubmissions = [...submissions.values()].filter(({ isQueued }) => isQueued);
    const unfinishedCount = await countUnfinishedJobs();
    await dispatchEvents();
    const pendingSubmissions = queuedSubmissions.filter(({ jobId }) => submissions.has(jobId));
    if (pendingSubmissions.length <= unfinishedCount) return;
    for (const submission of pendingSubmissions) {
      const storedResult = JobOutputs.forJob(submission.job).getResult(submission.job);
      if (isFinished(storedResult)) {
        submission.resolve(storedResult);
        submissions.delete(submission.jobId);
      } else submitJob(submission);
    }
  });

  return {
    failure,
    capacity: Infinity,
    run(job, onProgress) {
      const jobId = hash('sha256', job.settings.outputDirectory + job.key);
      const submission = { ...Promise.withResolvers<JobResult>(), jobId, job, onProgress, isQueued: false };
      submissions.set(jobId, submission);
      submitJob(submission);
      return submission.promise;
    },
    close,
  };
}

export interface WorkerOptions {
  processCount: number;
  /** Return once no job has been waiting, or running on any worker, for 5 s. */
  untilIdle?: boolean;
  signal: AbortSignal;
  onResult: (job: Job, result: JobResult) => void;
}

/**
 * Takes jobs from the queue and runs them in `pool`, which leaves this process free to renew their locks.
 *
 * @throws Error if the server cannot be reached, or is unreachable for 30 s.
 */
export async function consumeQueue(url: string, pool: JobRunner, options: WorkerOptions): Promise<void> {
  const { processCount, untilIdle, signal, onResult } = options;
  const { redis, queue, failure, countUnfinishedJobs, poll, close } = await connectQueue(url);
  // The server's count omits the running jobs that it has lost.
  let runningCount = 0;
  let idleSinceMs: number | undefined;
  const worker = new Worker<Job, JobResult>(
    queue.name,
    async (entry) => {
      [runningCount, idleSinceMs] = [runningCount + 1, undefined];
      const onProgress = (bytes: number): void => void entry.updateProgress(bytes).catch(ignoreError);
      const result = await pool.run(entry.data, onProgress).finally(() => runningCount--);
      onResult(entry.data, result);
      return result;
    },
    {
      connection: redis,
      concurrency: processCount,
      lockDuration: LOCK_DURATION_MS,
      stalledInterval: LOCK_DURATION_MS / 2,
      maxStalledCount: 5,
    },
  ).on('error', ignoreError);

  const { promise: stopped, resolve: stop } = Promise.withResolvers<void>();
  if (signal.aborted) stop();
  signal.addEventListener('abort', () => stop());
  async function stopIfIdle(): Promise<void> {
    const isEmpty = (await countUnfinishedJobs()) === 0 && runningCount === 0;
    idleSinceMs = isEmpty ? (idleSinceMs ?? performance.now()) : undefined;
    if (idleSinceMs !== undefined && performance.now() - idleSinceMs >= IDLE_TIMEOUT_MS) stop();
  }
  redis.on('ready', () => (idleSinceMs = undefined));
  if (untilIdle) poll(stopIfIdle);
  try {
    await Promise.race([stopped, failure]);
  } finally {
    // Jobs that are still running lose their locks, and go to another worker.
    await worker.close(true);
    await close();
  }
}
