import { existsSync, readdirSync } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { basename, dirname, extname, join, parse, resolve, sep } from 'node:path';
import { InputError } from '../common/errors.ts';
import { formatCount } from '../common/text.ts';
import type { WarningListener } from './decoding/encoding.ts';

/** Proprietary dictation formats are included, so that they fail by name instead of being skipped. */
const AUDIO_EXTENSIONS = new Set(
  [
    'wav wave bwf rf64 w64 aif aiff aifc au snd caf sph voc flac alac ape wv tta tak shn',
    'mp3 mp2 mp1 mpga m4a m4b m4r m4p qta aac adts ogg oga opus spx weba wma ac3 eac3 dts mka ra',
    'amr awb 3ga gsm qcp silk g722 g729 vox pcm dss ds2 dvf msv oma aa3 act zvr wac w4v',
    '3gp 3gpp 3g2 mp4 m4v mov webm mkv ogv avi wmv asf flv mpg mpeg mts m2ts',
  ].flatMap((line) => line.split(' ')),
);

/** Whether a path has the extension of an audio or video format, in either case. */
export const hasAudioExtension = (path: string): boolean => AUDIO_EXTENSIONS.has(extname(path).slice(1).toLowerCase());

let collator: Intl.Collator | undefined;

/** Compares names so that `2.wav` precedes `10.wav`. */
export const compareNaturally = (a: string, b: string): number =>
  (collator ??= new Intl.Collator('en', { numeric: true })).compare(a, b);

/** Whether a path is a directory, or a link to one. */
export const isDirectory = async (path: string): Promise<boolean> =>
  (await stat(path).catch(() => {}))?.isDirectory() ?? false;

/**
 * Lists the recordings at a path. A file is returned as it is. A directory gives its audio files at any depth, in
 * natural name order, without hidden files.
 *
 * @param onError - Receives the error of a directory that is unreadable or has no audio. By default it is thrown.
 * @param onWarning - Receives one message that counts the skipped files by extension, if there are any.
 */
export async function findRecordings(path: string, onError = rethrow, onWarning?: WarningListener): Promise<string[]> {
  const skippedCounts = new Map<string, number>();
  const onSkipped = (skippedPath: string): void => {
    const name = basename(skippedPath);
    const isHidden = name.startsWith('.');
    // Hidden files that are not audio, and the `._` files of macOS, belong to the file system.
    if (isHidden && (name.startsWith('._') || !hasAudioExtension(name))) return;
    const kind = `${isHidden ? 'hidden ' : ''}${extname(name).toLowerCase() || 'without an extension'}`;
    skippedCounts.set(kind, (skippedCounts.get(kind) ?? 0) + 1);
  };
  const paths = await findFiles(path, { kind: 'audio files', matches: hasAudioExtension, onSkipped }, onError);
  const skippedCount = skippedCounts.values().reduce((total, count) => total + count, 0);
  const counts = [...skippedCounts].sort(([, a], [, b]) => b - a).map(([kind, count]) => `${count} ${kind}`);
  if (skippedCount > 0) onWarning?.(`${path}: skipped ${formatCount(skippedCount, 'file')}: ${counts.join(', ')}`);
  return paths;
}

export interface FileFilter {
  /** Describes the files in an error, such as `audio files`. */
  kind: string;
  matches: (path: string) => boolean;
  /** Receives each hidden entry, and each file that does not match. */
  onSkipped?: (path: string) => void;
}

/** Lists the files at a path that match a filter, as `findRecordings` does for audio. */
export async function findFiles(path: string, filter: FileFilter, onError = rethrow): Promise<string[]> {
  if (!(await isDirectory(path))) return [path];
  const files: string[] = [];
  const visited = new Set<string>();

  async function searchDirectory(directory: string): Promise<void> {
    // A link may lead back to an ancestor.
    if (visited.size === visited.add(await realpath(directory)).size) return;
    const entries = await readdir(directory, { withFileTypes: true }).catch((error: unknown) => {
      onError(new InputError(directory, error));
      return [];
    });
    for (const entry of entries.sort((a, b) => compareNaturally(a.name, b.name))) {
      const child = directory.endsWith(sep) ? directory + entry.name : directory + sep + entry.name;
      if (entry.name.startsWith('.')) filter.onSkipped?.(child);
      else if (entry.isDirectory() || (entry.isSymbolicLink() && (await isDirectory(child))))
        await searchDirectory(child);
      else if (filter.matches(child)) files.push(child);
      else filter.onSkipped?.(child);
    }
  }
  await searchDirectory(path);
  if (files.length === 0) onError(new InputError(path, `the directory has no ${filter.kind}`));
  return files;
}

function rethrow(error: InputError): void {
  throw error;
}

/**
 * Resolves a path that is written in a table. If it does not exist as written, backslashes count as separators, and
 * names match in any Unicode normalization form: macOS stores `é` as two code points, and keyboards type one.
 *
 * @returns An absolute path, which may not exist.
 */
export function resolveListedPath(directory: string, listedPath: string): string {
  const path = resolve(directory, listedPath);
  return existsSync(path) ? path : matchNormalizedPath(resolve(directory, listedPath.replaceAll('\\', '/')));
}

function matchNormalizedPath(path: string): string {
  if (existsSync(path) || dirname(path) === path) return path;
  const [parent, name] = [matchNormalizedPath(dirname(path)), basename(path)];
  try {
    return join(parent, readdirSync(parent).find((entry) => entry.normalize() === name.normalize()) ?? name);
  } catch {
    return join(parent, name);
  }
}

/** Returns the ID of a recording in RTTM and UEM files, whose fields are separated by spaces. */
export const getRttmName = (path: string): string => parse(path).name.replace(/[\s\p{Cc}]/gu, '_') || '_';
