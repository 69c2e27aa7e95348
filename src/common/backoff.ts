/** Exponential backoff: each delay is twice the previous one, up to a maximum. */
export class Backoff {
  private readonly firstMs: number;
  private readonly maxMs: number;
  private failureCount = 0;

  /**
   * @param firstMs - The delay after the first failure. The default is 500 ms.
   * @param maxMs - The longest delay. The default is 30,000 ms.
   */
  constructor(firstMs = 500, maxMs = 30_000) {
    this.firstMs = firstMs;
    this.maxMs = maxMs;
  }

  /** Counts one more failure, and returns the delay before the next attempt. */
  nextDelayMs(): number {
    return Math.min(this.maxMs, this.firstMs * 2 ** this.failureCount++);
  }

  /** Starts again from the first delay, after a success. */
  reset(): void {
    this.failureCount = 0;
  }
}
