import type { SourceMessage } from './messages.ts';

/** The length of a live device's blocks. */
const BLOCK_SECONDS = 0.1;

/** Times consecutive blocks as a recording device would deliver them. */
export class Pacer {
  private readonly speed: number;
  private readonly signal: AbortSignal;
  private dueMs?: number;
  private timer?: ReturnType<typeof setTimeout>;
  private endWait?: () => void;

  /**
   * @param speed - A multiple of real time.
   * @param signal - Ends every wait.
   * @throws RangeError if `speed` is not above 0.
   */
  constructor(speed: number, signal: AbortSignal) {
    if (!(speed > 0)) throw new RangeError(`speed must be above 0, not ${speed}`);
    this.speed = speed;
    this.signal = signal;
    // One listener, since adding and removing one for each block costs more than its timer.
    signal.addEventListener('abort', () => (clearTimeout(this.timer), this.endWait?.()), { once: true });
  }

  /** Resolves when the last sample of the next block would have been recorded. */
  waitForBlock(sampleCount: number, rate: number): Promise<void> | undefined {
    const nowMs = performance.now();
    const dueMs = (this.dueMs = (this.dueMs ?? nowMs) + (1000 * sampleCount) / rate / this.speed);
    if (dueMs <= nowMs || this.signal.aborted) return undefined;
    return new Promise((resolve) => (this.timer = setTimeout((this.endWait = resolve), dueMs - nowMs)));
  }
}

/**
 * Splits audio into 100 ms blocks, and yields each when its last sample would have been recorded. Other messages pass
 * through in order, with no delay.
 *
 * @param speed - A multiple of real time.
 * @param signal - Ends the iteration without an error.
 * @throws RangeError if `speed` is not above 0.
 */
export async function* pace<Message extends SourceMessage>(
  messages: AsyncIterable<Message>,
  speed: number,
  signal: AbortSignal,
): AsyncGenerator<Message> {
  const pacer = new Pacer(speed, signal);
  for await (const message of messages) {
    if (message.type !== 'audio') {
      yield message;
      continue;
    }
    const blockLength = Math.round(BLOCK_SECONDS * message.rate);
    for (let offset = 0; offset < Math.max(1, message.samples.length); offset += blockLength) {
      const samples = message.samples.subarray(offset, offset + blockLength);
      await pacer.waitForBlock(samples.length, message.rate);
      if (signal.aborted) return;
      yield { ...message, samples, startSample: message.startSample + offset };
    }
  }
}
