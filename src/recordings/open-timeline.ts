import type { Readable } from 'node:stream';
import { tap, type Observable } from 'rxjs';
import type { Clock } from '../common/clock.ts';
import type { InputError } from '../common/errors.ts';
import type { SourceMessage } from '../streams/messages.ts';
import { markExclusive } from '../streams/sample-ownership.ts';
import type { WarningListener } from './decoding/encoding.ts';
import { replayJoined } from './join.ts';
import { replay, type ReplayOptions } from './replay.ts';
import { planTimeline, type TimeOptions } from './timeline.ts';
import { getMessageEnd } from './trim.ts';

export interface OpenTimelineOptions extends ReplayOptions, TimeOptions {
  name: string;
  /** Overrides the start times in names and tags. */
  clock?: Clock;
  onWarning: WarningListener;
  /** Receives the error of a joined file, after which the rest continue. */
  onError: (error: InputError) => void;
  /** Receives the fraction that has been read, from 0 to 1. */
  onProgress: (fraction: number) => void;
}

/** The audio of one timeline, and its clock if that is known. */
export interface OpenTimeline {
  audio: Observable<SourceMessage>;
  clock?: Clock;
}

/** Opens files as one timeline, in order of their start times. */
export async function openJoinedTimeline(
  paths: readonly string[],
  options: OpenTimelineOptions,
): Promise<OpenTimeline> {
  const recordings = paths.map((path) => ({ path }));
  const { parts, clock } = await planTimeline(recordings, options, options.onError);
  const onProgress = (index: number, fraction: number): void => options.onProgress((index + fraction) / parts.length);
  return { audio: replayJoined(parts, { ...options, onProgress }), clock: options.clock ?? clock };
}

/** Opens one file or stream. If its start time is ambiguous, that is a warning, and it has no clock. */
export async function openSingleTimeline(
  input: string | Readable,
  options: OpenTimelineOptions,
): Promise<OpenTimeline> {
  const { fromSeconds = 0, toSeconds = Infinity, onWarning, onProgress } = options;
  let { clock } = options;
  if (!clock && typeof input === 'string') {
    ({ clock } = await planTimeline([{ path: input }], options, ({ message }) => onWarning(message)));
  }
  let endSeconds = toSeconds;
  const onDuration = (seconds: number): number => (endSeconds = Math.min(seconds, toSeconds));
  const audio = replay(input, { ...options, onDuration }).pipe(
    tap((message) => onProgress((getMessageEnd(message) - fromSeconds) / (endSeconds - fromSeconds) || 0)),
  );
  return { audio: markExclusive(audio), clock };
}
