import { parseSeconds } from '../../common/duration.ts';

const LOG_LINE = /^((?:\[[^\]]* @ \w+\] )*)\[(\w+)\] +(.*)/;
const STREAM = /^Stream #0:(\d+)\S*: (\w+): (\w+)(.*)/;
const SELECTED_STREAM = /^Stream #0:(\d+) -> /;
/** The warnings that report a damaged or truncated file. The others are routine. */
const DAMAGE_WARNING = /corrupt|filesize and duration|truncat|premature/i;
/** The errors that a decoder also gives for a tag between or after intact frames. */
const SYNC_ERROR = /header missing|invalid (sync code|frame header)|decode_frame|while decoding|submitting packet/i;

export interface InputStream {
  index: number;
  /** `Audio`, `Video`, `Data` or `Subtitle`. */
  type: string;
  codec: string;
  /** The rest of its description, such as the sample rate and `(default)`. */
  details: string;
}

/** Collects what ffmpeg logs about its input at the level `level+info`. */
export class FfmpegLog {
  readonly streams: InputStream[] = [];
  /** The stream that is being decoded. */
  selectedStream?: InputStream;
  durationSeconds?: number;
  /** Whether `durationSeconds` comes from the bit rate, and not from a header. */
  isDurationEstimated = false;
  /** The first error, which explains a failure. */
  firstError?: string;
  /** The first message that shows damage to the audio. */
  damageMessage?: string;
  /** The first loss of frame synchronization, which is damage only if audio is missing. */
  syncMessage?: string;
  /** Before `input`, errors concern tags and probing. From `output` on, the input has been described completely. */
  section: 'probe' | 'input' | 'output' = 'probe';

  /** The audio streams of the input, in order. */
  get audioTracks(): InputStream[] {
    return this.streams.filter(({ type }) => type === 'Audio');
  }

  /** Parses one line of stderr. */
  addLine(line: string): void {
    const [, context, level, text = ''] = LOG_LINE.exec(line) ?? [];
    if (text.startsWith('Estimating duration from bitrate')) this.isDurationEstimated = true;
    if (level === 'info') return this.addDescription(text);
    const isError = level === 'error' || level === 'fatal';
    if (isError) this.firstError ??= text.trim();
    // These are the output muxers. The demuxer is `[matroska,webm @ …]`.
    if (/\[(matroska|fifo) @/.test(context ?? '')) return;
    if (level === 'warning' && DAMAGE_WARNING.test(text)) this.damageMessage ??= text.trim();
    if (!isError || this.section === 'probe') return;
    if (SYNC_ERROR.test(text)) this.syncMessage ??= text.trim();
    else this.damageMessage ??= text.trim();
  }

  private addDescription(text: string): void {
    if (text.startsWith('Input #0')) this.section = 'input';
    if (text.startsWith('Output #0')) this.section = 'output';
    if (this.section !== 'input') return;
    const durationSeconds = parseSeconds(/^Duration: ([\d:.]+)/.exec(text)?.[1] ?? '');
    if (durationSeconds > 0) this.durationSeconds ??= durationSeconds;
    const [, index, type, codec, details] = STREAM.exec(text) ?? [];
    if (type) this.streams.push({ index: Number(index), type, codec, details });
    const selectedIndex = SELECTED_STREAM.exec(text)?.[1];
    if (selectedIndex) this.selectedStream = this.streams.find((stream) => stream.index === Number(selectedIndex));
  }
}
