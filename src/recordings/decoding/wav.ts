import { round } from '../../dsp/arrays.ts';
import type { ByteReader } from './byte-reader.ts';
import { selectEncoding, type EncodedAudio, type WarningListener, type WavFormat } from './encoding.ts';

/** Matches the first 12 bytes of a WAV file, as Latin-1. `RIFX` is big-endian. */
export const WAV_MAGIC = /^(RIFF|RIFX|RF64|BW64).{4}WAVE/s;
const EXTENSIBLE = 0xfffe;
/** A chunk's 32-bit size wraps at this many bytes. */
export const SIZE_WRAP = 2 ** 32;
/** Writers that cannot seek back declare a size within this much of 2 or 4 GiB, to mean "unknown". */
const PLACEHOLDER_MARGIN = 2 ** 16;
/** Bounds both the chunks before the audio and any one chunk after it. */
export const MAX_METADATA_BYTES = 2 ** 24;

/**
 * Opens a WAV, RF64 or big-endian RIFX stream.
 *
 * @param onDamage - Receives a message if the stream is shorter than its header declares.
 * @returns undefined, with nothing consumed, for another container or an encoding that needs ffmpeg.
 * @throws Error if the header is malformed.
 */
export async function openWav(reader: ByteReader, onDamage: WarningListener): Promise<EncodedAudio | undefined> {
  const magic = WAV_MAGIC.exec((await reader.peek(12)).toString('latin1'))?.[1];
  if (!magic) return undefined;
  const { format, dataOffset, dataBytes } = await peekHeader(reader, magic === 'RIFX');
  const encoding = selectEncoding(format);
  if (!encoding) return undefined;
  await reader.skip(dataOffset);
  const toSeconds = (bytes: number): number =>
    round(((bytes / encoding.frameBytes) * encoding.frameSamples) / encoding.rate, 4);
  const onTruncation = (actualBytes: number): void =>
    onDamage(`truncated: ${toSeconds(dataBytes)} s are declared, but ${toSeconds(actualBytes)} s are present`);
  return {
    encoding,
    declaredBytes: dataBytes,
    read: (skippedBytes) => readData(reader, dataBytes, magic === 'RIFX', skippedBytes, onTruncation),
  };
}

async function peekHeader(
  reader: ByteReader,
  isBigEndian: boolean,
): Promise<{ format: WavFormat; dataOffset: number; dataBytes: number }> {
  const peekRange = async (offset: number, length: number): Promise<Buffer> => {
    if (offset + length > MAX_METADATA_BYTES) throw new Error('the WAV header has no audio within the first 16 MiB');
    const bytes = (await reader.peek(offset + length)).subarray(offset);
    if (bytes.length < length) throw new Error('the input ends inside its WAV header, before any audio');
    return bytes;
  };

  let format: WavFormat | undefined;
  let rf64Bytes: number | undefined;
  for (let offset = 12; ;) {
    const header = await peekRange(offset, 8);
    const [id, size] = [header.toString('latin1', 0, 4), getChunkSize(header, isBigEndian)];
    if (!isChunkId(header)) throw new Error(`the WAV header is damaged at byte ${offset}`);
    offset += 8;
    if (id === 'data') {
      if (!format) throw new Error('the WAV header has no fmt chunk before the audio');
      return { format, dataOffset: offset, dataBytes: rf64Bytes ?? size };
    }
    if (id === 'fmt ') format = parseFormat(await peekRange(offset, Math.max(size, 16)), isBigEndian);
    if (id === 'ds64') rf64Bytes = Number((await peekRange(offset, 16)).readBigUInt64LE(8));
    offset += size;
    // An odd chunk should be followed by a padding byte, but not every writer adds it.
    if (size % 2 === 1 && isChunkId(await peekRange(offset + 1, 4))) offset++;
  }
}

function parseFormat(chunk: Buffer, isBigEndian: boolean): WavFormat {
  const readUint16 = (offset: number): number =>
    isBigEndian ? chunk.readUInt16BE(offset) : chunk.readUInt16LE(offset);
  const tag = readUint16(0);
  return {
    // Big-endian writers store the subformat in either 16 or 32 bits.
    tag: tag === EXTENSIBLE && chunk.length >= 28 ? readUint16(24) || readUint16(26) : tag,
    channels: readUint16(2),
    rate: isBigEndian ? chunk.readUInt32BE(4) : chunk.readUInt32LE(4),
    blockBytes: readUint16(12),
    bits: readUint16(14),
    isBigEndian,
  };
}

/**
 * The declared size is trusted only if metadata or the end of the stream follows it. Otherwise the recorder never
 * finished its header, or the size has wrapped, and the next offset at which the audio can end is 4 GiB further on.
 */
async function* readData(
  reader: ByteReader,
  declaredBytes: number,
  isBigEndian: boolean,
  skippedBytes: number,
  onTruncation: (actualBytes: number) => void,
): AsyncGenerator<Buffer> {
  const start = reader.offset;
  async function* readBytes(length: number): AsyncGenerator<Buffer> {
    const skipped = Math.max(0, Math.min(length, start + skippedBytes - reader.offset));
    await reader.skip(skipped);
    yield* reader.stream(length - skipped);
  }
  yield* readBytes(declaredBytes);
  const isPlaceholder = -declaredBytes % 2 ** 31 === 0 || declaredBytes % 2 ** 31 > 2 ** 31 - PLACEHOLDER_MARGIN;
  if (reader.offset - start < declaredBytes && !isPlaceholder) onTruncation(reader.offset - start);
  while (!(await endsAsDeclared(reader, declaredBytes, isBigEndian))) yield* readBytes(SIZE_WRAP);
}

/** Reads the size from the 8-byte header of a chunk. */
export function getChunkSize(header: Buffer, isBigEndian: boolean): number {
  return isBigEndian ? header.readUInt32BE(4) : header.readUInt32LE(4);
}

/** Whether bytes start with four printable ASCII characters. */
export function isChunkId(bytes: Buffer): boolean {
  return /^[ -~]{4}/.test(bytes.toString('latin1', 0, 4));
}

/** Whether a reader is at metadata or at the end of its stream, as it should be after the declared audio. */
export async function endsAsDeclared(reader: ByteReader, declaredBytes: number, isBigEndian = false): Promise<boolean> {
  const [bytes, padding] = [await reader.peek(9), declaredBytes % 2];
  if (bytes.length <= padding) return true;
  return [bytes, bytes.subarray(padding)].some(
    (next) =>
      /^(ID3[^ -~]|TAG)/.test(next.toString('latin1')) ||
      (next.length >= 8 && isChunkId(next) && getChunkSize(next, isBigEndian) < MAX_METADATA_BYTES),
  );
}
