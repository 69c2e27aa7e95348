import onnxProto from 'onnx-proto';
import { prepareQuantizedWeights, ZERO_POINT } from '../../models/quantized-weights.ts';
import { FORGET_BIAS } from './tfjs-lstm.ts';
import type { Weight, Weights } from './weights.ts';

const { onnx } = onnxProto;
const { FLOAT, UINT8 } = onnx.TensorProto.DataType;

// In an ONNX file a layer has `LAYER.kernel` and `LAYER.bias`, and beside a kernel of 8-bit codes, `LAYER.scale`. An
// LSTM has `LAYER.input`, `LAYER.recurrent` and `LAYER.gateBias`, in ONNX's layout.

/** TensorFlow orders the gates input, cell, forget, output; ONNX orders them input, output, forget, cell. */
const GATE_ORDER = [0, 3, 2, 1];
const FORGET_GATE = 2;

export type LstmWeights = Record<'input' | 'recurrent' | 'gateBias', Weight>;

/** Returns symmetric 8-bit codes, with a scale for each index of the second axis. */
export function quantize({ shape, values }: Weight): { codes: Int8Array; scales: Float32Array } {
  const runLength = shape.slice(2).reduce((product, size) => product * size, 1);
  const getScaleIndex = (index: number): number => Math.floor(index / runLength) % shape[1];
  const scales = new Float32Array(shape[1]).fill(1e-12);
  values.forEach((value, i) => (scales[getScaleIndex(i)] = Math.max(scales[getScaleIndex(i)], Math.abs(value) / 127)));
  return { codes: Int8Array.from(values, (value, i) => Math.round(value / scales[getScaleIndex(i)])), scales };
}

/** Maps an index of the four gates from either order to the other. */
const reorderGate = (index: number, units: number): number =>
  GATE_ORDER[Math.floor(index / units)] * units + (index % units);
const getForgetBias = (index: number, units: number): number =>
  Math.floor(index / units) === FORGET_GATE ? FORGET_BIAS : 0;

export function convertLstmToOnnx(kernel: Weight, bias: Weight): LstmWeights {
  const [rowCount, gateCount] = kernel.shape;
  const units = gateCount / 4;
  const transposeRows = (firstRow: number, count: number): Weight => ({
    shape: [1, gateCount, count],
    values: Float32Array.from(
      { length: gateCount * count },
      (_, i) => kernel.values[(firstRow + (i % count)) * gateCount + reorderGate(Math.floor(i / count), units)],
    ),
  });
  // The second half is ONNX's separate bias for the recurrent product.
  const gateBias = new Float32Array(2 * gateCount);
  gateBias.set(bias.values.map((_, i) => bias.values[reorderGate(i, units)] + getForgetBias(i, units)));
  return {
    input: transposeRows(0, rowCount - units),
    recurrent: transposeRows(rowCount - units, units),
    gateBias: { shape: [1, 2 * gateCount], values: gateBias },
  };
}

function convertLstmFromOnnx({ input, recurrent, gateBias }: LstmWeights): Record<'kernel' | 'bias', Weight> {
  const [, gateCount, units] = recurrent.shape;
  const transpose = ({ values, shape: [, , count] }: Weight): number[] =>
    Array.from(values, (_, i) => values[reorderGate(i % gateCount, units) * count + Math.floor(i / gateCount)]);
  const bias = Float32Array.from(
    { length: gateCount },
    (_, i) => gateBias.values[reorderGate(i, units)] - getForgetBias(i, units),
  );
  return {
    kernel: {
      shape: [input.shape[2] + units, gateCount],
      values: Float32Array.from([...transpose(input), ...transpose(recurrent)]),
    },
    bias: { shape: [gateCount], values: bias },
  };
}

/** Reads the weights of an exported network back as floats. */
export function readOnnxWeights(bytes: Uint8Array): Weights {
  const initializers = onnx.ModelProto.decode(prepareQuantizedWeights(bytes)).graph!.initializer!;
  const tensors = new Map(initializers.map((tensor) => [tensor.name!, tensor]));
  function readWeight(name: string): Weight {
    const { dims, dataType, rawData } = tensors.get(name)!;
    const [shape, { buffer }] = [dims!.map(Number), new Uint8Array(rawData!)];
    if (dataType === FLOAT) return { shape, values: new Float32Array(buffer) };
    const scales = readWeight(name.replace(/kernel$/, 'scale')).values;
    const [codes, zeroPoint] =
      dataType === UINT8 ? [new Uint8Array(buffer), ZERO_POINT.value] : [new Int8Array(buffer), 0];
    return { shape, values: Float32Array.from(codes, (code, i) => (code - zeroPoint) * scales[i % scales.length]) };
  }

  const weights: Weights = new Map();
  for (const name of tensors.keys()) {
    const [, layer, part] = /^(.*)\.(kernel|bias|gateBias)$/.exec(name) ?? [];
    if (part === 'gateBias') {
      const [input, recurrent, gateBias] = ['input', 'recurrent', 'gateBias'].map((suffix) =>
        readWeight(`${layer}.${suffix}`),
      );
      const { kernel, bias } = convertLstmFromOnnx({ input, recurrent, gateBias });
      weights.set(`${layer}.kernel`, kernel).set(`${layer}.bias`, bias);
    } else if (part) weights.set(name, readWeight(name));
  }
  return weights;
}
