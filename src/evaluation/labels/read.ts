import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { describeError, InputError } from '../../common/errors.ts';
import { isAudacityText } from '../../io/annotations/audacity.ts';
import { readTextFile } from '../../io/limited-read.ts';
import { hasTableColumns, normalizeName, type Row } from '../../io/table.ts';
import type { WarningListener } from '../../recordings/decoding/encoding.ts';
import { findFiles, isDirectory } from '../../recordings/discovery.ts';
import { REQUIRED_CORRECTION_COLUMNS } from '../../results/corrections-table.ts';
import { SpanSet } from '../spans.ts';
import { assertWithinAudio, createAnnotatedRecording, type AnnotatedAudio } from './annotated-recording.ts';
import { AudioIndex } from './audio-index.ts';
import { readCorrectionLabels } from './corrections.ts';
import { ANNOTATION_EXTENSION, createSpeakerTiers, readLabelFile, type RecordingTiers } from './label-files.ts';
import { readMetadata, readRanges } from './metadata.ts';
import type { LabelledRecording } from './recording.ts';
import { createReference, UnknownRoleError, type RoleOptions } from './roles.ts';
import { createWindowRecording } from './window-recording.ts';
import { readWindowTable } from './window-table.ts';

const MAX_LISTED_NAMES = 8;

export interface LabelOptions extends RoleOptions {
  /** The directory that has the recordings, or the only recording. The default is each label file's directory. */
  audioPath?: string;
  /** A UEM file of annotated ranges. Recordings that it does not list are left out. */
  uemPath?: string;
  /** A table with a row for each `file`, which may give its `wearer`, `channel`, `start` and columns to group by. */
  metadataPath?: string;
  onWarning?: WarningListener;
  /** Receives the error of a recording or label file that is left out. By default its message goes to `onWarning`. */
  onError?: (error: InputError) => void;
}

/**
 * Opens labels and finds their recordings. A recording whose audio is missing or shorter than its labels, or in which
 * the wearer never speaks, goes to `onError` and is left out.
 *
 * @param paths - Window tables, `corrections.csv`, RTTM, ELAN, Praat or Audacity files, or directories of the last
 * four. One recording may be labelled only once.
 * @throws InputError if a table or the options are invalid, or no recording remains.
 */
export async function readLabelledRecordings(
  paths: string | readonly string[],
  options: LabelOptions = {},
): Promise<LabelledRecording[]> {
  const { onWarning, onError = ({ message }) => (onWarning ?? process.emitWarning)(message) } = options;
  const inputs = [paths].flat();
  const recordings: LabelledRecording[] = [];
  const annotationPaths: string[] = [];
  for (const path of inputs) {
    const format = await detectFormat(path);
    if (format === 'annotations') {
      annotationPaths.push(...(await findAnnotationFiles(path)));
    } else if (format === 'corrections') {
      recordings.push(...(await readCorrectionLabels(path)).map((audio) => createAnnotatedRecording(audio, onWarning)));
    } else {
      const windowsByPath = Map.groupBy(await readWindowTable(path), (window) => window.path);
      recordings.push(...windowsByPath.values().map((windows) => createWindowRecording(windows, onWarning)));
    }
  }
  const { audioPath, uemPath, metadataPath, tierRoles = [], labelRoles = [] } = options;
  const hasAnnotationOptions = Boolean(audioPath ?? uemPath ?? metadataPath ?? tierRoles.at(0) ?? labelRoles.at(0));
  if (hasAnnotationOptions && annotationPaths.length === 0) {
    const flags = '--audio, --uem, --metadata, --tier and --label';
    throw new InputError(inputs[0], `${flags} apply to RTTM, ELAN, Praat and Audacity files, and not to a table`);
  }
  for (const audio of await readAnnotations(annotationPaths, { ...options, onError })) {
    recordings.push(createAnnotatedRecording(audio, onWarning));
  }
  if (recordings.length === 0) throw new InputError(inputs.join(', '), 'no recording has usable labels');
  return recordings;
}

async function detectFormat(path: string): Promise<'annotations' | 'corrections' | 'windows'> {
  if ((await isDirectory(path)) || /\.(eaf|textgrid|rttm|audacity\.txt)$/i.test(path)) return 'annotations';
  // A pipe can be read only once.
  if (!(await stat(path).catch(() => undefined))?.isFile()) return 'windows';
  if (isAudacityText(await readTextFile(path))) return 'annotations';
  return (await hasTableColumns(path, REQUIRED_CORRECTION_COLUMNS)) ? 'corrections' : 'windows';
}

