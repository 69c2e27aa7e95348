import type { GapEvent, RecordingEvent } from '../common/events.ts';
import { round } from '../dsp/arrays.ts';
import { createEmptyBlock, getBlockEnd, getBlockStart, type AudioBlock } from '../streams/messages.ts';
import type { ReplayMessage } from './muted.ts';

/** An interval of a timeline. Times in the output still count from the start of the timeline. */
export interface TimeRange {
  /** Where the interval starts, in seconds. The default is 0. */
  fromSeconds?: number;
  /** Where the interval ends, in seconds. The default is the end of the timeline. */
  toSeconds?: number;
}

/** The requested start of a replay lies after the end of its audio. */
export class PastEndError extends RangeError {
  readonly endSeconds: number;

  constructor(endSeconds: number, fromSeconds: number) {
    super(`the audio ends at ${round(endSeconds, 3)} s, before the requested start at ${fromSeconds} s`);
    this.endSeconds = endSeconds;
  }
}

/**
 * Passes on the messages of a timeline that lie in an interval, and stops reading at its end. If there are messages
 * but none in the interval, it yields an empty block, which starts a timeline that has no audio.
 *
 * @throws PastEndError if the timeline ends before `fromSeconds`.
 */
export async function* trimTimeline<Message extends ReplayMessage>(
  messages: AsyncIterable<Message>,
  { fromSeconds = 0, toSeconds = Infinity }: TimeRange,
): AsyncGenerator<Message | AudioBlock> {
  let [source, endSeconds, hasOutput] = [undefined as string | undefined, 0, false];
  // It is held until the file's first audio inside the interval, which gives its `start` and `offset`.
  let recording: RecordingEvent | undefined;
  for await (const message of messages as AsyncIterable<ReplayMessage>) {
    source = message.source;
    if (message.type === 'recording') {
      recording = message;
      continue;
    }
    endSeconds = Math.max(endSeconds, getMessageEnd(message));
    const trimmed = trimMessage(message, fromSeconds, toSeconds);
    if (recording && trimmed?.type === 'audio') {
      const start = getBlockStart(trimmed);
      const offset = round(Math.max(0, recording.offset + start - recording.start), 3);
      yield { ...recording, start: round(start, 3), offset } as Message;
      recording = undefined;
    }
    if (trimmed) yield trimmed as Message;
    hasOutput ||= trimmed !== undefined;
    if (trimmed && endSeconds >= toSeconds) return;
  }
  if (source === undefined || hasOutput) return;
  if (endSeconds < fromSeconds) throw new PastEndError(endSeconds, fromSeconds);
  yield createEmptyBlock(source);
}

/** Returns the part of a block or a gap between two times, or undefined if that is empty. No samples are copied. */
export function trimMessage(
  message: AudioBlock | GapEvent,
  fromSeconds: number,
  toSeconds = Infinity,
): AudioBlock | GapEvent | undefined {
  if (message.type === 'gap') {
    const [start, end] = [Math.max(message.start, fromSeconds), Math.min(message.end, toSeconds)];
    return start < end ? { ...message, start, end } : undefined;
  }
  const [startIndex, endIndex] = [fromSeconds, toSeconds].map((seconds) =>
    Math.max(0, Math.round(seconds * message.rate) - message.startSample),
  );
  const samples = message.samples.subarray(startIndex, endIndex);
  return samples.length > 0 ? { ...message, samples, startSample: message.startSample + startIndex } : undefined;
}

/** Returns where a block or a gap ends, in seconds. */
export const getMessageEnd = (message: AudioBlock | GapEvent): number =>
  message.type === 'gap' ? message.end : getBlockEnd(message);
