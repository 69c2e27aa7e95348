import { existsSync } from 'node:fs';
import { basename, dirname, parse, resolve, sep } from 'node:path';
import type { MediaLink } from '../../io/annotations/document.ts';
import { findRecordings, getRttmName, isDirectory, resolveListedPath } from '../../recordings/discovery.ts';

/** Finds the audio files that labels refer to by name. */
export class AudioIndex {
  private readonly audioPath?: string;
  private readonly recordingsByRoot = new Map<string, Promise<Map<string, string[]>>>();

  /** @param audioPath - The directory to search, or the only recording. The default is each label file's directory. */
  constructor(audioPath?: string) {
    this.audioPath = audioPath;
  }

  /**
   * Finds the recording that has a name, with or without its extension. Among several, it takes the one whose
   * directories match those of the label file furthest up, as in the results of a batch.
   *
   * @param isOnlyName - Whether the label file refers to no other recording, so that `audioPath` may be any file.
   * @throws Error unless exactly one recording matches.
   */
  async findByName(labelsPath: string, name: string, isOnlyName: boolean): Promise<string> {
    const root = this.audioPath ?? dirname(labelsPath);
    if (isOnlyName && !(await isDirectory(root))) return root;
    const recordings = await this.recordingsByRoot.getOrInsertComputed(root, indexRecordings);
    const candidates = recordings.get(toKey(name)) ?? [];
    const depths = candidates.map((path) => countCommonDirectories(path, labelsPath));
    const matches = candidates.filter((_, index) => depths[index] === Math.max(...depths));
    if (matches.length === 1) return matches[0];
    if (matches.length > 1) throw new Error(`"${name}" names both ${matches.join(' and ')}; --audio selects one`);
    throw new Error(`no recording in ${root} is named "${name}"; --audio gives the file or its directory`);
  }

  /** Finds a linked file: where the link says, unless `audioPath` is given, and otherwise by its name. */
  async findLinked(labelsPath: string, { paths }: MediaLink, isOnlyName: boolean): Promise<string> {
    const linked = paths.map((path) => resolveListedPath(dirname(labelsPath), path));
    // A document that was copied with its recording refers to the copy.
    const siblings = linked.map((path) => resolveListedPath(dirname(labelsPath), basename(path)));
    const existing = this.audioPath === undefined ? [...linked, ...siblings].find(existsSync) : undefined;
    return existing ?? this.findByName(labelsPath, basename(linked.at(-1) ?? ''), isOnlyName);
  }
}

const toKey = (name: string): string => getRttmName(`${name}.wav`).normalize();

async function indexRecordings(root: string): Promise<Map<string, string[]>> {
  const recordings = new Map<string, string[]>();
  for (const path of await findRecordings(root, () => {})) {
    const { name, base } = parse(path);
    for (const key of new Set([name, base])) recordings.getOrInsert(toKey(key), []).push(path);
  }
  return recordings;
}

function countCommonDirectories(...paths: [string, string]): number {
  const [a, b] = paths.map((path) => dirname(resolve(path)).split(sep).reverse());
  const index = a.findIndex((name, i) => name !== b[i]);
  return index < 0 ? a.length : index;
}
