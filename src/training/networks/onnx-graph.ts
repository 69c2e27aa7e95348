import onnxProto, { type onnx as Onnx } from 'onnx-proto';
import { sum } from '../../dsp/arrays.ts';
import { CHANNELS, type Axis, type Graph } from './graph.ts';
import { simplifyNodes } from './onnx-simplify.ts';
import { convertLstmToOnnx, quantize } from './onnx-weights.ts';
import type { Weights } from './weights.ts';

const { onnx } = onnxProto;
const { FLOAT, INT8, UINT8, INT64 } = onnx.TensorProto.DataType;
const { AttributeType } = onnx.AttributeProto;

const OPSETS = [{ version: 17 }, { domain: 'com.microsoft', version: 1 }];
const LAST_AXIS = -1;
/** As the end of a slice, it stands for the end of the axis. */
export const END = 2 ** 31;

/** How kernels are stored. */
export type Precision = 'float32' | 'int8';

/** A tensor in the graph. Its channel count is NaN where its last dimension holds something else. */
export interface Value {
  name: string;
  channels: number;
}

type Attributes = Record<string, string | number | number[] | Onnx.IGraphProto>;

/** Describes a float tensor. A dimension is a size or a symbolic name. */
export function describeTensor(name: string, dimensions?: (number | string)[]): Onnx.IValueInfoProto {
  const dim = dimensions?.map((size) => (typeof size === 'number' ? { dimValue: size } : { dimParam: size }));
  return { name, type: { tensorType: { elemType: FLOAT, shape: dim && { dim } } } };
}

/** Records a network as an ONNX model. This class has the operations on the last axis, whatever a tensor's rank. */
export abstract class OnnxGraph implements Graph<Value> {
  protected readonly weights: Weights;
  protected readonly precision: Precision;
  protected readonly inputs: Onnx.IValueInfoProto[] = [];
  private readonly outputs: Onnx.IValueInfoProto[] = [];
  /** The name of the value of each output. */
  private readonly outputValues = new Map<string, string>();
  private readonly nodes: Onnx.INodeProto[] = [];
  private readonly initializers = new Map<string, Onnx.ITensorProto>();

  constructor(weights: Weights, precision: Precision) {
    this.weights = weights;
    this.precision = precision;
  }

  abstract dense(name: string, x: Value, units: number): Value;
  abstract reshapeChannels(x: Value, channels: number): Value;

  channels = (x: Value): number => x.channels;

  add = (a: Value, b: Value | number): Value => this.addArithmetic('Add', a, b);
  sub = (a: Value, b: Value | number): Value => this.addArithmetic('Sub', a, b);
  mul = (a: Value, b: Value | number): Value => this.addArithmetic('Mul', a, b);
  div = (a: Value, b: Value | number): Value => this.addArithmetic('Div', a, b);

  relu = (x: Value): Value => this.addNode('Relu', [x]);
  sigmoid = (x: Value): Value => this.addNode('Sigmoid', [x]);
  softmax = (x: Value): Value => this.addNode('Softmax', [x]);

  normalize(x: Value): Value {
    // The bias is optional in ONNX, but ONNX Runtime 1.17 crashes without it.
    const [scale, bias] = [1, 0].map((value) =>
      this.addInitializer(`${value}x${x.channels}`, [x.channels], new Float32Array(x.channels).fill(value)),
    );
    return this.addNode('LayerNormalization', [x, scale, bias]);
  }

  mean = (x: Value, axis: Axis): Value => this.addReduction('ReduceMean', x, axis);
  max = (x: Value, axis: Axis): Value => this.addReduction('ReduceMax', x, axis);

  concat(...parts: Value[]): Value {
    return this.addNode('Concat', parts, sum(parts.map(({ channels }) => channels)), { axis: LAST_AXIS });
  }

  slice(x: Value, from: number, to: number): Value {
    return { ...this.sliceAxis(x, from, to, LAST_AXIS), channels: to - from };
  }

  protected sliceAxis(x: Value, from: number, to: number, axis: number): Value {
    return this.addNode('Slice', [x, this.addIntegers(from), this.addIntegers(to), this.addIntegers(axis)]);
  }

  /** A size of 0 keeps the input's, and -1 takes what is left. */
  protected reshape(x: Value, ...shape: number[]): Value {
    return this.addNode('Reshape', [x, this.addIntegers(...shape)], shape[shape.length - 1]);
  }

  protected permute(x: Value, ...perm: number[]): Value {
    return this.addNode('Transpose', [x], NaN, { perm });
  }

  protected addReduction(operator: string, x: Value, axis: Axis): Value {
    return this.addNode(operator, [x], axis === CHANNELS ? 1 : x.channels, {
      axes: [axis === CHANNELS ? LAST_AXIS : axis],
    });
  }

