import { concat } from './arrays.ts';

/** A first-in, first-out queue of samples. It copies only when a read spans two buffers. */
export class SampleQueue {
  /** The number of samples in the queue. */
  length = 0;
  private readonly chunks: Float32Array[] = [];

  /** The number of samples that can be taken without a copy. */
  get contiguousLength(): number {
    return this.chunks.at(0)?.length ?? 0;
  }

  /** Appends samples, which must not be written to again. */
  push(samples: Float32Array): void {
    if (samples.length === 0) return;
    this.length += samples.length;
    const last = this.chunks.at(-1);
    if (last?.buffer === samples.buffer && last.byteOffset + last.byteLength === samples.byteOffset) {
      this.chunks[this.chunks.length - 1] = new Float32Array(
        last.buffer,
        last.byteOffset,
        last.length + samples.length,
      );
    } else this.chunks.push(samples);
  }

  /** Removes and returns the first `count` samples. */
  take(count = this.length): Float32Array {
    const taken: Float32Array[] = [];
    for (let remaining = count; remaining > 0;) {
      const chunk = this.chunks.shift()!;
      taken.push(chunk.length > remaining ? chunk.subarray(0, remaining) : chunk);
      if (chunk.length > remaining) this.chunks.unshift(chunk.subarray(remaining));
      remaining -= chunk.length;
    }
    this.length -= count;
    return concat(taken);
  }
}
