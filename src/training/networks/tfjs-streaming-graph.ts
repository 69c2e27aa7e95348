import type { Tensor } from '@tensorflow/tfjs-core';
import { TIME, type StreamingGraph } from './graph.ts';
import { TfjsGraph } from './tfjs-graph.ts';

/** Runs the causal operations on whole sequences, from a state of zeros. */
export class TfjsStreamingGraph extends TfjsGraph implements StreamingGraph<Tensor> {
  constant(values: readonly number[]): Tensor {
    return this.tf.tensor3d([...values], [1, 1, values.length]);
  }

  delay(x: Tensor, delays: readonly number[]): Tensor {
    const maxDelay = Math.max(...delays);
    const padded = this.padStart(x, maxDelay);
    return this.concat(
      ...delays.map((delay) => (delay === 0 ? x : this.tf.slice(padded, [0, maxDelay - delay, 0], x.shape))),
    );
  }

  /** One loop in JavaScript each way, since an operation for each time step would cross into native code too often. */
  scan(decay: Tensor, input: Tensor): Tensor {
    const { tf } = this;
    const { shape } = input;
    const channels = this.channels(input);
    const sequenceLength = shape[TIME]! * channels;
    return tf.customGrad((...tensors) => {
      const [decays, inputs] = (tensors as Tensor[]).slice(0, 2).map((tensor) => tensor.dataSync<'float32'>());
      const states = inputs.slice();
      for (let start = 0; start < states.length; start += sequenceLength) {
        for (let i = start + channels; i < start + sequenceLength; i++) states[i] += decays[i] * states[i - channels];
      }
      const gradFunc = (dy: Tensor): Tensor[] => {
        const inputGradient = dy.dataSync<'float32'>().slice();
        const decayGradient = new Float32Array(states.length);
        for (let start = 0; start < states.length; start += sequenceLength) {
          for (let i = start + sequenceLength - 1; i >= start + channels; i--) {
            decayGradient[i] = inputGradient[i] * states[i - channels];
            inputGradient[i - channels] += decays[i] * inputGradient[i];
          }
        }
        return [tf.tensor(decayGradient, shape), tf.tensor(inputGradient, shape)];
      };
      return { value: tf.tensor(states.slice(), shape), gradFunc };
    })(decay, input);
  }

  lstm(name: string, x: Tensor, units: number): Tensor {
    return this.tf.transpose(this.runLstm(name, this.tf.transpose(x, [1, 0, 2]), units), [1, 0, 2]);
  }

  /** Scores every pair of time steps and masks those outside the band, which is faster than gathering each history. */
  attend(queries: Tensor, keys: Tensor, values: Tensor, length: number): Tensor {
    const { tf } = this;
    const stepCount = queries.shape[TIME]!;
    const columns = stepCount + length - 1;
    const mask = new Float32Array(stepCount * columns).fill(-1e9);
    for (let row = 0; row < stepCount; row++) mask.fill(0, row * columns + row, row * columns + row + length);
    const scores = tf.add(
      tf.matMul(queries, this.padStart(keys, length - 1), false, true),
      tf.tensor(mask, [1, stepCount, columns]),
    );
    return tf.matMul(tf.softmax(scores), this.padStart(values, length - 1));
  }

  /** A broadcast product and a sum, since TensorFlow's batched product is slow on many tiny matrices. */
  matMulSteps(a: Tensor, b: Tensor, innerSize: number): Tensor {
    const { tf } = this;
    const [rows, columns] = [a, b].map((x) => this.channels(x) / innerSize);
    const products = tf.mul(tf.reshape(a, [-1, rows, innerSize, 1]), tf.reshape(b, [-1, 1, innerSize, columns]));
    return tf.reshape(tf.sum(products, 2), [a.shape[0], -1, rows * columns]);
  }

  transposeSteps(x: Tensor, columns: number): Tensor {
    return this.tf.reshape(this.transpose(this.tf.reshape(x, [-1, this.channels(x) / columns, columns])), x.shape);
  }

  private padStart(x: Tensor, stepCount: number): Tensor {
    return this.append(this.tf.zeros([x.shape[0], stepCount, this.channels(x)]), x);
  }
}
