import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { addAbortSignal, type Readable } from 'node:stream';
import { SAMPLE_RATE } from '../../dsp/grid.ts';
import { createGap } from '../../streams/messages.ts';
import type { TimeRange } from '../trim.ts';
import { readAmrDuration } from './amr.ts';
import { ByteReader } from './byte-reader.ts';
import type { DecodeContext, DecodedMessage, DecodeOptions } from './context.ts';
import { createMonoDecoder, selectEncoding, WAV_PCM, type EncodedAudio } from './encoding.ts';
import { readChunks, type RegularFile } from './file.ts';
import { OGG_MAGIC, readOggLayout } from './ogg.ts';
import { transcodeAudio } from './transcode.ts';
import { endsAsDeclared, openWav } from './wav.ts';

/** The reader seeks to a later start than this. It decodes up to an earlier one, which is exact in any format. */
const MIN_SEEK_SECONDS = 60;
/** ffmpeg resamples several times as fast, on another core. From this duration on, that outweighs its start-up. */
const MIN_FFMPEG_RESAMPLING_SECONDS = 90;

/**
 * Decodes a path or a byte stream to mono blocks, with gaps where it holds no audio. It yields at least one message,
 * which may be an empty block. The time range is a hint for seeking: the output may start earlier and end later.
 *
 * @param source - The name of the input in messages and warnings.
 * @param abortSignal - Closes the file and kills any ffmpeg process, as the end of the iteration does.
 */
export async function* decodeAudio(
  input: string | Readable,
  source: string,
  options: DecodeOptions & TimeRange,
  abortSignal: AbortSignal,
): AsyncGenerator<DecodedMessage, void> {
  using resources = new DisposableStack();
  const finished = resources.adopt(new AbortController(), (controller) => controller.abort());
  const signal = AbortSignal.any([abortSignal, finished.signal]);
  const { rawRate, fromSeconds = 0, onWarning: emitWarning = (text) => process.emitWarning(text) } = options;
  const onWarning = (message: string): void => void (signal.aborted || emitWarning(`${source}: ${message}`));
  // One truncation shows both in the header and in the last frame, so only the first damage is reported.
  let damageCount = 0;
  const onDamage = (message: string): void => void (damageCount++ === 0 && onWarning(message));
  const context = { ...options, source, signal, onWarning, onDamage };

  const stats = typeof input === 'string' ? await stat(input) : undefined;
  if (stats?.isDirectory()) throw new Error('expected a file, not a directory; findRecordings() lists its recordings');
  const file = stats?.isFile() ? { path: input as string, size: stats.size } : undefined;
  const reader = file
    ? new ByteReader(readChunks(file.path, 0, signal), (offset) => readChunks(file.path, offset, signal))
    : new ByteReader(addAbortSignal(signal, typeof input === 'string' ? createReadStream(input) : input));
  // One second early, so that the decoder and the downmix have converged.
  const seekSeconds = file && fromSeconds > MIN_SEEK_SECONDS ? Math.floor(fromSeconds) - 1 : 0;
  const audio = rawRate === undefined ? await openWav(reader, onDamage) : openRaw(reader, rawRate);
  if (!audio) return yield* decodeContainer(reader, file, seekSeconds, context);
  if ((options.track ?? 1) !== 1) throw new RangeError(`no audio track ${options.track}; expected 1`);
  if (!file) return yield* decodeFrames(audio, 0, context);

  const { rate, frameBytes, frameSamples } = audio.encoding;
  const frameCount = Math.floor((file.size - reader.offset) / frameBytes);
  options.onDuration?.((frameCount * frameSamples) / rate);
  if (await isFasterWithFfmpeg(audio, file, reader.offset, context)) {
    if (yield* tryResampling(audio, file, seekSeconds, context)) return;
  }
  // Aligns the file's chunks with the windows.
  await reader.seek(reader.offset);
  yield* decodeFrames(audio, Math.min(frameCount, Math.floor((seekSeconds * rate) / frameSamples)), context);
}

function openRaw(reader: ByteReader, rate: number): EncodedAudio {
  return {
    encoding: selectEncoding({ tag: WAV_PCM, rate, channels: 1, bits: 16 })!,
    async *read(skippedBytes) {
      await reader.skip(skippedBytes);
      yield* reader.stream();
    },
  };
}

