import type { Features } from '../../models/manifest.ts';
import type { StreamingGraph, WindowGraph } from './graph.ts';

export interface FsdOutputs<T> {
  /** Logits for each frame: someone as near as a wearer speaks; anyone speaks. */
  scores: T;
  embeddings: T;
}

/** All but `voices` are logits. */
export interface WindowOutputs<T> {
  labels: T;
  /** For each frame. */
  speakers: T;
  settings: T;
  /** A unit vector for each token, which only training reads. */
  voices?: T;
}

/** All but `voices` are logits. `StreamingFusionResult` describes them. */
export interface StreamingOutputs<T> {
  provisional: T;
  frames: T;
  labels: T;
  settings: T;
  /** A unit vector for each token, which only training reads. */
  voices: T;
}

export type LossName =
  'labels' | 'settings' | 'speakers' | 'conversation' | 'loudspeaker' | 'speech' | 'pairs' | 'identity';

export interface Phase {
  losses: LossName[];
  /** Matches the names of the weights that are updated. The rest are frozen. */
  trainable: RegExp;
  /** Runs a streaming model's FSD alone, on short clips that each have another voice. */
  isVoicePretraining?: true;
  /** Its length and its peak learning rate, as fractions of the run's. */
  fractions?: { steps: number; learningRate: number };
}

interface BaseArchitecture {
  name: string;
  features: Features;
  /** The default peak. */
  learningRate: number;
  /** The default length of a phase on a corpus. */
  steps: number;
  /** Training goes through these in order. */
  phases: Phase[];
}

/** The FSD takes each step alone, and fusion up to a window of them. Fusion's `scores` are probabilities. */
export interface WindowArchitecture extends BaseArchitecture {
  kind: 'window';
  fsd<T>(g: WindowGraph<T>, spectrogram: T): FsdOutputs<T>;
  fusion<T>(g: WindowGraph<T>, inputs: FsdOutputs<T> & { spectrogram: T }): WindowOutputs<T>;
}

/** Both networks are causal, and carry state through a stream. Fusion's `scores` are probabilities. */
export interface StreamingArchitecture extends BaseArchitecture {
  kind: 'streaming';
  fsd<T>(g: StreamingGraph<T>, spectrogram: T): FsdOutputs<T>;
  fusion<T>(g: StreamingGraph<T>, inputs: FsdOutputs<T> & { markers: T }): StreamingOutputs<T>;
}

export type Architecture = WindowArchitecture | StreamingArchitecture;
