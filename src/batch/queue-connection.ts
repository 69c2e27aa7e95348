import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { describeError } from '../common/errors.ts';
import { redactUrl } from '../io/redact.ts';

const QUEUE_NAME = 'talkspan';
const OUTAGE_TIMEOUT_MS = 30_000;
/** A server that leaves a command unanswered for this long counts as unreachable. BullMQ blocks for up to 10 s. */
const SOCKET_TIMEOUT_MS = 15_000;
const RECONNECT_DELAY_MS = 1_000;
const POLL_INTERVAL_MS = 250;

/** A connection to the queue that reconnects by itself. Commands wait meanwhile, and run in the order of their calls. */
export interface QueueConnection {
  redis: Redis;
  queue: Queue;
  /** Rejects when the server has been unreachable for 30 s, or a callback of `poll` rejects. */
  failure: Promise<never>;
  countUnfinishedJobs: () => Promise<number>;
  /** Calls `callback` repeatedly, one call at a time, until the connection is closed. */
  poll: (callback: () => Promise<void>) => void;
  close: () => Promise<void>;
}

/** BullMQ emits an error for each attempt to reconnect. `failure` reports an outage that lasts. */
export const ignoreError = (): void => {};

/** BullMQ removes its listener from a duplicate that it closes, and ioredis prints an error that has no listener. */
class QuietRedis extends Redis {
  override duplicate: Redis['duplicate'] = (options) => super.duplicate(options).on('error', ignoreError);
}

/** @throws Error if the server cannot be reached. */
export async function connectQueue(url: string): Promise<QueueConnection> {
  // BullMQ copies these options to a worker's blocking connection. With `lazyConnect`, that connection would be
  // unusable for good if its first attempt failed.
  const redis = new QuietRedis(url, {
    maxRetriesPerRequest: null,
    retryStrategy: () => RECONNECT_DELAY_MS,
    socketTimeout: SOCKET_TIMEOUT_MS,
  }).on('error', ignoreError);
  // Messages name only the host, since the URL may hold a password.
  const host = redactUrl(url).replace(/^\w+:\/\//, '');
  try {
    await Promise.race([once(redis, 'ready'), once(redis, 'close')]);
    if (redis.status !== 'ready') throw new Error('the server closed the connection');
  } catch (cause) {
    redis.disconnect();
    throw new Error(`cannot reach the queue at ${host}: ${describeError(cause)}`, { cause });
  }

  const { promise: failure, reject } = Promise.withResolvers<never>();
  failure.catch(ignoreError);
  const fail = (reason: string): void => reject(new Error(`the queue at ${host} ${reason}`));
  let outageTimer: NodeJS.Timeout | undefined;
  redis.on('close', () => {
    outageTimer ??= setTimeout(fail, OUTAGE_TIMEOUT_MS, `was unreachable for ${OUTAGE_TIMEOUT_MS / 1000} s`).unref();
  });
  redis.on('ready', () => (outageTimer = void clearTimeout(outageTimer)));

  const queue = new Queue(QUEUE_NAME, { connection: redis }).on('error', ignoreError);
  const closing = new AbortController();
  async function repeat(callback: () => Promise<void>): Promise<never> {
    for (;;) await sleep(POLL_INTERVAL_MS, undefined, { signal: closing.signal }).then(callback);
  }
  return {
    redis,
    queue,
    failure,
    countUnfinishedJobs: () => queue.getJobCountByTypes('waiting', 'active'),
    poll(callback) {
      repeat(callback).catch((error: unknown) => closing.signal.aborted || fail(`failed: ${describeError(error)}`));
    },
    async close() {
      closing.abort();
      await queue.close();
      redis.disconnect();
    },
  };
}