/** In a directory, a `.txt` file that does not start with an Audacity label is a note. */
async function findAnnotationFiles(path: string): Promise<string[]> {
  const kind = '.eaf, .TextGrid, .rttm or Audacity .txt files';
  const found = await findFiles(path, { kind, matches: (file) => ANNOTATION_EXTENSION.test(file) });
  const paths: string[] = [];
  for (const file of found) if ((await detectFormat(file)) === 'annotations') paths.push(file);
  return paths;
}

async function readAnnotations(
  labelPaths: readonly string[],
  options: LabelOptions & Required<Pick<LabelOptions, 'onError'>>,
): Promise<AnnotatedAudio[]> {
  const { uemPath, metadataPath, onWarning, onError } = options;
  const uem = uemPath === undefined ? undefined : await readRanges(uemPath);
  const findMetadata = metadataPath === undefined ? undefined : await readMetadata(metadataPath);
  const labelled: RecordingTiers[] = [];
  for (const path of labelPaths) {
    await readLabelFile(path).then(
      (recordings) => labelled.push(...recordings),
      (error: InputError) => (labelPaths.length === 1 ? Promise.reject(error) : onError(error)),
    );
  }
  if (labelPaths.length === 1 && /\.rttm$/i.test(labelPaths[0])) {
    if (!findMetadata && !(uem && labelled.length === 0)) assertHasWearer(labelPaths[0], labelled, options);
    // RTTM has no line for a recording without speech, so only the UEM file names it.
    const files = new Set(labelled.map(({ file }) => file));
    const silent = uem?.names.filter((name) => !files.has(name) && !files.has(name.replace(/\.\w+$/, ''))) ?? [];
    labelled.push(...silent.map((name) => createSpeakerTiers(labelPaths[0], name, [], false)));
  }

  const index = new AudioIndex(options.audioPath);
  const audioByKey = new Map<string, AnnotatedAudio>();
  for (const recording of labelled) {
    const { labelsPath, file } = recording;
    try {
      const parts = await recording.findAudio(index);
      const ranges = uem?.find(file, parts[0].path);
      if (uem && !ranges) {
        onWarning?.(`${file}: left out, because ${uemPath} has no range for it`);
        continue;
      }
      const audio = applyOptions(recording, parts, findMetadata?.(file, parts[0].path), options);
      if (ranges) audio.reference.ranges = new SpanSet(ranges).intersect(audio.reference.ranges ?? ranges).list();
      const key = `${parts[0].channel} ${resolve(parts[0].path)}`;
      if (audioByKey.has(key)) throw new Error(`${parts[0].path} is already labelled by ${audioByKey.get(key)!.file}`);
      await assertWithinAudio(audio);
      audioByKey.set(key, audio);
    } catch (error) {
      if (error instanceof UnknownRoleError) throw new InputError(labelsPath, error);
      const origin = file === labelsPath ? '' : ` of ${labelsPath}`;
      onError(new InputError(file, `left out${origin}: ${describeError(error)}`));
    }
  }
  return [...audioByKey.values()];
}

/** Assigns roles, with the wearer, channel and columns of the recording's row in the metadata table. */
function applyOptions(
  { file, tiers, defaultRole }: RecordingTiers,
  parts: AnnotatedAudio['parts'],
  row: Row | undefined,
  options: RoleOptions,
): AnnotatedAudio {
  const wearer = row?.getText('wearer') || (options.wearer ?? 'wearer');
  const reference = createReference(tiers, { ...options, wearer }, defaultRole);
  const speakers = new Set(reference.turns?.map(({ speaker }) => speaker));
  const hasWearerTier = tiers.some(({ name }) => normalizeName(name) === normalizeName(wearer));
  if (speakers.has('partner') && !speakers.has('wearer') && !hasWearerTier) {
    throw new Error(`the wearer "${wearer}" has no turn in it; a table for --metadata can name each file's wearer`);
  }
  const channel = row?.getText('channel') ? Number(row.getText('channel')) : undefined;
  const columns = new Map(row?.columns.map((column) => [column, row.getText(column)])).set('file', file);
  return { file, parts: parts.map((part) => ({ ...part, channel })), reference, columns };
}

function assertHasWearer(path: string, recordings: readonly RecordingTiers[], options: RoleOptions): void {
  const { wearer = 'wearer', labelRoles = [] } = options;
  const names = [...new Set(recordings.flatMap(({ tiers }) => tiers[0].annotations.map(({ text }) => text)))];
  if (names.map(normalizeName).includes(normalizeName(wearer))) return;
  if (labelRoles.some(([, role]) => role === 'wearer')) return;
  const advice = `choose the wearer from ${names.slice(0, MAX_LISTED_NAMES).join(', ')}`;
  throw new InputError(
    path,
    `no speaker is named "${wearer}"; ${names.length > 0 ? advice : 'there is no SPEAKER line'}`,
  );
}
