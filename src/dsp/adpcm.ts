import { concat } from './arrays.ts';
import type { Decoder } from './pcm.ts';

// The 4-bit ADPCM formats of WAV. Each block starts with a header for every channel and is decoded independently.

// prettier-ignore
const IMA_STEPS = [
  7, 8, 9, 10, 11, 12, 13, 14, 16, 17, 19, 21, 23, 25, 28, 31, 34, 37, 41, 45, 50, 55, 60, 66, 73, 80, 88, 97, 107,
  118, 130, 143, 157, 173, 190, 209, 230, 253, 279, 307, 337, 371, 408, 449, 494, 544, 598, 658, 724, 796, 876, 963,
  1060, 1166, 1282, 1411, 1552, 1707, 1878, 2066, 2272, 2499, 2749, 3024, 3327, 3660, 4026, 4428, 4871, 5358, 5894,
  6484, 7132, 7845, 8630, 9493, 10442, 11487, 12635, 13899, 15289, 16818, 18500, 20350, 22385, 24623, 27086, 29794,
  32767,
];
const IMA_INDEX_DELTAS = [-1, -1, -1, -1, 2, 4, 6, 8];

const MS_ADAPTATION = [230, 230, 230, 230, 307, 409, 512, 614, 768, 614, 512, 409, 307, 230, 230, 230];
const MS_COEFFICIENTS_1 = [256, 512, 0, 192, 240, 460, 392];
const MS_COEFFICIENTS_2 = [0, -256, 0, 64, 0, -208, -232];

const clamp = (value: number, min: number, max: number): number => Math.max(min, Math.min(max, value));

function decodeImaBlock(block: DataView, channels: number): Float32Array {
  const words = Math.floor(block.byteLength / (4 * channels)) - 1;
  if (words < 0) return new Float32Array(0);
  const samples = new Float32Array((1 + 8 * words) * channels);
  for (let channel = 0; channel < channels; channel++) {
    let value = block.getInt16(4 * channel, true);
    let index = Math.min(block.getUint8(4 * channel + 2), IMA_STEPS.length - 1);
    samples[channel] = value / 32768;
    for (let i = 0; i < 8 * words; i++) {
      const code = (block.getUint32(4 * ((1 + (i >> 3)) * channels + channel), true) >>> (4 * (i & 7))) & 15;
      const delta = ((2 * (code & 7) + 1) * IMA_STEPS[index]) >> 3;
      value = clamp(code & 8 ? value - delta : value + delta, -32768, 32767);
      index = clamp(index + IMA_INDEX_DELTAS[code & 7], 0, IMA_STEPS.length - 1);
      samples[(i + 1) * channels + channel] = value / 32768;
    }
  }
  return samples;
}

function decodeMsBlock(block: DataView, channels: number): Float32Array {
  const frames = Math.floor((2 * (block.byteLength - 7 * channels)) / channels);
  if (frames < 0) return new Float32Array(0);
  const samples = new Float32Array((2 + frames) * channels);
  for (let channel = 0; channel < channels; channel++) {
    const predictor = Math.min(block.getUint8(channel), MS_COEFFICIENTS_1.length - 1);
    let [step, sample1, sample2] = [1, 3, 5].map((field) => block.getInt16(field * channels + 2 * channel, true));
    samples[channel] = sample2 / 32768;
    samples[channels + channel] = sample1 / 32768;
    for (let i = channel; i < frames * channels; i += channels) {
      const code = (block.getUint8(7 * channels + (i >> 1)) >> (i & 1 ? 0 : 4)) & 15;
      const predicted = Math.trunc(
        (sample1 * MS_COEFFICIENTS_1[predictor] + sample2 * MS_COEFFICIENTS_2[predictor]) / 256,
      );
      sample2 = sample1;
      sample1 = clamp(predicted + (code & 8 ? code - 16 : code) * step, -32768, 32767);
      step = Math.max(16, (step * MS_ADAPTATION[code]) >> 8);
      samples[2 * channels + i] = sample1 / 32768;
    }
  }
  return samples;
}

function createBlockDecoderFactory(
  decodeBlock: typeof decodeImaBlock,
): (channels: number, blockBytes: number) => Decoder {
  return (channels, blockBytes) => (bytes) => {
    const blocks: Float32Array[] = [];
    for (let offset = 0; offset < bytes.length; offset += blockBytes) {
      const length = Math.min(blockBytes, bytes.length - offset);
      blocks.push(decodeBlock(new DataView(bytes.buffer, bytes.byteOffset + offset, length), channels));
    }
    return concat(blocks);
  };
}

/** Creates an IMA ADPCM decoder for a channel count and a block size in bytes. */
export const createImaAdpcmDecoder = createBlockDecoderFactory(decodeImaBlock);
/** Creates a Microsoft ADPCM decoder for a channel count and a block size in bytes. */
export const createMsAdpcmDecoder = createBlockDecoderFactory(decodeMsBlock);
