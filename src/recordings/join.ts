import type { Observable } from 'rxjs';
import { InputError } from '../common/errors.ts';
import { round } from '../dsp/arrays.ts';
import { createEmptyBlock, createGap, type SourceMessage } from '../streams/messages.ts';
import type { DecodedMessage } from './decoding/context.ts';
import { decodeAudio } from './decoding/decode.ts';
import { markMutedIntervals, type ReplayMessage } from './muted.ts';
import { createReplaySource, type ReplayOptions } from './replay.ts';
import { getMessageEnd, trimMessage, trimTimeline } from './trim.ts';

/** One file of a joined timeline. */
export interface JoinedRecording extends Pick<ReplayOptions, 'channel' | 'track'> {
  path: string;
  /** Where the file starts on the timeline, in seconds. By default it follows the previous file. */
  startSeconds?: number;
  /** The resolution of `startSeconds`. A shorter overlap is treated as none. The default is 0. */
  precisionSeconds?: number;
}

export interface JoinOptions extends Omit<ReplayOptions, 'onDuration'> {
  /** The `source` of the messages and events. */
  name: string;
  /** Receives the error of a file that fails, after which the replay continues. By default the replay fails. */
  onError?: (error: InputError) => void;
  /** Receives the index of the current file, and the fraction of it that has been read. */
  onProgress?: (index: number, fraction: number) => void;
}

/** File names give whole seconds, and a recorder's sample clock drifts from its real-time clock. */
const TOLERANCE_SECONDS = 1.5;

/**
 * Replays files as one timeline. Time between two files is a `missing` gap, and where two overlap the earlier one is
 * used. A `recording` event precedes each file's audio.
 *
 * @param parts - The files, in order of time.
 * @returns A cold observable. Without `onError`, it fails with the `InputError` of the first file that fails.
 */
export function replayJoined(parts: readonly JoinedRecording[], options: JoinOptions): Observable<SourceMessage> {
  return createReplaySource(options, (signal) =>
    trimTimeline(markMutedIntervals(joinRecordings(parts, options, signal), true), options),
  );
}

async function* joinRecordings(
  parts: readonly JoinedRecording[],
  options: JoinOptions,
  signal: AbortSignal,
): AsyncGenerator<ReplayMessage> {
  const { name, rawRate, onError, onProgress, onWarning = (text) => process.emitWarning(text) } = options;
  let endSeconds = 0;
  for (const [index, part] of parts.entries()) {
    const { path, channel = options.channel, track = options.track } = part;
    const previousEnd = endSeconds;
    const start = resolveStart(part, previousEnd);
    let [durationSeconds, decodedSeconds] = [Infinity, 0];
    const onDuration = (seconds: number): number => (durationSeconds = seconds);
    try {
      for await (const message of decodeAudio(path, path, { channel, track, rawRate, onWarning, onDuration }, signal)) {
        decodedSeconds = getMessageEnd(message);
        onProgress?.(index, Math.min(1, decodedSeconds / durationSeconds || 0));
        const trimmed = trimMessage(shiftMessage({ ...message, source: name }, start), previousEnd);
        if (trimmed && endSeconds === previousEnd) {
          if (start > previousEnd) yield createGap(name, previousEnd, start, 'missing');
          yield { type: 'recording', source: name, start, path, offset: 0 };
        }
        if (trimmed) endSeconds = getMessageEnd(trimmed);
        yield trimmed ?? createEmptyBlock(name);
      }
    } catch (error) {
      if (!onError || signal.aborted) throw new InputError(path, error);
      onError(new InputError(path, error));
    }
    const overlapSeconds = round(Math.min(decodedSeconds, previousEnd - start), 3);
    if (overlapSeconds > 0) onWarning(`${path}: overlaps the preceding audio by ${overlapSeconds} s, which is skipped`);
  }
}

function resolveStart({ startSeconds, precisionSeconds = 0 }: JoinedRecording, previousEnd: number): number {
  if (startSeconds === undefined) return previousEnd;
  const gapSeconds = startSeconds - previousEnd;
  const isContiguous = gapSeconds <= TOLERANCE_SECONDS && -gapSeconds <= Math.max(TOLERANCE_SECONDS, precisionSeconds);
  return isContiguous ? previousEnd : startSeconds;
}

function shiftMessage(message: DecodedMessage, seconds: number): DecodedMessage {
  return message.type === 'gap'
    ? { ...message, start: message.start + seconds, end: message.end + seconds }
    : { ...message, startSample: message.startSample + Math.round(seconds * message.rate) };
}
