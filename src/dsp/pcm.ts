import { concat } from './arrays.ts';
import { FLOAT_BYTES, getScratchInstance, type KernelInstance } from './kernels.ts';

/** Converts bytes to interleaved samples from -1 to 1. Bytes past the last whole sample are ignored. */
export type Decoder = (bytes: Uint8Array) => Float32Array;

/** Returns the arguments of a typed array over `bytes`, which are copied if they are not aligned to `width`. */
function getAlignedRange(bytes: Uint8Array, width: number): [ArrayBufferLike, number, number] {
  const { buffer, byteOffset, length } = bytes.byteOffset % width === 0 ? bytes : new Uint8Array(bytes);
  return [buffer, byteOffset, Math.floor(length / width)];
}

/** Bounds the kernels' memory. It holds 30 s of stereo at 16 kHz. */
const MAX_CHUNK_SAMPLES = 2 ** 20;
/** No integer scale has larger values. One such value, or a NaN, would corrupt the scores. */
const MAX_VALID_SAMPLE = 2 ** 31;

/** Creates a decoder from a kernel that converts in place. Its input ends where its output, at address 0, does. */
function createKernelDecoder(
  sampleBytes: number,
  convert: (kernels: KernelInstance['kernels'], input: number, length: number) => void,
): Decoder {
  return (bytes) => {
    const instance = getScratchInstance();
    const chunks: Float32Array[] = [];
    for (let offset = 0; offset < bytes.length; offset += MAX_CHUNK_SAMPLES * sampleBytes) {
      const sampleCount = Math.min(MAX_CHUNK_SAMPLES, Math.floor((bytes.length - offset) / sampleBytes));
      const length = 8 * Math.ceil(sampleCount / 8);
      const [heap, input] = [instance.reserveFloats(length), (FLOAT_BYTES - sampleBytes) * length];
      new Uint8Array(heap.buffer).set(bytes.subarray(offset, offset + sampleCount * sampleBytes), input);
      convert(instance.kernels, input, length);
      chunks.push(new Float32Array(heap.subarray(0, sampleCount)));
    }
    return concat(chunks);
  };
}

/** Decodes s16le. */
export const decodeInt16 = createKernelDecoder(2, (kernels, input, length) => kernels.convertInt16(input, 0, length));

/** Decodes s24le. */
export const decodeInt24: Decoder = (bytes) => {
  const samples = new Float32Array(Math.floor(bytes.length / 3));
  for (let i = 0, offset = 0; i < samples.length; i++, offset += 3) {
    samples[i] = ((bytes[offset] << 8) | (bytes[offset + 1] << 16) | (bytes[offset + 2] << 24)) * 2 ** -31;
  }
  return samples;
};

/** Decodes s32le. */
export const decodeInt32: Decoder = (bytes) => {
  const samples = new Float32Array(new Int32Array(...getAlignedRange(bytes, 4)));
  for (let i = 0; i < samples.length; i++) samples[i] *= 2 ** -31;
  return samples;
};

/** Decodes f32le. Invalid samples become 0. */
export const decodeFloat32 = createKernelDecoder(4, (kernels, input, length) =>
  kernels.zeroInvalidSamples(input, length, MAX_VALID_SAMPLE),
);
/** Decodes f64le. Invalid samples become 0. */
export const decodeFloat64: Decoder = (bytes) =>
  decodeFloat32(new Uint8Array(new Float32Array(new Float64Array(...getAlignedRange(bytes, 8))).buffer));

function createByteDecoder(toInt16: (byte: number) => number): Decoder {
  const table = Float32Array.from({ length: 256 }, (_, byte) => toInt16(byte) * 2 ** -15);
  return (bytes) => {
    const samples = new Float32Array(bytes.length);
    for (let i = 0; i < bytes.length; i++) samples[i] = table[bytes[i]];
    return samples;
  };
}

/** Decodes unsigned 8-bit samples. */
export const decodeUint8 = createByteDecoder((byte) => (byte - 128) << 8);

/** Decodes ITU-T G.711 µ-law: a sign, a 3-bit exponent and a 4-bit mantissa. */
export const decodeMuLaw = createByteDecoder((byte) => {
  const magnitude = ((((~byte & 15) << 3) + 132) << ((~byte >> 4) & 7)) - 132;
  return byte & 128 ? magnitude : -magnitude;
});

/** Decodes ITU-T G.711 A-law. */
export const decodeALaw = createByteDecoder((byte) => {
  const exponent = ((byte ^ 0x55) >> 4) & 7;
  const mantissa = (((byte ^ 0x55) & 15) << 4) + 8;
  const magnitude = exponent === 0 ? mantissa : (mantissa + 256) << (exponent - 1);
  return byte & 128 ? magnitude : -magnitude;
});

/** Encodes samples as s16le, clipped at full scale. */
export function encodeInt16(samples: Float32Array): Uint8Array {
  const values = new Int16Array(samples.length);
  for (let i = 0; i < values.length; i++)
    values[i] = Math.max(-32_768, Math.min(32_767, Math.round(samples[i] * 32_768)));
  return new Uint8Array(values.buffer);
}
