import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readdir, readFile, stat } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join, resolve } from 'node:path';
import { from, lastValueFrom, mergeMap, toArray } from 'rxjs';
import { decodeInt16, encodeInt16 } from '../dsp/pcm.ts';
import { InputError } from '../common/errors.ts';
import { writeFileAtomically } from '../io/atomic-file.ts';
import { Random } from './random.ts';
import { readRecording } from '../recordings/samples.ts';
import { readRttm, type NamedTurn } from '../io/rttm.ts';
import { readTable, type Row } from '../io/table.ts';
import { cascadeResponses, loadSpectrumMeter, scaleResponse, type FrequencyResponse } from './frequency-response.ts';
import { findPhrases } from './phrases.ts';

/** Validation is carved out of the corpus's train split. No voice, room or noise is in two of the three. */
export type Split = 'train' | 'validation' | 'test';

export interface CorpusSpeaker {
  id: number;
  /** The collection they were recorded for. Its voices have similar microphones. */
  collection: string;
  /** Sex and age group. */
  group: string;
  /** The speaker's weight when a voice is drawn. */
  weight: number;
  phrases: Float32Array[];
  spectrum: FrequencyResponse;
}

export interface Clip {
  label: string;
  samples: Float32Array;
  /** The seconds at which the sound is going on, where the manifest lists them. */
  activeStarts: number[];
}

export interface Corpus {
  split: Split;
  speakers: CorpusSpeaker[];
  /** The mean of the speakers' long-term spectra. */
  meanSpectrum: FrequencyResponse;
  beds: Clip[];
  sounds: Clip[];
  /** The measured responses of each room. */
  rooms: Float32Array[][];
  microphones: FrequencyResponse[];
  /** Who spoke when in real conversations. */
  timings: NamedTurn[][];
}

export interface CorpusLocation {
  directory: string;
  /** Decoded audio is kept here, because decoding takes far longer than loading. */
  cacheDirectory: string;
}

/** Spontaneous speech is what devices record, and the corpus has little of it. */
const SPONTANEOUS_WEIGHT = 4;

/** Every eighth source of a sound goes to validation. */
export const SOUND_UNITS = ['source', 8] as const;

/** Receives the progress, from 0 to 1, of loading one part of a corpus. */
export type LoadListener = (fraction: number, partName: string) => void;

export async function loadCorpus(location: CorpusLocation, split: Split, onLoad?: LoadListener): Promise<Corpus> {
  const measureSpectrum = await loadSpectrumMeter();

  /** `unit` is the column that splits must not share; one in `validationInterval` units of each `label` goes to validation. */
  async function loadPart(
    name: string,
    columns: string[],
    unit: string,
    validationInterval: number,
  ): Promise<[Row, Float32Array][]> {
    const directory = join(location.directory, name);
    const rows = await readTable(join(directory, 'manifest.tsv'), ['file', 'split', unit, ...columns]);
    const selected = selectSplit(rows, split, unit, validationInterval);
    const decoded = from(selected).pipe(
      mergeMap(async (row, index): Promise<[Row, Float32Array]> => {
        const samples = await readCached(resolve(directory, row.getText('file')), location.cacheDirectory);
        onLoad?.(index / selected.length, `${split} ${name}`);
        return [row, samples];
      }, availableParallelism()),
      toArray(),
    );
    return (await lastValueFrom(decoded)).filter(([, { length }]) => length > 0).sort(([a], [b]) => a.line - b.line);
  }
  const createClip = ([row, samples]: [Row, Float32Array]): Clip => ({
    label: row.getText('label'),
    samples,
    activeStarts: parseActiveStarts(row),
  });

  const speech = (await loadPart('speech', ['source'], 'speaker', 12))
    .map(([row, samples]) => ({ row, samples, phrases: findPhrases(samples) }))
    .filter(({ phrases }) => phrases.length > 0);
  const collections = Map.groupBy(speech, ({ row }) => row.getText('source'));
  const speakers = speech.map(({ row, samples, phrases }, id): CorpusSpeaker => {
    const collection = row.getText('source');
    const styleWeight = row.getText('style') === 'spontaneous' ? SPONTANEOUS_WEIGHT : 1;
    // Large collections would otherwise crowd out the small ones.
    const weight = styleWeight * collections.get(collection)!.length ** -0.4;
    const group = `${row.getText('sex')} ${row.getText('age')}`;
    return { id, collection, group, weight, phrases, spectrum: measureSpectrum(samples) };
  });
  const beds = (await loadPart('beds', ['label'], 'source', 5)).map(createClip);
  const sounds = (await loadPart('sounds', ['label'], ...SOUND_UNITS)).map(createClip);
  const responses = await loadPart('rirs', ['label'], 'room', 5);
  const rooms = new Map<string, Float32Array[]>();
  const microphones: FrequencyResponse[] = [];
  for (const [row, samples] of responses) {
    // Responses from a mouth to a phone are kept for evaluation, as the nearest measurement to a wrist.
    if (row.getText('fine_label').startsWith('own_mouth')) continue;
    if (row.getText('label') === 'microphone') microphones.push(measureSpectrum(samples));
    else rooms.set(row.getText('room'), [...(rooms.get(row.getText('room')) ?? []), samples]);
  }

  if (speakers.length < 2 || beds.length === 0 || sounds.length === 0) {
    const actual = `${speakers.length} voices, ${beds.length} beds and ${sounds.length} sounds`;
    throw new InputError(location.directory, `the ${split} split has ${actual}; expected at least 2, 1 and 1`);
  }
  const meanSpectrum = scaleResponse(
    cascadeResponses(...speakers.map(({ spectrum }) => spectrum)),
    1 / speakers.length,
  );
  const timings = await loadTimings(join(location.directory, 'turns'), split);
  return { split, speakers, meanSpectrum, beds, sounds, rooms: [...rooms.values()], microphones, timings };
}

