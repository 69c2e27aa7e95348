// Nearly all lines of a study are `context` and `turn` events, about 80 million for 100 participants over 14 days.
// Reading their few fields from the bytes is about ten times faster than JSON.parse. A line that is not exactly as the
// JSON Lines sink writes it is declined, and is parsed as JSON.
import type { ContextEvent, Speaker, TalkspanEvent, TurnEvent } from '../common/events.ts';

/** The fields of a `context` or `turn` event that stored results use. */
export type SpanEvent = Omit<ContextEvent, 'score' | 'levelDbfs'> | TurnEvent;

const NEWLINE = 0x0a;
const COMMA = 0x2c;
const POINT = 0x2e;
const ZERO = 0x30;
/** Up to this many digits, a decimal is converted exactly as JSON.parse converts it. */
const MAX_DIGITS = 15;
const POWERS_OF_TEN = Float64Array.from({ length: MAX_DIGITS }, (_, exponent) => Number(`1e${exponent}`));
const MAX_LABEL_COUNT = 32;
const MAX_PREFIX_BYTES = 1_024;
/** The parser reads at most this far into a line, so it declines those that start nearer to the end of its bytes. */
const MAX_READ_BYTES = 3 * MAX_PREFIX_BYTES;
/** From the comma before `"at"` to the newline. */
const CLOCK_TIME_BYTES = ',"at":"2027-03-01T09:00:00.000+01:00"}'.length;

/** Text of at least four bytes, which is compared several bytes at a time. */
class Literal {
  readonly length: number;
  /** For eight bytes or more, each eight as a double. Text that reads as NaN never matches, which is safe. */
  private readonly words: Float64Array;

  constructor(text: string) {
    const bytes = Buffer.from(text);
    const { length } = bytes;
    this.length = length;
    this.words =
      length < 8
        ? Float64Array.of(bytes.readInt32LE(0), bytes.readInt32LE(length - 4))
        : Float64Array.from({ length: Math.ceil(length / 8) }, (_, i) =>
            bytes.readDoubleLE(Math.min(8 * i, length - 8)),
          );
  }

  isAt(view: DataView, offset: number): boolean {
    const { length, words } = this;
    if (length < 8)
      return view.getInt32(offset, true) === words[0] && view.getInt32(offset + length - 4, true) === words[1];
    const lastIndex = words.length - 1;
    for (let i = 0; i < lastIndex; i++) if (view.getFloat64(offset + 8 * i, true) !== words[i]) return false;
    return view.getFloat64(offset + length - 8, true) === words[lastIndex];
  }
}

const END_KEY = new Literal(',"end":');
const SCORE_KEY = new Literal(',"score":');
const AT_KEY = new Literal(',"at":"');

/** How the lines of one type and source start, and the labels or speakers that they have had. */
interface Template {
  source: string;
  prefix: Literal;
  values: { value: string; literal: Literal }[];
}

/** Parses lines that resemble events which were parsed as JSON before. */
export class SpanLineParser {
  /** After an event is returned: the offset of the next line, and the number of lines that the event stands for. */
  offset = 0;
  lineCount = 0;
  private readonly bytes: Uint8Array;
  private readonly view: DataView;
  private context?: Template;
  private turn?: Template;

  constructor(buffer: ArrayBuffer) {
    this.bytes = new Uint8Array(buffer);
    this.view = new DataView(buffer);
  }

  /** Takes note of an event that was parsed as JSON. */
  learn(event: TalkspanEvent): void {
    // The first events of a timeline give its clock, which this parser does not read.
    if (event.type === 'begin' || event.type === 'end') this.context = this.turn = undefined;
    if (event.type !== 'context' && event.type !== 'turn') return;
    const { type, source } = event;
    const [key, value] = event.type === 'turn' ? ['speaker', event.speaker] : ['label', event.label];
    const prefix = new Literal(`{"type":"${type}","source":${JSON.stringify(source)},"start":`);
    const literal = new Literal(`,"${key}":${JSON.stringify(value)}`);
    if (Math.max(prefix.length, literal.length) > MAX_PREFIX_BYTES) return;
    if (this[type]?.source !== source) this[type] = { source, prefix, values: [] };
    const { values } = this[type];
    if (values.length < MAX_LABEL_COUNT && !values.some((other) => other.value === value))
      values.push({ value, literal });
  }

