import { round } from '../../dsp/arrays.ts';
import { SAMPLE_RATE, WINDOW_SAMPLES } from '../../dsp/grid.ts';
import { createGap } from '../../streams/messages.ts';
import type { DecodeContext, DecodedMessage } from './context.ts';
import { createMonoDecoder, selectEncoding, WAV_FLOAT, WAV_PCM } from './encoding.ts';
import type { FfmpegLog } from './ffmpeg-log.ts';
import { spawnFfmpeg, type FfmpegOptions } from './ffmpeg.ts';
import { MatroskaDemuxer } from './matroska.ts';

/** A packet that is less late than this is contiguous with the previous one: timestamps have jitter. */
const JITTER_SAMPLES = 0.05 * SAMPLE_RATE;
/** A shorter jump is filled with noise, and a longer one is a gap. Opus sends a packet every 0.4 s of silence. */
const MAX_FILLED_SAMPLES = SAMPLE_RATE;
const MAX_BLOCK_BYTES = 2 ** 23;
/** Encoder padding and rounding make a declared duration differ from the decoded one by less than this. */
const DURATION_TOLERANCE_SECONDS = 0.5;

export interface TranscodeOptions extends Pick<FfmpegOptions, 'seekSeconds' | 'bits' | 'inputArguments' | 'track'> {
  /** Where the input starts on the timeline, at 16 kHz. The default is 0. */
  offsetSamples?: number;
  /** Overrides the duration that ffmpeg reports. */
  durationSeconds?: number;
}

/**
 * Decodes a file, or a stream of bytes, through ffmpeg to 16 kHz mono blocks at the times that its container gives.
 *
 * @returns The position after the last block, in samples.
 */
export async function* transcodeAudio(
  input: string | AsyncIterable<Buffer>,
  options: TranscodeOptions,
  context: DecodeContext,
): AsyncGenerator<DecodedMessage, number> {
  const { seekSeconds, bits, offsetSamples = 0, track = context.track } = options;
  const { log, output } = spawnFfmpeg(input, { ...options, track, signal: context.signal });
  // A probe would add the start-up time of ffmpeg to every file, so the rare other default track costs a restart.
  const findOtherDefaultTrack = (): number | undefined => {
    const index = log.audioTracks.findIndex(({ details }) => details.includes('(default)'));
    return typeof input === 'string' && track === undefined && index > 0 ? index + 1 : undefined;
  };
  const getDurationSeconds = (): number | undefined => options.durationSeconds ?? log.durationSeconds;
  // AMR stores silence as frames that ffmpeg's decoder rejects, so the time that it skips was recorded.
  const isAmr = (): boolean => log.selectedStream?.codec.startsWith('amr_') ?? false;
  const firstSample = offsetSamples + seekSeconds * SAMPLE_RATE;
  const demuxer = new MatroskaDemuxer();
  let assembler: BlockAssembler | undefined;
  let skippedSamples = 0;
  try {
    for await (const chunk of output) {
      if (!assembler && findOtherDefaultTrack()) break;
      for (const { timestampMs, bytes } of demuxer.push(chunk)) {
        if (!assembler) {
          assembler = new BlockAssembler(firstSample, demuxer.channelCount, bits, context);
          reportInput(log, getDurationSeconds(), context);
        }
        const lateSamples = firstSample + (timestampMs * SAMPLE_RATE) / 1000 - assembler.endSample;
        if (lateSamples > JITTER_SAMPLES) {
          skippedSamples += lateSamples;
          yield* assembler.skip(lateSamples, isAmr() || lateSamples <= MAX_FILLED_SAMPLES);
        }
        for (const block of assembler.append(bytes)) yield block;
      }
      if (assembler && typeof input !== 'string') yield* assembler.flush();
    }
  } catch (error) {
    if (assembler) yield* assembler.flush();
    if (context.signal.aborted || !findOtherDefaultTrack()) throw error;
  }
  const otherTrack = findOtherDefaultTrack();
  if (otherTrack) return yield* transcodeAudio(input, { ...options, track: otherTrack }, context);

  if (!assembler && typeof input !== 'string' && log.firstError?.includes('partial file')) {
    throw new Error('an MP4 file whose index follows its audio cannot be read from a pipe; give its path');
  }

  const declaredSeconds = getDurationSeconds();
  const isDurationExact = options.durationSeconds !== undefined || !log.isDurationEstimated;
  // If nothing was decoded, the seek may have passed the end.
  const endSample = Math.min(firstSample, offsetSamples + Math.round((declaredSeconds ?? Infinity) * SAMPLE_RATE));
  assembler ??= new BlockAssembler(endSample, context.channel ?? 1, bits, context);
  if (isAmr() && isDurationExact && declaredSeconds !== undefined) {
    yield* assembler.skip(Math.round(declaredSeconds * SAMPLE_RATE) - assembler.endSample, true);
  }
  yield* assembler.flush();
  yield assembler.createBlock(new Float32Array(0));
  const decodedSeconds = (assembler.endSample - offsetSamples) / SAMPLE_RATE;
  const damage = isAmr() ? undefined : describeDamage(log, decodedSeconds, skippedSamples > 0);
  if (damage) context.onDamage(damage);
  return assembler.endSample;
}

