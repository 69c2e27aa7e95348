import { createImaAdpcmDecoder, createMsAdpcmDecoder } from '../../dsp/adpcm.ts';
import { freeBuffer } from '../../dsp/arrays.ts';
import { createChannelMixer, createChannelSelector } from '../../dsp/downmix.ts';
import * as pcm from '../../dsp/pcm.ts';

/** The limits of a recording's sample rate, in Hz. */
export const MIN_RATE = 1_000;
export const MAX_RATE = 768_000;
const MAX_CHANNELS = 64;

/** The layout of samples in a sequence of bytes. */
export interface Encoding {
  rate: number;
  channels: number;
  /** The bytes that decode together: one sample of each channel, or one ADPCM block. */
  frameBytes: number;
  /** The samples of one channel in a frame. */
  frameSamples: number;
  isBigEndian?: boolean;
  decode: pcm.Decoder;
  /** Whether every sample of some bytes is NaN. Only float encodings have it. */
  isAllNaN?: (bytes: Uint8Array) => boolean;
}

/** Audio whose container has been opened. */
export interface EncodedAudio {
  encoding: Encoding;
  /** The byte length of the audio, according to the header. */
  declaredBytes?: number;
  /** Reads the audio's bytes, after skipping `skippedBytes`. */
  read(skippedBytes: number): AsyncIterable<Buffer>;
}

/** Receives a message about a problem that does not stop the work. */
export type WarningListener = (message: string) => void;

export const WAV_PCM = 1;
export const WAV_FLOAT = 3;

/** By WAV format tag, then by the bytes in a sample. */
const SAMPLE_DECODERS: Partial<Record<number, Partial<Record<number, pcm.Decoder>>>> = {
  [WAV_PCM]: { 1: pcm.decodeUint8, 2: pcm.decodeInt16, 3: pcm.decodeInt24, 4: pcm.decodeInt32 },
  [WAV_FLOAT]: { 4: pcm.decodeFloat32, 8: pcm.decodeFloat64 },
  6: { 1: pcm.decodeALaw },
  7: { 1: pcm.decodeMuLaw },
};

const BLOCK_DECODERS: Partial<Record<number, typeof createMsAdpcmDecoder>> = {
  2: createMsAdpcmDecoder,
  17: createImaAdpcmDecoder,
};

/** The fields of a WAV `fmt` chunk. */
export interface WavFormat {
  tag: number;
  rate: number;
  channels: number;
  bits: number;
  blockBytes?: number;
  isBigEndian?: boolean;
}

/**
 * Returns the encoding that a WAV header describes, or undefined if decoding it needs ffmpeg.
 *
 * @throws RangeError if the rate or the channel count is outside the limits, or big-endian audio is not PCM.
 */
export function selectEncoding(format: WavFormat): Encoding | undefined {
  const { tag, rate, channels, bits, blockBytes = 0, isBigEndian } = format;
  if (!(Number.isInteger(rate) && rate >= MIN_RATE && rate <= MAX_RATE)) {
    throw new RangeError(`the sample rate is ${rate} Hz; expected an integer from ${MIN_RATE} to ${MAX_RATE}`);
  }
  if (channels < 1 || channels > MAX_CHANNELS) {
    throw new RangeError(`the channel count is ${channels}; expected 1 to ${MAX_CHANNELS}`);
  }
  // A sample may occupy more bytes than its bits need, and some recorders leave the block size at zero.
  const sampleBytes = Math.max(Math.ceil(bits / 8), blockBytes / channels);
  const decodeSamples = SAMPLE_DECODERS[tag]?.[sampleBytes];
  if (decodeSamples) {
    const decode: pcm.Decoder = isBigEndian ? (bytes) => decodeSamples(swapBytes(bytes, sampleBytes)) : decodeSamples;
    const isAllNaN = tag === WAV_FLOAT ? createNaNTest(sampleBytes, isBigEndian) : undefined;
    return { rate, channels, frameBytes: sampleBytes * channels, frameSamples: 1, isBigEndian, decode, isAllNaN };
  }
  // ffmpeg decodes big-endian WAV as noise.
  if (isBigEndian) throw new RangeError(`the big-endian WAV has format tag ${tag}; expected integers, floats or G.711`);

  const decode = bits === 4 && blockBytes > 0 ? BLOCK_DECODERS[tag]?.(channels, blockBytes) : undefined;
  if (!decode) return undefined;
  const frameSamples = decode(new Uint8Array(blockBytes)).length / channels;
  return { rate, channels, frameBytes: blockBytes, frameSamples, decode };
}

/**
 * Creates a stateful decoder from consecutive whole frames to mono samples.
 *
 * @param channel - The only channel to use, counted from 1. By default the channels are mixed.
 * @throws RangeError if there is no such channel.
 */
export function createMonoDecoder({ channels, decode }: Encoding, channel?: number): pcm.Decoder {
  if (channel !== undefined && !(Number.isInteger(channel) && channel >= 1 && channel <= channels)) {
    throw new RangeError(`no channel ${channel}; expected ${channels === 1 ? '1' : `1 to ${channels}`}`);
  }
  const downmix = channel === undefined ? createChannelMixer(channels) : createChannelSelector(channels, channel - 1);
  return (bytes) => {
    const interleaved = decode(bytes);
    const mono = downmix(interleaved);
    if (mono !== interleaved) freeBuffer(interleaved);
    return mono;
  };
}

function swapBytes(bytes: Uint8Array, sampleBytes: number): Uint8Array {
  const swapped = new Uint8Array(bytes.length - (bytes.length % sampleBytes));
  for (let offset = 0; offset < swapped.length; offset += sampleBytes) {
    for (let i = 0; i < sampleBytes; i++) swapped[offset + i] = bytes[offset + sampleBytes - 1 - i];
  }
  return swapped;
}

function createNaNTest(sampleBytes: number, isBigEndian = false): (bytes: Uint8Array) => boolean {
  const getter = sampleBytes === 4 ? 'getFloat32' : 'getFloat64';
  return ({ buffer, byteOffset, length }) => {
    const view = new DataView(buffer, byteOffset, length);
    let offset = 0;
    while (offset + sampleBytes <= length && Number.isNaN(view[getter](offset, !isBigEndian))) offset += sampleBytes;
    return offset === length;
  };
}
