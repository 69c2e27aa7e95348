import { stat } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import type { Observable } from 'rxjs';
import { InputError } from '../common/errors.ts';
import type { GapEvent } from '../common/events.ts';
import { createEmptyBlock, type AudioBlock } from '../streams/messages.ts';
import { pace } from '../streams/pace.ts';
import { markExclusive, markImmutable } from '../streams/sample-ownership.ts';
import { source } from '../streams/source.ts';
import type { DecodeOptions } from './decoding/context.ts';
import { decodeAudio } from './decoding/decode.ts';
import { markMutedIntervals, type ReplayMessage } from './muted.ts';
import { trimTimeline, type TimeRange } from './trim.ts';

/** The options of {@link replay}. Times are in seconds. */
export interface ReplayOptions extends DecodeOptions, TimeRange {
  /** The `source` of the messages and events. The default is the path, or `-` for a stream. */
  name?: string;
  /** Paces the replay: 1 is real time. By default it runs as fast as the pipeline consumes it. */
  speed?: number;
  /** Ends the replay early, as if the recording ended there, so that the pipeline flushes its results. */
  signal?: AbortSignal;
}

/**
 * Replays a recording as mono blocks, with a `missing` gap for a jump in its timestamps and a `muted` gap for a minute
 * or more of zeros.
 *
 * @param input - A path, or a byte stream such as `process.stdin`.
 * @returns A cold observable. It fails with an `InputError` if the input cannot be read or decoded, or ends before
 * `fromSeconds`.
 */
export function replay(input: string | Readable, options: ReplayOptions = {}): Observable<AudioBlock | GapEvent> {
  const { name = typeof input === 'string' ? input : '-' } = options;
  return createReplaySource({ ...options, name }, async function* (signal) {
    try {
      const canReadAhead = typeof input === 'string' && (await stat(input)).isFile();
      yield* trimTimeline(markMutedIntervals(decodeAudio(input, name, options, signal), canReadAhead), options);
    } catch (error) {
      throw new InputError(name, error);
    }
  });
}

/** Creates a source from a timeline's messages, which applies the options `speed` and `signal`. */
export function createReplaySource<Message extends ReplayMessage>(
  { name, speed, signal: stopSignal }: Pick<ReplayOptions, 'speed' | 'signal'> & { name: string },
  readMessages: (signal: AbortSignal) => AsyncIterable<Message>,
): Observable<Message | AudioBlock> {
  const blocks = source<Message | AudioBlock>(async function* (unsubscribed) {
    const signal = stopSignal ? AbortSignal.any([unsubscribed, stopSignal]) : unsubscribed;
    const messages = readMessages(signal);
    let hasOutput = false;
    try {
      for await (const message of speed === undefined ? messages : pace(messages, speed, signal)) {
        hasOutput = true;
        if (message.type === 'audio') markImmutable(message.samples);
        yield message;
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    }
    if (signal.aborted && !hasOutput) yield createEmptyBlock(name);
  });
  return markExclusive(blocks);
}
