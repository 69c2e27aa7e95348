import { createRequire } from 'node:module';
import type { Tensor } from '@tensorflow/tfjs-core';
import type { Tfjs } from './tfjs.ts';

/** Added to the forget gate, so that a new cell remembers. */
export const FORGET_BIAS = 1;

/** The part of tfjs-node's backend that runs any TensorFlow kernel. */
interface NativeBackend {
  binding: Record<'TF_ATTR_TYPE' | 'TF_ATTR_FLOAT' | 'TF_ATTR_BOOL' | 'TF_FLOAT', number>;
  executeMultipleOutputs(kernel: string, attributes: object[], inputs: unknown[], outputs: number): Tensor[];
}

/**
 * An LSTM over [time, batch, channels], as one TensorFlow kernel each way. Built from TensorFlow.js operations,
 * it would spend most of its time crossing into native code, a few dozen times for every frame.
 */
export function lstm(tf: Tfjs, input: Tensor, kernel: Tensor, bias: Tensor): Tensor {
  const { Int64Scalar } = createRequire(import.meta.url)('@tensorflow/tfjs-node/dist/int64_tensors.js') as {
    Int64Scalar: new (value: number) => unknown;
  };
  const backend = tf.backend() as unknown as NativeBackend;
  const { TF_ATTR_TYPE, TF_ATTR_FLOAT, TF_ATTR_BOOL, TF_FLOAT } = backend.binding;
  const common = [
    { name: 'T', type: TF_ATTR_TYPE, value: TF_FLOAT },
    { name: 'use_peephole', type: TF_ATTR_BOOL, value: false },
  ];
  const forwardOnly = [
    { name: 'forget_bias', type: TF_ATTR_FLOAT, value: FORGET_BIAS },
    { name: 'cell_clip', type: TF_ATTR_FLOAT, value: -1 },
  ];
  const [frames, batch] = input.shape;
  const units = bias.size / 4;
  const createArguments = ([x, w, b]: Tensor[]): unknown[] => {
    const [state, peephole] = [tf.zeros([batch, units]), tf.zeros([units])];
    return [new Int64Scalar(frames), x, state, state, w, peephole, peephole, peephole, b];
  };

  return tf.customGrad((...all) => {
    const inputs = all.slice(0, 3) as Tensor[];
    const gates = backend.executeMultipleOutputs('BlockLSTM', [...common, ...forwardOnly], createArguments(inputs), 7);
    (all[3] as (tensors: Tensor[]) => void)([...inputs, ...gates]);
    const gradFunc = (dy: Tensor, saved: Tensor[]): Tensor[] => {
      const known = [...createArguments(saved), ...saved.slice(3), tf.zerosLike(dy), dy];
      const gradients = backend.executeMultipleOutputs('BlockLSTMGrad', common, known, 8);
      return [gradients[0], gradients[3], gradients[7]];
    };
    return { value: gates[6], gradFunc };
  })(input, kernel, bias);
}