  /**
   * Parses the line at `offset`, without its `at`. Following contexts that continue its label are included in it.
   *
   * @param byteCount - How many of the buffer's bytes hold data.
   * @returns Undefined if the line is declined.
   */
  parseLines(offset: number, byteCount: number): SpanEvent | undefined {
    const maxOffset = byteCount - MAX_READ_BYTES;
    if (offset > maxOffset) return undefined;
    if (this.context?.prefix.isAt(this.view, offset)) return this.parseContexts(this.context, offset, maxOffset);
    return this.turn?.prefix.isAt(this.view, offset) ? this.parseTurn(this.turn, offset) : undefined;
  }

  private parseTurn(template: Template, offset: number): SpanEvent | undefined {
    this.offset = offset + template.prefix.length;
    const start = this.readNumber();
    const end = this.skip(END_KEY) ? this.readNumber() : NaN;
    const speaker = this.readValue(template)?.value as Speaker | undefined;
    const score = this.skip(SCORE_KEY) ? this.readNumber() : undefined;
    this.lineCount = 1;
    return speaker && !Number.isNaN(start + end + (score ?? 0)) && this.skipClockTime()
      ? { type: 'turn', source: template.source, start, end, speaker, score }
      : undefined;
  }

  private parseContexts(template: Template, offset: number, maxOffset: number): SpanEvent | undefined {
    const { prefix, source } = template;
    this.offset = offset + prefix.length;
    const start = this.readNumber();
    let end = this.skip(END_KEY) ? this.readNumber() : NaN;
    const label = this.readValue(template);
    if (!label || !(start < end) || !this.skipContextTail()) return undefined;

    for (this.lineCount = 1; (offset = this.offset) <= maxOffset; this.lineCount++) {
      const nextEnd = this.skip(prefix) && this.readNumber() === end && this.skip(END_KEY) ? this.readNumber() : NaN;
      if (!(nextEnd > end && this.skip(label.literal) && this.skipContextTail())) break;
      end = nextEnd;
    }
    this.offset = offset;
    return { type: 'context', source, start, end, label: label.value };
  }

  private skip(literal: Literal): boolean {
    const isMatch = literal.isAt(this.view, this.offset);
    if (isMatch) this.offset += literal.length;
    return isMatch;
  }

  private readValue({ values }: Template): Template['values'][number] | undefined {
    for (const entry of values) if (this.skip(entry.literal)) return entry;
    return undefined;
  }

  /** Skips `score` and `levelDbfs`, each up to the next comma, and then the clock time. */
  private skipContextTail(): boolean {
    const { bytes } = this;
    let offset = this.offset + ',"score":0'.length;
    for (const limit = offset + MAX_DIGITS; offset < limit && bytes[offset] !== COMMA;) offset++;
    offset += ',"levelDbfs":0'.length;
    for (const limit = offset + MAX_DIGITS; offset < limit && bytes[offset] !== COMMA;) offset++;
    this.offset = offset;
    return this.skipClockTime();
  }

  private skipClockTime(): boolean {
    const isMatch = AT_KEY.isAt(this.view, this.offset) && this.bytes[this.offset + CLOCK_TIME_BYTES] === NEWLINE;
    this.offset += CLOCK_TIME_BYTES + 1;
    return isMatch;
  }

  /** Reads an unsigned decimal, or returns NaN. */
  private readNumber(): number {
    const { bytes, offset: firstOffset } = this;
    let offset = firstOffset;
    let digits = 0;
    let pointOffset = 0;
    for (; offset - firstOffset < MAX_DIGITS; offset++) {
      const digit = bytes[offset] - ZERO;
      if (digit >= 0 && digit <= 9) digits = 10 * digits + digit;
      else if (digit === POINT - ZERO && pointOffset === 0) pointOffset = offset;
      else break;
    }
    this.offset = offset;
    return offset === firstOffset ? NaN : pointOffset === 0 ? digits : digits / POWERS_OF_TEN[offset - pointOffset - 1];
  }
}
