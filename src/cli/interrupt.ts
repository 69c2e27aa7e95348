import { constants } from 'node:os';

/**
 * Returns a signal that aborts on the first SIGINT or SIGTERM, so that the command can flush its output. A second
 * such signal ends the process at once.
 *
 * @param isOrdinary - Whether an interrupt is the normal way to end the command. If not, the exit code is 128 plus
 * the signal's number.
 */
export function createInterruptSignal({ isOrdinary = false } = {}): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM'] as const) {
    process.once(name, () => {
      if (!isOrdinary) process.exitCode = 128 + constants.signals[name];
      controller.abort();
    });
  }
  return controller.signal;
}

/** Exits in 1 s if a handle, such as a retrying connection or a blocked write, still keeps the process alive. */
export function scheduleExit(): void {
  setTimeout(() => process.exit(), 1_000).unref();
}