export const parseActiveStarts = (row: Row): number[] =>
  (row.getText('active_starts').match(/[\d.]+/g) ?? []).map(Number);

export function selectSplit(rows: Row[], split: Split, unit: string, validationInterval: number): Row[] {
  const isTest = (row: Row): boolean => row.getChoice('split', ['train', 'test']) === 'test';
  if (split === 'test') return rows.filter(isTest);

  const permitted = rows.filter((row) => !isTest(row) && row.getText('noncommercial').toLowerCase() !== 'yes');
  const getUnit = (row: Row): string => row.getText(unit) || row.getText('file');
  const unitsByLabel = new Map<string, Set<string>>();
  for (const row of permitted) {
    unitsByLabel.set(
      row.getText('label'),
      (unitsByLabel.get(row.getText('label')) ?? new Set<string>()).add(getUnit(row)),
    );
  }
  const validationUnits = new Set(
    [...unitsByLabel.values()].flatMap((units) => [...units].filter((_, i) => i % validationInterval === 2)),
  );
  return permitted.filter((row) => validationUnits.has(getUnit(row)) === (split === 'validation'));
}

export async function readCached(path: string, cacheDirectory: string): Promise<Float32Array> {
  const { size, mtimeMs } = await stat(path).catch((error: unknown) => Promise.reject(new InputError(path, error)));
  const cached = join(cacheDirectory, `${createHash('sha256').update(`${path} ${size} ${mtimeMs}`).digest('hex')}.s16`);
  if (!existsSync(cached)) {
    writeFileAtomically(cached, encodeInt16(await readRecording(path)), { isPrivate: false, isDurable: false });
  }
  return decodeInt16(await readFile(cached));
}

async function loadTimings(directory: string, split: Split): Promise<NamedTurn[][]> {
  if (!existsSync(directory)) return [];
  const names = (await readdir(directory, { recursive: true })).filter((name) => name.endsWith('.rttm')).sort();
  const getSplit = (index: number): Split => {
    const draw = new Random('timing', index).uniform();
    return draw < 0.8 ? 'train' : draw < 0.9 ? 'validation' : 'test';
  };
  const timings = names.filter((_, index) => getSplit(index) === split).map((name) => readRttm(join(directory, name)));
  return (await Promise.all(timings)).filter((turns) => turns.length > 0);
}
