import type { TalkspanEvent } from '../../src/common/events.ts';
import type { LevelRun } from './levels.ts';

/** What the worker analyzes. A microphone's `port` delivers {@link CapturedBlock} messages. */
export type AnalysisInput = { kind: 'file'; file: File } | { kind: 'microphone'; port: MessagePort; rate: number };

/** From the page to the worker. `start` cancels the run in progress; `stop` ends it with a flush. */
export type WorkerRequest = { type: 'start'; runId: number; input: AnalysisInput } | { type: 'stop' };

/** One result of a run. The last is an `end` event or an `error`. */
export type Update =
  | TalkspanEvent
  | ({ type: 'levels' } & LevelRun)
  | { type: 'duration'; seconds: number }
  | { type: 'warning' | 'error'; message: string };

/** From the worker to the page. */
export type WorkerResponse =
  { type: 'ready' } | { type: 'load_error'; message: string } | { type: 'updates'; runId: number; updates: Update[] };

/** From the audio worklet to the worker. */
export interface CapturedBlock {
  samples: Float32Array;
  /** When it was captured, by `Date.now()`. */
  capturedMs: number;
}

/** The name under which the audio worklet registers its processor. */
export const CAPTURE_PROCESSOR = 'capture';
