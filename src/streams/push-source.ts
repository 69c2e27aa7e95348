import { defer, startWith, Subject, type Observable } from 'rxjs';
import type { GapReason } from '../common/events.ts';
import { concat } from '../dsp/arrays.ts';
import { SAMPLE_RATE } from '../dsp/grid.ts';
import { decodeFloat32, decodeInt16 } from '../dsp/pcm.ts';
import { dropOldest } from './drop-oldest.ts';
import { createEmptyBlock, createGap, type SourceMessage } from './messages.ts';
import { markImmutable } from './sample-ownership.ts';

/** Shorter blocks are joined, so that the cost of a second of audio does not depend on the size of a callback. */
const MIN_BLOCK_SECONDS = 0.02;

/** Options of {@link pushSource}. */
export interface PushSourceOptions {
  /** The sample rate in Hz. The default is 16000. */
  rate?: number;
  /** The `source` field of every event. The default is `push`. */
  name?: string;
}

/** An observable of audio that its owner feeds from a callback. Calls after `end` or `fail` are ignored. */
export interface PushSource extends Observable<SourceMessage> {
  /**
   * Appends mono audio of any length. The samples are copied, so the caller may reuse the array.
   *
   * @param samples - Floats from -1 to 1, or 16-bit integers. NaN and infinite values become 0.
   * @throws `TypeError` if `samples` is of another type.
   */
  push(samples: Float32Array | Int16Array): void;
  /**
   * Appends time that has no audio, as a `gap` event.
   *
   * @param seconds - The duration of the gap.
   * @param reason - The default is `missing`.
   * @throws `RangeError` if `seconds` is negative or not finite.
   */
  pushGap(seconds: number, reason?: GapReason): void;
  /** Ends the input. The pipeline emits its remaining events, then `end`. */
  end(): void;
  /** Ends the input with an error, which subscribers receive after the events of the audio so far. */
  fail(error: unknown): void;
}

/**
 * Creates a source for audio that arrives in a callback and cannot wait, such as a microphone's. When a subscriber
 * falls 5 s behind, its oldest audio becomes a `gap` with the reason `dropped`, as does audio from before it subscribed.
 *
 * @param options - The sample rate and the name.
 * @throws `RangeError` if `rate` is not a positive integer.
 */
export function pushSource({ rate = SAMPLE_RATE, name = 'push' }: PushSourceOptions = {}): PushSource {
  if (!(Number.isInteger(rate) && rate > 0)) throw new RangeError(`rate must be a positive integer in Hz, not ${rate}`);
  const messages = new Subject<SourceMessage>();
  const pendingChunks: Float32Array[] = [];
  let pendingSampleCount = 0;
  let emittedSampleCount = 0;
  let isEnded = false;

  function flushPendingChunks(): void {
    if (pendingSampleCount === 0) return;
    const [samples, startSample] = [markImmutable(concat(pendingChunks.splice(0))), emittedSampleCount];
    emittedSampleCount += pendingSampleCount;
    pendingSampleCount = 0;
    messages.next({ type: 'audio', source: name, samples, rate, startSample, live: true });
  }

  function closeInput(): void {
    flushPendingChunks();
    isEnded = true;
  }

  const createFirstMessage = (): SourceMessage =>
    emittedSampleCount > 0 ? createGap(name, 0, emittedSampleCount / rate, 'dropped') : createEmptyBlock(name);

  const output = defer(() => messages.pipe(startWith(createFirstMessage()))).pipe(dropOldest());
  return Object.assign(output, {
    push(samples: Float32Array | Int16Array): void {
      const chunk = copyAsFloats(samples);
      if (isEnded || chunk.length === 0) return;
      pendingChunks.push(chunk);
      pendingSampleCount += chunk.length;
      if (pendingSampleCount >= MIN_BLOCK_SECONDS * rate) flushPendingChunks();
    },
    pushGap(seconds: number, reason: GapReason = 'missing'): void {
      if (!(Number.isFinite(seconds) && seconds >= 0)) {
        throw new RangeError(`seconds must be finite and at least 0, not ${seconds}`);
      }
      const sampleCount = Math.round(seconds * rate);
      if (isEnded || sampleCount === 0) return;
      flushPendingChunks();
      const start = emittedSampleCount / rate;
      emittedSampleCount += sampleCount;
      messages.next(createGap(name, start, emittedSampleCount / rate, reason));
    },
    end(): void {
      closeInput();
      messages.complete();
    },
    fail(error: unknown): void {
      closeInput();
      messages.error(error);
    },
  });
}

function copyAsFloats(samples: Float32Array | Int16Array): Float32Array {
  const getBytes = (): Uint8Array => new Uint8Array(samples.buffer, samples.byteOffset, samples.byteLength);
  if (samples instanceof Float32Array) return decodeFloat32(getBytes());
  if (samples instanceof Int16Array) return decodeInt16(getBytes());
  const typeName = (samples as unknown)?.constructor?.name ?? String(samples);
  throw new TypeError(`samples must be a Float32Array or an Int16Array, not ${typeName}`);
}