/** Reports the duration, and the audio tracks that are left unread. */
function reportInput(log: FfmpegLog, durationSeconds: number | undefined, context: DecodeContext): void {
  if (durationSeconds !== undefined) context.onDuration?.(durationSeconds);
  const tracks = log.audioTracks;
  if (tracks.length < 2 || context.track !== undefined) return;
  const descriptions = tracks.map(({ codec, details }, index) => {
    const format = /\d+ Hz, [^,]+/.exec(details)?.[0];
    return `track ${index + 1} (${format ? `${codec}, ${format}` : codec})`;
  });
  const [selected] = descriptions.splice(tracks.indexOf(log.selectedStream!), 1);
  context.onWarning(
    `reading audio ${selected}, and not ${descriptions.join(' or ')}; --track, or track in a manifest, selects another`,
  );
}

function describeDamage(log: FfmpegLog, decodedSeconds: number, hasSkipped: boolean): string | undefined {
  const { durationSeconds: declaredSeconds, isDurationEstimated, streams, damageMessage, syncMessage } = log;
  const isShort = decodedSeconds < (declaredSeconds ?? Infinity) - DURATION_TOLERANCE_SECONDS;
  // With several streams, the declared duration is that of the longest.
  const isOnlyStream = streams.filter(({ details }) => !details.includes('(attached pic)')).length === 1;
  const message = damageMessage ?? (isShort || hasSkipped ? syncMessage : undefined);
  const cause = message ? ` (ffmpeg: ${message})` : '';
  if (isShort && declaredSeconds && (decodedSeconds === 0 || (isOnlyStream && !isDurationEstimated))) {
    return `damaged or truncated: ${declaredSeconds} s are declared, but ${round(decodedSeconds, 2)} s were decoded${cause}`;
  }
  return message && `damaged or truncated${cause}`;
}

/** Gathers ffmpeg's packets, which last some 20 ms each, into long mono blocks. */
class BlockAssembler {
  private readonly source: string;
  private readonly frameBytes: number;
  private readonly decodeMono: (bytes: Buffer) => Float32Array;
  private readonly buffer: Buffer;
  private byteCount = 0;
  private startSample: number;

  constructor(startSample: number, channels: number, bits: number, { source, channel }: DecodeContext) {
    const encoding = selectEncoding({ tag: bits === 16 ? WAV_PCM : WAV_FLOAT, rate: SAMPLE_RATE, channels, bits })!;
    this.source = source;
    this.frameBytes = encoding.frameBytes;
    this.decodeMono = createMonoDecoder(encoding, channel);
    this.buffer = Buffer.allocUnsafeSlow(
      this.frameBytes * Math.min(WINDOW_SAMPLES, Math.floor(MAX_BLOCK_BYTES / this.frameBytes)),
    );
    this.startSample = startSample;
  }

  /** The position after the audio appended so far. */
  get endSample(): number {
    return this.startSample + this.byteCount / this.frameBytes;
  }

  /** Returns the blocks that `bytes` completes. */
  append(bytes: Buffer): DecodedMessage[] {
    const blocks: DecodedMessage[] = [];
    for (let offset = 0; offset < bytes.length;) {
      const copiedBytes = bytes.copy(this.buffer, this.byteCount, offset);
      offset += copiedBytes;
      this.byteCount += copiedBytes;
      if (this.byteCount === this.buffer.length) blocks.push(...this.flush());
    }
    return blocks;
  }

  *flush(): Generator<DecodedMessage> {
    const bytes = this.buffer.subarray(0, this.byteCount);
    this.byteCount = 0;
    if (bytes.length > 0) yield this.createBlock(this.decodeMono(bytes));
  }

  /** Advances over samples that have no packet, as comfort noise if `isSilence` and otherwise as a `missing` gap. */
  *skip(sampleCount: number, isSilence: boolean): Generator<DecodedMessage> {
    yield* this.flush();
    const endSample = this.startSample + sampleCount;
    if (!isSilence) {
      yield createGap(this.source, this.startSample / SAMPLE_RATE, endSample / SAMPLE_RATE, 'missing');
      this.startSample = endSample;
    }
    while (this.startSample < endSample) {
      yield this.createBlock(createComfortNoise(Math.min(WINDOW_SAMPLES, endSample - this.startSample)));
    }
  }

  /** Places samples at the current position, and advances it. */
  createBlock(samples: Float32Array): DecodedMessage {
    const { source, startSample } = this;
    this.startSample += samples.length;
    return { type: 'audio', source, samples, rate: SAMPLE_RATE, startSample };
  }
}

/** Deterministic noise of one 16-bit step. Exact zeros would be taken for a muted microphone. */
function createComfortNoise(sampleCount: number): Float32Array {
  const samples = new Float32Array(sampleCount);
  for (let index = 0, state = 1; index < sampleCount; index++) {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) | 0;
    samples[index] = state < 0 ? -(2 ** -15) : 2 ** -15;
  }
  return samples;
}
