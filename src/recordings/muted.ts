import type { GapEvent, RecordingEvent } from '../common/events.ts';
import { freeBuffer } from '../dsp/arrays.ts';
import { GAP_CHUNK_SECONDS } from '../streams/gaps.ts';
import { createGap, getBlockEnd, getBlockStart, type AudioBlock } from '../streams/messages.ts';

/** A run of zeros at least this long is a muted microphone. A noise gate gives shorter runs, which are silence. */
export const MIN_MUTED_SECONDS = 60;
/** Lossy codecs decode zeros to values below this, which is under the smallest step of 24-bit audio. */
const MAX_ZERO_AMPLITUDE = 2 ** -26;

/** What a replayed timeline consists of. */
export type ReplayMessage = AudioBlock | GapEvent | RecordingEvent;

/**
 * Replaces each run of zeros of at least `MIN_MUTED_SECONDS` with a `muted` gap, and frees the blocks inside it.
 *
 * @param canReadAhead - If true, zeros are held until their run is classified. If false, as for a pipe, nothing is
 * delayed: the first `MIN_MUTED_SECONDS` of a run stay audio, and the gap is emitted in chunks.
 */
export async function* markMutedIntervals<Message extends ReplayMessage>(
  messages: AsyncIterable<Message>,
  canReadAhead: boolean,
): AsyncGenerator<Message | GapEvent> {
  const detector = new MuteDetector(canReadAhead);
  const flush = (): Iterable<Message> => detector.endRun() as Iterable<Message>;
  try {
    for await (const message of messages) yield* detector.push(message) as Iterable<Message>;
  } catch (error) {
    yield* flush();
    throw error;
  }
  yield* flush();
}

class MuteDetector {
  private readonly canReadAhead: boolean;
  /** Where the current run of zeros starts, in seconds. */
  private runStart?: number;
  /** The zeros of a run that is still too short, and the `recording` events inside any run. */
  private pending: (AudioBlock | RecordingEvent)[] = [];
  /** The part of a long run that has not been emitted. */
  private gap?: GapEvent;

  constructor(canReadAhead: boolean) {
    this.canReadAhead = canReadAhead;
  }

  *push(message: ReplayMessage): Generator<ReplayMessage, void> {
    if (message.type === 'recording') {
      this.pending.push(message);
    } else if (message.type === 'gap' && message.reason === 'muted') {
      yield* this.extendGap(message);
    } else if (message.type === 'gap') {
      yield* this.endRun();
      yield message;
    } else if (message.samples.length === 0) {
      yield message;
    } else {
      // A long run cannot lie inside a slice of this length, so only the edges of each slice are scanned.
      const sliceLength = MIN_MUTED_SECONDS * message.rate;
      for (let index = 0; index < message.samples.length; index += sliceLength) {
        yield* this.pushBlock(sliceBlock(message, index, index + sliceLength));
      }
    }
  }

  *endRun(): Generator<ReplayMessage, void> {
    const { gap } = this;
    this.runStart = this.gap = undefined;
    if (gap && gap.end > gap.start) yield gap;
    yield* this.pending.splice(0);
  }

  private *pushBlock(block: AudioBlock): Generator<ReplayMessage, void> {
    const startIndex = findSound(block.samples, 0, 1);
    if (startIndex === block.samples.length) return yield* this.pushZeros(block);
    const endIndex = findSound(block.samples, block.samples.length - 1, -1) + 1;
    if (startIndex > 0) yield* this.pushZeros(sliceBlock(block, 0, startIndex));
    yield* this.endRun();
    yield sliceBlock(block, startIndex, endIndex);
    if (endIndex < block.samples.length) yield* this.pushZeros(sliceBlock(block, endIndex));
  }

  private *pushZeros(block: AudioBlock): Generator<ReplayMessage, void> {
    this.runStart ??= getBlockStart(block);
    const limitIndex = this.gap ? 0 : Math.round((this.runStart + MIN_MUTED_SECONDS) * block.rate) - block.startSample;
    const audio = sliceBlock(block, 0, limitIndex);
    if (this.canReadAhead) this.pending.push(audio);
    else if (limitIndex > 0) yield audio;
    if (limitIndex > block.samples.length) return;
    yield* this.extendGap(createGap(block.source, getBlockEnd(audio), getBlockEnd(block), 'muted'));
    if (limitIndex === 0 && block.samples.byteOffset === 0) freeBuffer(block.samples);
  }

  private *extendGap({ source, start, end }: GapEvent): Generator<GapEvent> {
    this.gap ??= createGap(source, this.canReadAhead ? (this.runStart ?? start) : start, end, 'muted');
    this.gap.end = end;
    this.pending = this.pending.filter(({ type }) => type === 'recording').slice(-1);
    while (!this.canReadAhead && end - this.gap.start >= GAP_CHUNK_SECONDS) {
      const chunkStart = this.gap.start;
      this.gap.start += GAP_CHUNK_SECONDS;
      yield createGap(source, chunkStart, this.gap.start, 'muted');
    }
  }
}

/** Steps over zeros, and returns the first other index or one past the end. It is ten times as fast as `findIndex`. */
function findSound(samples: Float32Array, index: number, step: 1 | -1): number {
  while (index >= 0 && index < samples.length && !(Math.abs(samples[index]) > MAX_ZERO_AMPLITUDE)) index += step;
  return index;
}

function sliceBlock(block: AudioBlock, startIndex: number, endIndex?: number): AudioBlock {
  return {
    ...block,
    samples: block.samples.subarray(startIndex, endIndex),
    startSample: block.startSample + startIndex,
  };
}
