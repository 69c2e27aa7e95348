import {
  createField,
  decodeFields,
  decodeIntegers,
  decodeText,
  encodeFields,
  selectFields,
  type Field,
} from './protobuf.ts';

/**
 * The zero point of kernels that multiply in 8 bits. `DynamicQuantizeMatMul` has unsigned activations, and on x86
 * without VNNI their products with signed weights saturate, with no error. Unsigned weights are exact everywhere.
 */
export const ZERO_POINT = { name: 'zero_point', value: 128 };

// Field numbers and data types from onnx.proto.
const MODEL = { graph: 7 };
const GRAPH = { node: 1, initializer: 5 };
const NODE = { input: 1, output: 2, opType: 4 };
const TENSOR = { dims: 1, dataType: 2, name: 8, rawData: 9 };
const [FLOAT, UINT8] = [1, 2];

const KERNEL_INPUT = 1;
const ZERO_POINT_INPUT = 3;

/** The fields of each initializer, by name. */
type Tensors = Map<string, Field[]>;

/**
 * Rewrites an ONNX model's 8-bit weights for inference:
 *
 * - Signed kernels of `DynamicQuantizeMatMul`, which releases up to 0.2.0 wrote, become the same values stored unsigned.
 * - `DequantizeLinear` nodes become float initializers. The runtime's optimizer would do the same, in five times as long.
 */
export function prepareQuantizedWeights(modelBytes: Uint8Array): Uint8Array {
  const model = decodeFields(modelBytes);
  const [graphField] = selectFields(model, MODEL.graph);
  const graph = decodeFields(graphField.bytes);
  const tensors: Tensors = new Map(
    selectFields(graph, GRAPH.initializer)
      .map(({ bytes }) => decodeFields(bytes))
      .map((tensor) => [decodeText(selectFields(tensor, TENSOR.name)[0]), tensor]),
  );

  const retainedFields = graph.flatMap((field) => {
    if (field.number !== GRAPH.node) return field.number === GRAPH.initializer ? [] : [field];
    const node = decodeFields(field.bytes);
    const opType = decodeText(selectFields(node, NODE.opType)[0]);
    if (opType === 'DynamicQuantizeMatMul')
      return [createField(GRAPH.node, encodeFields(convertToUnsigned(node, tensors)))];
    if (opType !== 'DequantizeLinear') return [field];
    foldDequantization(node, tensors);
    return [];
  });
  const initializers = [...tensors.values()].map((tensor) => createField(GRAPH.initializer, encodeFields(tensor)));
  graphField.bytes = encodeFields([...retainedFields, ...initializers]);
  return encodeFields(model);
}

const getRawData = (tensor: Field[]): Uint8Array => selectFields(tensor, TENSOR.rawData)[0].bytes;

function setTensor(tensors: Tensors, name: string, dims: Field[], dataType: number, rawData: Uint8Array): void {
  tensors.set(name, [
    ...dims,
    createField(TENSOR.dataType, dataType),
    createField(TENSOR.name, name),
    createField(TENSOR.rawData, rawData),
  ]);
}

function convertToUnsigned(node: Field[], tensors: Tensors): Field[] {
  const inputs = selectFields(node, NODE.input);
  if (decodeText(inputs[ZERO_POINT_INPUT]) !== '') return node;
  const name = decodeText(inputs[KERNEL_INPUT]);
  const kernel = tensors.get(name)!;
  const codes = Uint8Array.from(getRawData(kernel), (code) => code + ZERO_POINT.value);
  setTensor(tensors, name, selectFields(kernel, TENSOR.dims), UINT8, codes);
  setTensor(tensors, ZERO_POINT.name, [], UINT8, Uint8Array.of(ZERO_POINT.value));
  return node.with(node.indexOf(inputs[ZERO_POINT_INPUT]), createField(NODE.input, ZERO_POINT.name));
}

/** The codes are signed, with one scale for each index of their second axis. */
function foldDequantization(node: Field[], tensors: Tensors): void {
  const inputNames = selectFields(node, NODE.input).map(decodeText);
  const [codeTensor, scaleTensor] = inputNames.map((name) => tensors.get(name)!);
  const [codes, scales] = [
    new Int8Array(getRawData(codeTensor)),
    new Float32Array(new Uint8Array(getRawData(scaleTensor)).buffer),
  ];
  const dims = selectFields(codeTensor, TENSOR.dims);
  const runLength = dims
    .flatMap(decodeIntegers)
    .slice(2)
    .reduce((product, size) => product * size, 1);
  const values = new Float32Array(codes.length);
  dequantize(codes, scales, runLength, values);
  for (const name of inputNames) tensors.delete(name);
  setTensor(tensors, decodeText(selectFields(node, NODE.output)[0]), dims, FLOAT, new Uint8Array(values.buffer));
}

function dequantize(codes: Int8Array, scales: Float32Array, runLength: number, output: Float32Array): void {
  for (let i = 0; i < codes.length;) {
    for (let scale = 0; scale < scales.length; scale++) {
      for (const runEnd = i + runLength; i < runEnd; i++) output[i] = codes[i] * scales[scale];
    }
  }
}
