import type { Rank, Tensor, Tensor3D, Tensor4D, Variable } from '@tensorflow/tfjs-core';
import { CHANNELS, TIME, type Axis, type ConvOptions, type LayerOptions, type WindowGraph } from './graph.ts';
import { lstm } from './tfjs-lstm.ts';
import type { Tfjs } from './tfjs.ts';
import { initializeWeight, type Weights } from './weights.ts';

/** Runs a network in TensorFlow. A missing weight is initialized from the seed on first use. */
export class TfjsGraph implements WindowGraph<Tensor> {
  readonly tf: Tfjs;
  readonly weights: Weights;
  private readonly seed: number;
  readonly variables = new Map<string, Variable>();

  constructor(tf: Tfjs, weights: Weights, seed: number) {
    this.tf = tf;
    this.weights = weights;
    this.seed = seed;
  }

  /** Copies the current values of `weights` to the variables. */
  reload(): void {
    for (const [name, variable] of this.variables) this.tf.tidy(() => variable.assign(this.createWeightTensor(name)));
  }

  dispose(): void {
    for (const variable of this.variables.values()) variable.dispose();
  }

  weight(name: string, shape: number[], gain: number): Variable {
    if (!this.weights.has(name)) this.weights.set(name, initializeWeight(this.seed, name, shape, gain));
    if (!this.variables.has(name)) this.variables.set(name, this.tf.variable(this.createWeightTensor(name)));
    return this.variables.get(name)!;
  }

  private createWeightTensor(name: string): Tensor {
    const { values, shape } = this.weights.get(name)!;
    return this.tf.tensor(values.slice(), shape);
  }

  channels = (x: Tensor): number => x.shape[CHANNELS]!;

  dense(name: string, x: Tensor, units: number, { gain = 1 }: LayerOptions = {}): Tensor {
    const { tf } = this;
    const kernel = this.weight(`${name}.kernel`, [this.channels(x), units], gain);
    const product = tf.matMul(tf.reshape(x, [-1, this.channels(x)]), kernel);
    return tf.reshape(this.addBias(name, product, units), [x.shape[0], -1, units]);
  }

  conv(name: string, x: Tensor, units: number, { width, strided, gain = 1 }: ConvOptions): Tensor {
    const { tf } = this;
    const inputs = width * this.channels(x);
    if (strided) return this.dense(name, this.reshapeChannels(x, inputs), units, { gain });
    const kernel = tf.reshape(this.weight(`${name}.kernel`, [inputs, units], gain), [width, -1, units]);
    return this.addBias(name, tf.conv1d(x as Tensor3D, kernel as Tensor3D, 1, 'same'), units);
  }

  convPool2d(name: string, x: Tensor, depth: number, units: number): Tensor {
    const { tf } = this;
    const image = tf.reshape<Rank.R4>(x, [x.shape[0], x.shape[TIME]!, -1, depth]);
    const kernel = tf.reshape(this.weight(`${name}.kernel`, [16 * depth, units], Math.SQRT2), [4, 4, depth, units]);
    const pooled = tf.maxPool(tf.conv2d(image, kernel as Tensor4D, 2, 'same'), 2, 2, 'same');
    // Pooling first gives the same values for a quarter of the work.
    return tf.reshape(this.relu(this.addBias(name, pooled, units)), [x.shape[0], pooled.shape[TIME], -1]);
  }

  biLstm(name: string, x: Tensor, units: number): Tensor {
    const { tf } = this;
    const timeFirst = tf.transpose(x, [1, 0, 2]);
    const backward = tf.reverse(this.runLstm(`${name}.backward`, tf.reverse(timeFirst, 0), units), 0);
    return tf.transpose(this.concat(this.runLstm(`${name}.forward`, timeFirst, units), backward), [1, 0, 2]);
  }

