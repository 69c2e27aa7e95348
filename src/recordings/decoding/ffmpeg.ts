import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream';
import { SAMPLE_RATE } from '../../dsp/grid.ts';
import { FfmpegLog } from './ffmpeg-log.ts';

const NOT_INSTALLED = 'not PCM or ADPCM WAV, and other formats need ffmpeg, which is not on the PATH';
/** In Ogg and MPEG-TS, ffmpeg removes timestamp jumps above 10 s by default. Its limit elsewhere is 30 hours. */
const MAX_TIMESTAMP_JUMP_SECONDS = 108_000;

/**
 * A pipe holds under 2 s of audio, so ffmpeg would stall whenever this process computes. The `fifo` muxer lets it
 * decode some 20 s ahead. That muxer cannot select a stream by itself.
 */
// prettier-ignore
const QUEUED_OUTPUT = [
  '-f', 'fifo', '-queue_size', '1024', '-fifo_format', 'matroska', '-format_opts', 'write_crc32=0:flush_packets=0',
];
const IMMEDIATE_OUTPUT = ['-f', 'matroska', '-write_crc32', '0', '-flush_packets', '1', '-cluster_time_limit', '100'];

export interface FfmpegOptions {
  /** Where to start, in seconds. Output timestamps count from here. */
  seekSeconds: number;
  /** The audio track, counted from 1. The default is the first in a file, and the default track in a stream. */
  track?: number;
  /** 16 for a source that has no more, and otherwise 32, as floats. */
  bits: 16 | 32;
  /** Options for the demuxer. */
  inputArguments?: string[];
  /** Kills the process. */
  signal: AbortSignal;
}

export interface FfmpegProcess {
  log: FfmpegLog;
  /** A Matroska stream. It starts once `log` describes the input, and throws at its end if ffmpeg failed. */
  output: AsyncIterable<Buffer>;
}

/** Starts ffmpeg to decode a file, or a stream of bytes, to 16 kHz PCM with its channels and timestamps kept. */
export function spawnFfmpeg(input: string | AsyncIterable<Buffer>, options: FfmpegOptions): FfmpegProcess {
  const { seekSeconds, track, bits, inputArguments = [], signal } = options;
  const isFile = typeof input === 'string';
  const url = isFile ? `file:${input}` : 'pipe:0';
  // prettier-ignore
  const child = spawn('ffmpeg', [
    '-nostdin', '-nostats', '-hide_banner', '-loglevel', 'level+info',
    '-max_error_rate', '1', // AMR silence frames count as errors. The caller reports real damage.
    '-dts_delta_threshold', String(MAX_TIMESTAMP_JUMP_SECONDS),
    '-protocol_whitelist', 'file,pipe', // A playlist must not make ffmpeg access the network.
    '-threads', '1', // Passing audio frames between threads takes longer than decoding them.
    ...(seekSeconds > 0 ? ['-ss', String(seekSeconds)] : []),
    ...inputArguments, '-i', url,
    ...(isFile || track ? ['-map', `0:a:${(track ?? 1) - 1}`] : ['-vn', '-sn', '-dn']),
    '-map_metadata', '-1', '-map_chapters', '-1',
    '-ar', String(SAMPLE_RATE), '-c:a', bits === 16 ? 'pcm_s16le' : 'pcm_f32le',
    ...(isFile ? QUEUED_OUTPUT : IMMEDIATE_OUTPUT), 'pipe:1',
  ], {
    signal, killSignal: 'SIGKILL', windowsHide: true,
    // In the terminal's process group, Ctrl-C would reach ffmpeg first and be reported as a decoding error.
    detached: process.platform !== 'win32',
  });

  const log = new FfmpegLog();
  const described = Promise.withResolvers<void>();
  createInterface(child.stderr)
    .on('line', (line) => {
      log.addLine(line.replace(`${url}: `, ''));
      if (log.section === 'output') described.resolve();
    })
    .on('close', described.resolve);
  // If ffmpeg stops reading, its exit status gives the cause.
  if (!isFile) pipeline(input, child.stdin, () => {});
  const failure = once(child, 'close').then(
    ([code, killSignal]) =>
      killSignal ? `ffmpeg was killed by ${killSignal}` : code ? describeFailure(log, track) : undefined,
    (error: NodeJS.ErrnoException) => (error.code === 'ENOENT' ? NOT_INSTALLED : error.message),
  );

  async function* readOutput(): AsyncGenerator<Buffer> {
    for await (const chunk of child.stdout as AsyncIterable<Buffer>) {
      await described.promise;
      yield chunk;
    }
    if (await failure) throw new Error(await failure);
  }
  return { log, output: readOutput() };
}

function describeFailure({ firstError = 'no cause logged', audioTracks, section }: FfmpegLog, track = 1): string {
  const trackCount = audioTracks.length;
  if (trackCount === 0 && section !== 'probe') return 'no audio track';
  if (trackCount > 0 && track > trackCount) return `no audio track ${track}; expected 1 to ${trackCount}`;
  return `cannot be decoded as audio (ffmpeg: ${firstError})`;
}
