import type { GapEvent } from '../common/events.ts';

/** A gap that continues is emitted in chunks of this length, so that later stages see time pass. */
export const GAP_CHUNK_SECONDS = 30;

/** Merges consecutive gaps that have the same reason. */
export class GapMerger {
  private pending?: GapEvent;

  /** Adds a gap that starts where the previous one ended, and returns the merged gaps that are now complete. */
  add(gap: GapEvent): GapEvent[] {
    const completed = this.pending?.reason === gap.reason ? [] : this.flush();
    this.pending = { ...gap, start: this.pending?.start ?? gap.start };
    const isFullChunk = this.pending.end - this.pending.start >= GAP_CHUNK_SECONDS - 1e-6;
    return isFullChunk ? [...completed, ...this.flush()] : completed;
  }

  /** Returns the pending gap, if there is one, and forgets it. */
  flush(): GapEvent[] {
    const completed = this.pending ? [this.pending] : [];
    this.pending = undefined;
    return completed;
  }
}
