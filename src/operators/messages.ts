import type {
  BeginEvent,
  ContextEvent,
  EndEvent,
  GapEvent,
  RecordingEvent,
  Span,
  SpeechEndEvent,
  SpeechStartEvent,
  TurnEvent,
  WindowEvent,
} from '../common/events.ts';
import type { FsdResult } from '../models/model.ts';
import type { Matrix } from '../models/network.ts';

// The messages between operators. Each operator passes on, in order, the messages that are not meant for it.

/** Contiguous 16 kHz audio within one window. The last step of a recording may run up to 1 s past its window. */
export interface Step extends Span {
  type: 'step';
  source: string;
  samples: Float32Array;
  /** Where the grid of windows begins, in seconds. It changes after a gap of an hour, which also resets the model. */
  gridStart: number;
}

/** A step after `fft`. It has no samples, so that later stages keep no audio alive. */
export interface SpectrogramStep extends Omit<Step, 'samples'> {
  /** Log10 mel power, with one row for each hop. */
  spectrogram: Matrix;
}

/** A step after `fsd`. */
export type FsdStep = SpectrogramStep & FsdResult;

/** Follows the last step of a window. */
export interface WindowClose extends Span {
  type: 'window_close';
  source: string;
  /** The window's length without its gaps. */
  heardSeconds: number;
}

/** What travels with the steps. */
export type Marker = WindowClose | ContextEvent | RecordingEvent | GapEvent | EndEvent;

/** Fusion's final result for some frames of 100 ms. Each frame comes once, in order. */
export interface Prediction extends Span {
  type: 'prediction';
  source: string;
  /** As in {@link Step}. */
  gridStart: number;
  /** One row for each frame, whose first three columns are the probabilities of the three kinds of speaker. */
  speakers: Matrix;
  /** For each frame, the probability that a conversation is going on. */
  conversation: Float32Array;
  /** For each frame, the probability that a loudspeaker's voice sounds. Windowed models do not give it. */
  loudspeaker?: Float32Array;
  /** The probability of each setting. */
  settings: Float32Array;
  /** Turns that have begun but not ended, up to `end`. `turns` fills this in. */
  openTurns?: TurnEvent[];
}

/** What `fusion` emits. */
export type FusionMessage =
  BeginEvent | Prediction | WindowEvent | SpeechStartEvent | SpeechEndEvent | Exclude<Marker, WindowClose>;
