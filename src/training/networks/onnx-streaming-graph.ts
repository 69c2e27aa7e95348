import { sum } from '../../dsp/arrays.ts';
import { TIME, type StreamingGraph } from './graph.ts';
import { listDelays } from './layers.ts';
import { describeTensor, END, OnnxGraph, type Value } from './onnx-graph.ts';

const STATE: Value = { name: 'state', channels: NaN };

const SCAN_BODY = {
  name: 'recurrence',
  input: ['previous', 'decay', 'input'].map((name) => describeTensor(name)),
  node: [
    { opType: 'Mul', input: ['previous', 'decay'], output: ['decayed'] },
    { opType: 'Add', input: ['decayed', 'input'], output: ['next'] },
    { opType: 'Identity', input: ['next'], output: ['output'] },
  ],
  output: ['next', 'output'].map((name) => describeTensor(name)),
};

/**
 * Records a causal network that runs on any number of streams and time steps at once. Tensors are [streams * time,
 * channels]. The input `state` has a row for each stream, zero at first, and the output `nextState` replaces it.
 *
 * All arithmetic is in 32-bit floats, whatever the storage. Quantized activations would take their scale from all the
 * rows of a call, and so make results depend on how a stream is split.
 */
export class OnnxStreamingGraph extends OnnxGraph implements StreamingGraph<Value> {
  private readonly states: Value[] = [];
  private readonly nextStates: Value[] = [];
  /** The input of each reshape. A chain of reshapes needs only its last one. */
  private readonly reshapeInputs = new Map<string, Value>();

  /** The number of values in a stream's state. */
  get stateSize(): number {
    return sum(this.states.map(({ channels }) => channels));
  }

  input(name: string, channels: number): Value {
    this.inputs.push(describeTensor(name, [`${name}_rows`, channels]));
    return { name, channels };
  }

  encode(docString: string, outputs: Record<string, Value>): Uint8Array {
    for (const [name, value] of Object.entries(outputs)) this.addOutput(name, value, [`${name}_rows`, value.channels]);
    this.inputs.push(describeTensor(STATE.name, ['streams', this.stateSize]));
    this.splitInput(STATE, this.states);
    this.addOutput('nextState', this.concat(...this.nextStates), ['streams', this.stateSize]);
    return this.encodeModel(docString);
  }

  dense(name: string, x: Value, units: number): Value {
    return this.addNode('Gemm', [x, this.addWeight(`${name}.kernel`), this.addBias(name)], units);
  }

  reshapeChannels(x: Value, channels: number): Value {
    const input = this.reshapeInputs.get(x.name) ?? x;
    return input.channels === channels ? input : this.reshapeTo(x, this.addIntegers(-1, channels), channels);
  }

  constant(values: readonly number[]): Value {
    return this.addInitializer(`constant${values.join()}`, [1, values.length], Float32Array.from(values));
  }

  delay(x: Value, delays: readonly number[]): Value {
    const maxDelay = Math.max(...delays);
    const historySize = maxDelay * x.channels;
    const extended = this.concat(this.readState(historySize), this.splitStreams(x, -1));
    this.nextStates.push(this.sliceAxis(extended, -historySize, END, TIME));
    if (delays.length === 1) return this.reshapeChannels(this.sliceAxis(extended, 0, -historySize, TIME), x.channels);

    const sequences = this.splitStreams(extended, -1, x.channels);
    const [start, one] = [maxDelay, 1].map((value) =>
      this.addInitializer(`integer${value}`, [], BigInt64Array.of(BigInt(value))),
    );
    const end = this.addNode('Gather', [this.addNode('Shape', [sequences]), one]);
    const indices = this.sub(
      this.reshape(this.addNode('Range', [start, end, one]), -1, 1),
      this.addIntegers(...delays),
    );
    return this.reshapeChannels(
      this.addNode('Gather', [sequences, indices], NaN, { axis: TIME }),
      delays.length * x.channels,
    );
  }

  scan(decay: Value, input: Value): Value {
    const { channels } = input;
    const inputs = [this.readState(channels), ...[decay, input].map((x) => this.splitStreams(x, -1, channels))];
    const attributes = { body: SCAN_BODY, num_scan_inputs: 2, scan_input_axes: [TIME, TIME], scan_output_axes: [TIME] };
    const last = this.addNode('Scan', inputs, NaN, attributes, 2);
    this.nextStates.push(last);
    return this.reshapeChannels({ ...last, name: `${last.name}:1` }, channels);
  }

  lstm(name: string, x: Value, units: number): Value {
    const [hidden, cell] = [0, 1].map(() => this.reshape(this.readState(units), 1, -1, units));
    const noSequenceLengths = { name: '', channels: 0 };
    const sequences = this.permute(this.splitStreams(x, -1, x.channels), 1, 0, 2);
    const inputs = [sequences, ...this.addLstmWeights(name), noSequenceLengths, hidden, cell];
    const output = this.addNode('LSTM', inputs, NaN, { hidden_size: units }, 3);
    this.nextStates.push(
      ...[1, 2].map((index) => this.reshapeChannels({ ...output, name: `${output.name}:${index}` }, units)),
    );
    return this.reshapeChannels(this.permute(output, 2, 0, 1, 3), units);
  }

  attend(queries: Value, keys: Value, values: Value, length: number): Value {
    const delays = listDelays(length);
    const weights = this.softmax(this.matMulSteps(this.delay(keys, delays), queries, keys.channels));
    return this.matMulSteps(weights, this.delay(values, delays), length);
  }

  matMulSteps(a: Value, b: Value, innerSize: number): Value {
    const [rows, columns] = [a.channels / innerSize, b.channels / innerSize];
    const matrices = [this.splitRows(a, innerSize), this.splitRows(b, columns)];
    return this.reshapeChannels(this.addNode('MatMul', matrices), rows * columns);
  }

  transposeSteps(x: Value, columns: number): Value {
    return this.reshapeChannels(this.permute(this.splitRows(x, columns), 0, 2, 1), x.channels);
  }

  /** Reshapes to one matrix for each time step. */
  private splitRows(x: Value, columns: number): Value {
    return this.reshapeTo(x, this.addIntegers(-1, x.channels / columns, columns));
  }

  /** Reshapes to [streams, ...shape]. */
  private splitStreams(x: Value, ...shape: number[]): Value {
    const streamCount = this.addNode('Shape', [STATE], 1, { end: 1 });
    return this.reshapeTo(x, this.concat(streamCount, this.addIntegers(...shape)));
  }

  private reshapeTo(x: Value, shape: Value, channels = NaN): Value {
    const input = this.reshapeInputs.get(x.name) ?? x;
    const output = this.addNode('Reshape', [input, shape], channels);
    this.reshapeInputs.set(output.name, input);
    return output;
  }

  /** Returns the next unused part of the state. Its next value must be added to `nextStates`, in the same order. */
  private readState(size: number): Value {
    const state = { name: `${STATE.name}:${this.states.length}`, channels: size };
    this.states.push(state);
    return state;
  }
}
