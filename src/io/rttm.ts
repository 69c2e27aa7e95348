import { InputError } from '../common/errors.ts';
import type { Span } from '../common/events.ts';
import { assertValidText, readTextFile } from './limited-read.ts';

/** An interval of a recording in an RTTM or UEM file. */
export interface FileSpan extends Span {
  /** The recording's name, without its directory and extension, in Unicode NFC, with `_` for spaces. */
  file: string;
}

export interface NamedTurn extends FileSpan {
  /** The speaker, in Unicode NFC. It may contain spaces. */
  name: string;
}

const isNumeric = (field = ''): boolean => /^-?[\d.,]+(e[+-]?\d+)?$/i.test(field);
const parseNumber = (field = ''): number => (isNumeric(field) ? Number(field) : NaN);
const isPlaceholder = (field = ''): boolean => /^<NA>$/i.test(field);

/**
 * Reads the `SPEAKER` lines of an RTTM file, in order of their start.
 *
 * @throws InputError that names the line, if a start, duration or speaker is missing or invalid.
 */
export async function readRttm(path: string): Promise<NamedTurn[]> {
  const turns = (await readFields(path)).flatMap((fields, lineIndex) => {
    if (fields[0] !== 'SPEAKER') return [];
    // The times are fields 4 and 5, unless the recording's name has spaces. No number follows them.
    const index = fields.findIndex((field, i) => i >= 3 && isNumeric(field) && !isNumeric(fields[i + 2]));
    const [start, seconds] = [parseNumber(fields[index]), parseNumber(fields[index + 1])];
    const name = parseSpeakerName(fields.slice(index + 4));
    if (!(start >= 0 && seconds >= 0 && Number.isFinite(start + seconds) && name)) {
      const expected = 'a start and a duration in seconds, such as 90.5, in fields 4 and 5, and a speaker in field 8';
      throw new InputError(path, `line ${lineIndex + 1}: expected ${expected}`);
    }
    return [{ file: fields.slice(1, index - 1).join('_'), name, start, end: start + seconds }];
  });
  return turns.sort((a, b) => a.start - b.start);
}

/** Joins the words of a name, without the confidence and lookahead fields that may follow it. */
function parseSpeakerName(fields: string[]): string {
  const placeholderIndex = fields.findIndex(isPlaceholder);
  const words = fields.slice(0, placeholderIndex < 0 ? undefined : placeholderIndex);
  // In `Speaker 2 <NA>` the number belongs to the name, since a confidence is a fraction.
  let optionalCount = fields.length - words.length;
  while (optionalCount++ < 2 && words.length > 1 && /^\d*\.\d+$/.test(words.at(-1)!)) {
    words.pop();
  }
  return words.join(' ');
}

/**
 * Reads a UEM file, whose lines give a recording, a channel, and the start and end of an annotated range in seconds.
 *
 * @throws InputError that names the line, if a range is invalid.
 */
export async function readUem(path: string): Promise<FileSpan[]> {
  return (await readFields(path)).flatMap((fields, lineIndex) => {
    if (/^(;|#|$)/.test(fields[0])) return [];
    const [start, end] = fields.slice(-2).map(parseNumber);
    if (!(fields.length >= 4 && start >= 0 && end > start && Number.isFinite(end))) {
      const expected = 'a recording, a channel, a start and a later end, such as "monday 1 0 90.5"';
      throw new InputError(path, `line ${lineIndex + 1}: expected ${expected}`);
    }
    return [{ file: fields.slice(0, -3).join('_'), start, end }];
  });
}

async function readFields(path: string): Promise<string[][]> {
  const text = await readTextFile(path);
  assertValidText(path, text);
  return text
    .normalize()
    .split('\n')
    .map((line) => line.trim().split(/\s+/));
}
