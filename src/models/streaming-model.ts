import { SPEAKERS, type ProvisionalSpeaker } from '../common/events.ts';
import type { Matrix } from './network.ts';

// The contract between a streaming model, its training and the operators that run it.

/** Fusion's final outputs for a token come with the input this many tokens later. */
export const LOOKAHEAD_TOKENS = 8;
/** Fusion is suspended after this many tokens with no speech, and resumes with the next token that has some. */
export const IDLE_TOKENS = 12;

/** The columns of `markers`. */
export const MARKERS = ['isPresent', 'isWindowStart'] as const;
/** The columns of `provisional`. */
export const PROVISIONAL_SPEAKERS = ['wearer', 'other'] as const satisfies ProvisionalSpeaker[];
/** The columns of `frames`. */
export const FRAME_OUTPUTS = [...SPEAKERS, 'conversation', 'loudspeaker'] as const;

/** Whole tokens of 0.5 s. */
export interface StreamingFusionInputs {
  /** The FSD's. */
  scores: Matrix;
  /** The FSD's. */
  embeddings: Matrix;
  /** For each token: 0 if it is padding, which flushes the lookahead, and else 1; and 1 if it starts a window. */
  markers: Matrix;
}

/** All are probabilities. All but `provisional` are for the tokens 4 s before the input's. */
export interface StreamingFusionResult {
  /** For each frame of the input: the wearer speaks; someone else does. */
  provisional: Matrix;
  /** For each frame: each kind of speaker speaks; a conversation is going on; a loudspeaker's voice sounds. */
  frames: Matrix;
  /** For each token, the class of its window up to it. */
  labels: Matrix;
  /** For each token. */
  settings: Matrix;
}
