import { ZERO_POINT } from '../../models/quantized-weights.ts';
import { CHANNELS, TIME, type Axis, type ConvOptions, type WindowGraph } from './graph.ts';
import { describeTensor, END, OnnxGraph, type Value } from './onnx-graph.ts';
import { quantize } from './onnx-weights.ts';

/** Smaller layers gain less from integer arithmetic than it costs to quantize their input. */
const MIN_INTEGER_WEIGHTS = 2_000;

/** Records a network on tensors of [1, time, channels]. With `int8`, its large layers also multiply in 8 bits. */
export class OnnxWindowGraph extends OnnxGraph implements WindowGraph<Value> {
  input(name: string, channels: number): Value {
    this.inputs.push(describeTensor(name, [1, `${name}_time`, channels]));
    return { name, channels };
  }

  encode(docString: string, outputs: Record<string, Value>): Uint8Array {
    for (const [name, value] of Object.entries(outputs))
      this.addOutput(name, value, [1, `${name}_time`, value.channels]);
    return this.encodeModel(docString);
  }

  dense(name: string, x: Value, units: number): Value {
    if (this.precision === 'float32' || x.channels * units < MIN_INTEGER_WEIGHTS) {
      return this.add(this.addNode('MatMul', [x, this.addWeight(`${name}.kernel`)], units), this.addBias(name));
    }
    const weight = this.weights.get(`${name}.kernel`)!;
    const { codes, scales } = quantize(weight);
    const inputs = [
      x,
      this.addInitializer(
        `${name}.kernel`,
        weight.shape,
        Uint8Array.from(codes, (code) => code + ZERO_POINT.value),
      ),
      this.addInitializer(`${name}.scale`, [units], scales),
      this.addInitializer(ZERO_POINT.name, [], Uint8Array.of(ZERO_POINT.value)),
      this.addBias(name),
    ];
    return this.addNode('com.microsoft/DynamicQuantizeMatMul', inputs, units);
  }

  /** Each time step is set beside its neighbors, since ONNX Runtime's own Conv has no integer form that takes floats. */
  conv(name: string, x: Value, units: number, { width, strided }: ConvOptions): Value {
    if (strided) return this.dense(name, this.reshapeChannels(x, width * x.channels), units);
    const padded = this.addNode('Pad', [x, this.addIntegers(0, width >> 1, 0, 0, width >> 1, 0)]);
    const shifted = Array.from({ length: width }, (_, from) =>
      this.sliceAxis(padded, from, from - (width - 1) || END, TIME),
    );
    return this.dense(name, this.concat(...shifted), units);
  }

  convPool2d(name: string, x: Value, depth: number, units: number): Value {
    const bands = x.channels / depth;
    const image = this.permute(this.reshape(x, 0, -1, bands, depth), 0, 3, 1, 2);
    const kernel = this.permute(this.reshape(this.addWeight(`${name}.kernel`), 4, 4, depth, units), 3, 2, 0, 1);
    const halving = { strides: [2, 2], auto_pad: 'SAME_UPPER' };
    const features = this.relu(this.addNode('Conv', [image, kernel, this.addBias(name)], NaN, halving));
    const pooled = this.addNode('MaxPool', [features], NaN, { ...halving, kernel_shape: [2, 2] });
    return this.reshapeChannels(this.permute(pooled, 0, 2, 3, 1), Math.ceil(bands / 4) * units);
  }

  biLstm(name: string, x: Value, units: number): Value {
    const outputs = ['forward', 'backward'].map((direction) => {
      const inputs = [this.reshape(x, -1, 1, x.channels), ...this.addLstmWeights(`${name}.${direction}`)];
      const attributes = { hidden_size: units, direction: direction === 'forward' ? 'forward' : 'reverse' };
      return this.reshape(this.addNode('LSTM', inputs, NaN, attributes), 1, -1, units);
    });
    return this.concat(...outputs);
  }

  maximum = (a: Value, b: Value): Value => this.addArithmetic('Max', a, b);
  matMul = (a: Value, b: Value): Value => this.addNode('MatMul', [a, b], b.channels);
  log = (x: Value): Value => this.addNode('Log', [x]);
  tanh = (x: Value): Value => this.addNode('Tanh', [x]);

  sum = (x: Value, axis: Axis): Value =>
    this.addNode('ReduceSum', [x, this.addIntegers(axis)], axis === CHANNELS ? 1 : x.channels);
  min = (x: Value, axis: Axis): Value => this.addReduction('ReduceMin', x, axis);

  pool(x: Value, stepCount: number): Value {
    const groups = { kernel_shape: [stepCount, 1], strides: [stepCount, 1] };
    return this.reshapeChannels(
      this.addNode('AveragePool', [this.reshape(x, 0, 1, -1, x.channels)], NaN, groups),
      x.channels,
    );
  }

  reshapeChannels(x: Value, channels: number): Value {
    return this.reshape(x, 0, -1, channels);
  }

  transpose = (x: Value): Value => this.permute(x, 0, 2, 1);
  append = (a: Value, b: Value): Value => this.addNode('Concat', [a, b], a.channels, { axis: TIME });

  perClip(x: Value, stepCount: number, network: (clips: Value) => Value): Value {
    const output = network(this.reshape(x, -1, stepCount, x.channels));
    return this.reshape(output, 1, -1, output.channels);
  }
}