  /** `x` is [time, batch, channels]. */
  protected runLstm(name: string, x: Tensor, units: number): Tensor {
    const kernel = this.weight(`${name}.kernel`, [this.channels(x) + units, 4 * units], 1);
    return lstm(this.tf, x, kernel, this.weight(`${name}.bias`, [4 * units], 0));
  }

  private addBias(name: string, x: Tensor, units: number): Tensor {
    return this.tf.add(x, this.weight(`${name}.bias`, [units], 0));
  }

  add = (a: Tensor, b: Tensor | number): Tensor => this.tf.add(a, b);
  sub = (a: Tensor, b: Tensor | number): Tensor => this.tf.sub(a, b);
  mul = (a: Tensor, b: Tensor | number): Tensor => this.tf.mul(a, b);
  div = (a: Tensor, b: Tensor | number): Tensor => this.tf.div(a, b);
  maximum = (a: Tensor, b: Tensor): Tensor => this.tf.maximum(a, b);
  matMul = (a: Tensor, b: Tensor): Tensor => this.tf.matMul(a, b);

  /** The built-in gradient fills its mask in JavaScript, which costs as much as the convolution before it. */
  relu(x: Tensor): Tensor {
    const { tf } = this;
    return tf.customGrad((input, save) => {
      const value = tf.relu(input as Tensor);
      (save as (tensors: Tensor[]) => void)([value]);
      return { value, gradFunc: (dy: Tensor, [y]: Tensor[]) => tf.mul(dy, tf.minimum(tf.mul(y, 1e20), 1)) };
    })(x);
  }

  sigmoid = (x: Tensor): Tensor => this.tf.sigmoid(x);
  log = (x: Tensor): Tensor => this.tf.log(x);
  tanh = (x: Tensor): Tensor => this.tf.tanh(x);
  softmax = (x: Tensor): Tensor => this.tf.softmax(x);

  normalize(x: Tensor): Tensor {
    const centered = this.sub(x, this.mean(x, CHANNELS));
    return this.div(centered, this.tf.sqrt(this.add(this.mean(this.mul(centered, centered), CHANNELS), 1e-5)));
  }

  sum = (x: Tensor, axis: number): Tensor => this.tf.sum(x, axis, true);
  mean = (x: Tensor, axis: number): Tensor => this.mul(this.sum(x, axis), 1 / x.shape[axis]);
  max = (x: Tensor, axis: Axis): Tensor => this.tf.max(x, axis, true);
  min = (x: Tensor, axis: Axis): Tensor => this.tf.min(x, axis, true);

  /** The built-in gradient of a mean also fills a tensor in JavaScript. */
  pool(x: Tensor, frames: number): Tensor {
    const { tf } = this;
    const shape = [x.shape[0], -1, this.channels(x)];
    return tf.customGrad((input) => ({
      value: tf.reshape(tf.mean(tf.reshape(input as Tensor, [-1, frames, this.channels(x)]), 1), shape),
      gradFunc: (dy: Tensor) => tf.reshape(this.concat(...Array<Tensor>(frames).fill(tf.div(dy, frames))), shape),
    }))(x);
  }

  reshapeChannels = (x: Tensor, channels: number): Tensor => this.tf.reshape(x, [x.shape[0], -1, channels]);
  transpose = (x: Tensor): Tensor => this.tf.transpose(x, [0, 2, 1]);
  concat = (...parts: Tensor[]): Tensor => this.tf.concat(parts, CHANNELS);
  append = (a: Tensor, b: Tensor): Tensor => this.tf.concat([a, b], TIME);

  perClip(x: Tensor, frames: number, network: (clips: Tensor) => Tensor): Tensor {
    const output = network(this.tf.reshape(x, [-1, frames, this.channels(x)]));
    return this.tf.reshape(output, [x.shape[0], -1, this.channels(output)]);
  }

  slice = (x: Tensor, from: number, to: number): Tensor => this.tf.slice(x, [0, 0, from], [-1, -1, to - from]);
}
