export const TIME = 1;
export const CHANNELS = 2;
export type Axis = typeof TIME | typeof CHANNELS;

export interface LayerOptions {
  /** Scales the initial weights. A small gain starts a residual branch near the identity. */
  gain?: number;
}

export interface ConvOptions extends LayerOptions {
  /** An odd width slides over zero padding and keeps the length. */
  width: number;
  /** Takes the time steps in groups of `width` that do not overlap. */
  strided?: true;
}

/**
 * The operations that networks are written in, on tensors of [batch, time, channels]. One definition then both
 * trains, in TensorFlow.js, and exports, to ONNX. These treat each time step alone. Arithmetic broadcasts.
 */
export interface Graph<T> {
  channels(x: T): number;
  dense(name: string, x: T, units: number, options?: LayerOptions): T;

  add(a: T, b: T | number): T;
  sub(a: T, b: T | number): T;
  mul(a: T, b: T | number): T;
  div(a: T, b: T | number): T;

  relu(x: T): T;
  sigmoid(x: T): T;
  softmax(x: T): T;
  /** Gives each time step's channels a mean of 0 and a variance of 1. */
  normalize(x: T): T;
  /** Reductions keep their axis. */
  mean(x: T, axis: typeof CHANNELS): T;
  max(x: T, axis: typeof CHANNELS): T;

  /** Reads the same values as time steps of another width, which trades time for channels. */
  reshapeChannels(x: T, channels: number): T;
  concat(...parts: T[]): T;
  slice(x: T, fromChannel: number, toChannel: number): T;
}

/** Adds the operations that see a whole sequence at once. */
export interface WindowGraph<T> extends Graph<T> {
  conv(name: string, x: T, units: number, options: ConvOptions): T;
  /**
   * A 4x4 convolution of stride 2 over time and frequency, a ReLU and 2x2 max pooling. A time step's channels are read
   * as bands of `depth` values, and come out as a quarter as many bands of `units`.
   */
  convPool2d(name: string, x: T, depth: number, units: number): T;
  /** An LSTM in each direction, side by side. */
  biLstm(name: string, x: T, units: number): T;

  maximum(a: T, b: T): T;
  matMul(a: T, b: T): T;
  tanh(x: T): T;
  log(x: T): T;

  sum(x: T, axis: Axis): T;
  mean(x: T, axis: Axis): T;
  max(x: T, axis: Axis): T;
  min(x: T, axis: Axis): T;
  /** The mean of each group of time steps. */
  pool(x: T, stepCount: number): T;

  transpose(x: T): T;
  /** Joins two sequences end to end. */
  append(a: T, b: T): T;
  /** Runs a network on each clip of this many time steps alone, and joins the results. */
  perClip(x: T, stepCount: number, network: (clips: T) => T): T;
}

/**
 * Adds the causal operations. Each sees zeros before the start of a sequence. Exported, they keep what they need in a
 * state tensor, so that a sequence gives the same result however it is split.
 */
export interface StreamingGraph<T> extends Graph<T> {
  /** The same channels at every time step. */
  constant(values: readonly number[]): T;
  /** `x` as it was each of these numbers of time steps ago, side by side. */
  delay(x: T, delays: readonly number[]): T;
  /** The linear recurrence `h[t] = decay[t] * h[t - 1] + input[t]`. Both have the same shape. */
  scan(decay: T, input: T): T;
  lstm(name: string, x: T, units: number): T;
  /** Dot-product attention over the last `length` time steps, the current one included. */
  attend(queries: T, keys: T, values: T, length: number): T;
  /** Multiplies two row-major matrices at each time step. `a` has `innerSize` columns, and `b` as many rows. */
  matMulSteps(a: T, b: T, innerSize: number): T;
  /** Transposes the row-major matrix of each time step. */
  transposeSteps(x: T, columns: number): T;
}