  protected addArithmetic(operator: string, a: Value, b: Value | number): Value {
    const operand = typeof b === 'number' ? this.addInitializer(`=${b}`, [], Float32Array.of(b)) : b;
    return this.addNode(operator, [a, operand], Math.max(a.channels, operand.channels));
  }

  /** Returns the first output. A further output has the first's name with its index, as in `12:1`. */
  protected addNode(
    operator: string,
    inputs: Value[],
    channels = inputs[0].channels,
    attributes: Attributes = {},
    outputCount = 1,
  ): Value {
    const name = String(this.nodes.length);
    const [opType, domain] = operator.split('/').reverse();
    this.nodes.push({
      opType,
      domain,
      input: inputs.map((input) => input.name),
      output: Array.from({ length: outputCount }, (_, index) => (index === 0 ? name : `${name}:${index}`)),
      attribute: Object.entries(attributes).map(([key, value]) => ({ name: key, ...encodeAttribute(value) })),
    });
    return { name, channels };
  }

  /** Splits an input of the graph along its last axis, into parts that earlier nodes have already used by name. */
  protected splitInput(input: Value, parts: Value[]): void {
    this.nodes.unshift({
      opType: 'Split',
      input: [input.name, this.addIntegers(...parts.map(({ channels }) => channels)).name],
      output: parts.map(({ name }) => name),
      attribute: [{ name: 'axis', ...encodeAttribute(LAST_AXIS) }],
    });
  }

  protected addOutput(name: string, value: Value, dimensions: (number | string)[]): void {
    this.outputValues.set(name, value.name);
    this.outputs.push(describeTensor(name, dimensions));
  }

  protected encodeModel(docString: string): Uint8Array {
    const node = simplifyNodes(this.nodes, this.outputValues);
    const usedNames = new Set(node.flatMap(({ input }) => input!));
    const initializer = [...this.initializers.values()].filter(({ name }) => usedNames.has(name!));
    const graph = { name: 'talkspan', node, initializer, input: this.inputs, output: this.outputs };
    return onnx.ModelProto.encode({ irVersion: 8, docString, opsetImport: OPSETS, graph }).finish();
  }

  protected addBias(layer: string): Value {
    const { shape, values } = this.weights.get(`${layer}.bias`)!;
    return this.addInitializer(`${layer}.bias`, shape, values);
  }

  /** Returns a weight as floats, whatever its storage. */
  protected addWeight(name: string, weight = this.weights.get(name)!): Value {
    if (this.precision === 'float32') return this.addInitializer(name, weight.shape, weight.values);
    const { codes, scales } = quantize(weight);
    const inputs = [
      this.addInitializer(`${name}.codes`, weight.shape, codes),
      this.addInitializer(`${name}.scale`, [scales.length], scales),
    ];
    this.nodes.push({ opType: 'DequantizeLinear', input: inputs.map((input) => input.name), output: [name] });
    return { name, channels: weight.shape[weight.shape.length - 1] };
  }

  /** Returns the inputs W, R and B of ONNX's LSTM. */
  protected addLstmWeights(layer: string): Value[] {
    const [kernel, bias] = ['kernel', 'bias'].map((part) => this.weights.get(`${layer}.${part}`)!);
    const { input, recurrent, gateBias } = convertLstmToOnnx(kernel, bias);
    return [
      this.addWeight(`${layer}.input`, input),
      this.addWeight(`${layer}.recurrent`, recurrent),
      this.addInitializer(`${layer}.gateBias`, gateBias.shape, gateBias.values),
    ];
  }

  protected addIntegers(...values: number[]): Value {
    return this.addInitializer(`[${values.join()}]`, [values.length], BigInt64Array.from(values, BigInt));
  }

  protected addInitializer(
    name: string,
    dims: number[],
    values: Float32Array | Int8Array | Uint8Array | BigInt64Array,
  ): Value {
    const dataType = values instanceof Uint8Array ? UINT8 : { 1: INT8, 4: FLOAT, 8: INT64 }[values.BYTES_PER_ELEMENT];
    const rawData = new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
    this.initializers.set(name, { name, dims, dataType, rawData });
    return { name, channels: dims.at(-1) ?? 1 };
  }
}

function encodeAttribute(value: Attributes[string]): Onnx.IAttributeProto {
  if (Array.isArray(value)) return { type: AttributeType.INTS, ints: value };
  if (typeof value === 'string') return { type: AttributeType.STRING, s: Buffer.from(value) };
  return typeof value === 'number' ? { type: AttributeType.INT, i: value } : { type: AttributeType.GRAPH, g: value };
}
