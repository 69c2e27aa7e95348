/** An operation did not finish in time. The message names the operation and the timeout. */
export class TimeoutError extends Error {
  override readonly name = 'TimeoutError';

  constructor(operation: string, timeoutMs: number) {
    super(`${operation} timed out after ${timeoutMs} ms`);
  }
}

/**
 * Runs `run` with a deadline. The result settles at the deadline even if `run` ignores its signal.
 *
 * @param operation - The subject of the error message, such as `MQTT publish`.
 * @param run - Receives a signal that aborts on the timeout, or when `signal` does.
 * @param signal - Cancels the operation early. The result then rejects with its reason.
 * @throws {@link TimeoutError} after `timeoutMs`.
 */
export async function runWithTimeout<T>(
  operation: string,
  timeoutMs: number,
  run: (signal: AbortSignal) => T | PromiseLike<T>,
  signal?: AbortSignal,
): Promise<T> {
  signal?.throwIfAborted();
  const controller = new AbortController();
  const aborted = Promise.withResolvers<never>();
  const abort = (reason: unknown): void => {
    aborted.reject(reason);
    controller.abort(reason);
  };
  const forwardAbort = (): void => abort(signal!.reason);
  const timer = setTimeout(() => abort(new TimeoutError(operation, timeoutMs)), timeoutMs);
  signal?.addEventListener('abort', forwardAbort);
  try {
    return await Promise.race([aborted.promise, run(controller.signal)]);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', forwardAbort);
  }
}

/** Resolves after `delayMs`, or as soon as `signal` aborts. It never rejects. */
export function sleep(delayMs: number, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const finish = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', finish);
      resolve();
    };
    const timer = setTimeout(finish, delayMs);
    signal?.addEventListener('abort', finish);
  });
}
