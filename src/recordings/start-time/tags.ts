import { stat } from 'node:fs/promises';
import { readRange, type RegularFile } from '../decoding/file.ts';
import { WAV_MAGIC } from '../decoding/wav.ts';
import { createDeclaredTime, type DeclaredTime, type TimeFields } from './declared-time.ts';
import { readMovieHeader } from './mp4-tags.ts';
import { readWavTags } from './wav-tags.ts';

const MP4_MAGIC = /^.{4}(ftyp|moov|mdat|wide)/s;
const DATE_AND_TIME = new RegExp(
  '(?<year>\\d{4})\\D(?<month>\\d\\d)\\D(?<day>\\d\\d)[T ](?<hour>\\d\\d)\\D(?<minute>\\d\\d)' +
    '(?:[^\\d+](?<second>\\d\\d)(?:\\.(?<fraction>\\d+))?)? ?(?:(?<meridiem>[AP])M ?)?' +
    '(?<zone>(?:UTC|GMT)?[+-]\\d\\d?(?::?\\d\\d)?|Z|UTC|GMT)?',
);
const AUDIOMOTH_COMMENT = /^Recorded at (\d\d:\d\d:\d\d(?:\.\d+)?) (\d\d)\/(\d\d)\/(\d{4}) \((UTC[-+\d:]*)\)/;
/** Converters, and recorders whose clock was never set, write the start of an epoch. */
const MIN_YEAR = 2001;

/**
 * Reads the start times in a recording's tags: an AudioMoth's comment, GUANO, a Broadcast WAV header, a date tag or an
 * MP4's creation time, in that order. A file that cannot be read has none; the decoder reports why.
 */
export async function readTagTimes(path: string): Promise<DeclaredTime[]> {
  const stats = await stat(path).catch(() => undefined);
  const texts = stats?.isFile() ? await readTagTexts({ path, size: stats.size }).catch(() => []) : [];
  return texts.flatMap((text = '') => {
    const fields = DATE_AND_TIME.exec(text)?.groups as TimeFields | undefined;
    return fields && Number(fields.year) >= MIN_YEAR ? [createDeclaredTime(fields)] : [];
  });
}

async function readTagTexts(file: RegularFile): Promise<(string | undefined)[]> {
  const head = (await readRange(file.path, 0, 12)).toString('latin1');
  if (WAV_MAGIC.test(head)) {
    const { values, hasId3 } = await readWavTags(file, head.startsWith('RIFX'));
    const [, time, day, month, year, zone] = AUDIOMOTH_COMMENT.exec(values.get('ICMT') ?? '') ?? [];
    const audioMothTime = time && `${year}-${month}-${day}T${time}${zone}`;
    const chunkTimes = ['guan', 'bext', 'ICRD'].map((id) => values.get(id));
    return [audioMothTime, ...chunkTimes, ...(hasId3 ? await readDateTags(file.path) : [])];
  }
  const movie = MP4_MAGIC.test(head) ? await readMovieHeader(file) : undefined;
  return movie?.isAndroid ? [movie.start] : [...(await readDateTags(file.path)), movie?.start];
}

async function readDateTags(path: string): Promise<(string | undefined)[]> {
  // Loading this takes as long as analyzing minutes of audio, so plain WAV files do without it.
  const { parseFile } = await import('music-metadata');
  const metadata = await parseFile(path, { skipCovers: true, skipPostHeaders: true }).catch(() => undefined);
  const creationTag = Object.values(metadata?.native ?? {})
    .flat()
    .find(({ id }) => id === 'CREATION_TIME');
  return [metadata?.common.date, creationTag && String(creationTag.value), metadata?.format.creationTime?.toJSON()];
}