/** Decodes PCM or ADPCM in this process, at its own sample rate. */
async function* decodeFrames(
  audio: EncodedAudio,
  skippedFrames: number,
  { source, channel, onDamage }: DecodeContext,
): AsyncGenerator<DecodedMessage, void> {
  const { rate, frameBytes, frameSamples, isAllNaN } = audio.encoding;
  const decodeMono = createMonoDecoder(audio.encoding, channel);
  let position = skippedFrames * frameSamples;
  const createMessage = (bytes: Buffer): DecodedMessage => {
    const [samples, startSample] = [decodeMono(bytes), position];
    position += samples.length;
    // Unlike zeros, a second of NaN is never silence.
    return samples.length >= rate && isAllNaN?.(bytes)
      ? createGap(source, startSample / rate, position / rate, 'muted')
      : { type: 'audio', source, samples, rate, startSample };
  };

  let remainder: Buffer = Buffer.alloc(0);
  for await (const chunk of audio.read(skippedFrames * frameBytes)) {
    const bytes = remainder.length > 0 ? Buffer.concat([remainder, chunk]) : chunk;
    const wholeBytes = bytes.length - (bytes.length % frameBytes);
    remainder = Buffer.from(bytes.subarray(wholeBytes));
    yield createMessage(bytes.subarray(0, wholeBytes));
  }
  if (remainder.length > 0) onDamage(`truncated inside a frame, after ${remainder.length} of its ${frameBytes} bytes`);
  yield createMessage(remainder);
}

/** Decodes any other format through ffmpeg. */
async function* decodeContainer(
  reader: ByteReader,
  file: RegularFile | undefined,
  seekSeconds: number,
  context: DecodeContext,
): AsyncGenerator<DecodedMessage, void> {
  const head = (await reader.peek(12)).toString('latin1');
  if (head === '') throw new Error('the input is empty');
  const options = { seekSeconds, bits: 32 } as const;
  if (!file) return void (yield* transcodeAudio(reader.stream(), options, context));

  const ogg = head.startsWith(OGG_MAGIC) ? await readOggLayout(file, context.signal) : undefined;
  if (ogg?.isTruncated) context.onDamage('truncated inside an Ogg page');
  if (ogg && ogg.linkOffsets.length > 1) {
    let offsetSamples = 0;
    for (const endOffset of [...ogg.linkOffsets.slice(1), file.size]) {
      const link = copyChunks(reader.stream(endOffset - reader.offset));
      offsetSamples = yield* transcodeAudio(link, { ...options, seekSeconds: 0, offsetSamples }, context);
    }
    return;
  }
  const durationSeconds = await readAmrDuration(file.path, head, context.signal);
  // ffmpeg gets the path, because containers such as M4A keep their index at the end.
  yield* transcodeAudio(file.path, { ...options, durationSeconds }, context);
}

/** A writable stream queues its chunks, and the file reader reuses its buffers. */
async function* copyChunks(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  for await (const chunk of chunks) yield Buffer.from(chunk);
}

/** Whether a WAV file is long, above 16 kHz, and one that ffmpeg reads correctly: it trusts the declared size. */
async function isFasterWithFfmpeg(
  { encoding, declaredBytes = NaN }: EncodedAudio,
  file: RegularFile,
  dataOffset: number,
  { fromSeconds = 0, toSeconds = Infinity, signal }: DecodeContext,
): Promise<boolean> {
  const { rate, frameBytes, frameSamples, isBigEndian } = encoding;
  const endSeconds = Math.min(toSeconds, ((declaredBytes / frameBytes) * frameSamples) / rate);
  const isLong = endSeconds - fromSeconds > MIN_FFMPEG_RESAMPLING_SECONDS;
  if (!isLong || rate <= SAMPLE_RATE || isBigEndian || dataOffset + declaredBytes > file.size) return false;
  return endsAsDeclared(new ByteReader(readChunks(file.path, dataOffset + declaredBytes, signal)), declaredBytes);
}

/** Decodes a WAV file through ffmpeg. It returns false, having yielded nothing, if ffmpeg is absent or cannot start. */
async function* tryResampling(
  { encoding }: EncodedAudio,
  file: RegularFile,
  seekSeconds: number,
  context: DecodeContext,
): AsyncGenerator<DecodedMessage, boolean> {
  const bits = encoding.frameBytes <= 2 * encoding.channels ? 16 : 32;
  // The default packet of 4 KiB makes ffmpeg spend more time on scheduling than on resampling.
  const inputArguments = ['-max_size', String(2 ** 15)];
  let hasOutput = false;
  try {
    for await (const message of transcodeAudio(file.path, { seekSeconds, bits, inputArguments }, context)) {
      hasOutput = true;
      yield message;
    }
  } catch (error) {
    if (hasOutput || context.signal.aborted) throw error;
  }
  return hasOutput;
}
