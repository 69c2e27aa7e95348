import { SAMPLE_RATE } from '../dsp/grid.ts';

/** Creates the 44-byte WAV header for `dataBytes` bytes of 16 kHz mono s16le. */
export function createWavHeader(dataBytes: number): Buffer {
  const header = Buffer.from('RIFF....WAVEfmt ....................data....');
  header.writeUInt32LE((36 + dataBytes) % 2 ** 32, 4);
  // Chunk size; format tag and channel count; sample rate; byte rate; frame size and bits per sample.
  [16, 0x1_0001, SAMPLE_RATE, 2 * SAMPLE_RATE, 0x10_0002].forEach((word, i) => header.writeUInt32LE(word, 16 + 4 * i));
  header.writeUInt32LE(dataBytes % 2 ** 32, 40);
  return header;
}
