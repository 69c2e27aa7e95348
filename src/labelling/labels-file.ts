import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'csv-stringify/sync';
import { InputError } from '../common/errors.ts';
import { writeFileAtomically } from '../io/atomic-file.ts';
import { findMajority, listVotes } from './agreement.ts';
import { readRaters, type Raters } from './answers.ts';
import { NONE_LABEL } from './protocol.ts';
import { hasTask, type Task } from './task.ts';

export const LABELS_FILE = 'labels.csv';

/** Has the hashes of the last two versions of `labels.csv`, so that a crash between the two writes is harmless. */
const HASHES_FILE = '.labels.sha256';
const HEADER = 'file,start_s,end_s,label,raters,agreeing\n';

const readOptionalFile = (path: string): Buffer | undefined => (existsSync(path) ? readFileSync(path) : undefined);

const createOverwriteError = (path: string): InputError =>
  new InputError(path, 'the file was edited or was not written by talkspan; rename it, or use another directory');

/** @throws {@link InputError} if a directory with no task already has a `labels.csv`, which a task would replace. */
export function assertNoForeignLabels(directory: string): void {
  const path = join(directory, LABELS_FILE);
  if (!hasTask(directory) && existsSync(path)) throw createOverwriteError(path);
}

/**
 * Reads the answers that are on disk now, and writes the majority's labels as a table for `train` and `evaluate`.
 *
 * @throws {@link InputError} if an answer is invalid, or if `labels.csv` has content that talkspan did not write.
 */
export function mergeAnswers(directory: string, task: Task, onWarning: (message: string) => void): Raters {
  const raters = readRaters(directory, task);
  const [path, hashesPath] = [join(directory, LABELS_FILE), join(directory, HASHES_FILE)];
  const content = formatLabels(task, raters);
  const previous = readOptionalFile(path) ?? content;
  const [previousHash, contentHash] = [hash('sha256', previous), hash('sha256', content)];
  const knownHashes = readOptionalFile(hashesPath);

  if (previousHash !== contentHash && !knownHashes?.includes(previousHash)) {
    if (knownHashes || !previous.toString().startsWith(HEADER)) throw createOverwriteError(path);
    // Release 0.2.0 stored no hash, so its file may or may not have been edited.
    const backupPath = join(directory, `labels-${previousHash.slice(0, 8)}.csv`);
    writeFileAtomically(backupPath, previous);
    onWarning(`${path} differs from the answers; its previous content is in ${backupPath}`);
  }
  writeFileAtomically(hashesPath, `${previousHash}\n${contentHash}\n`);
  writeFileAtomically(path, content);
  return raters;
}

/** "None of these" is `other` for a clip, and omits a window. */
function formatLabels(task: Task, raters: Raters): string {
  const rows = listVotes(task, raters).flatMap((votes, index) => {
    const majority = findMajority(votes);
    if (!majority || (majority[0] === NONE_LABEL && task.kind === 'windows')) return [];
    const { file, start, end } = task.items[index];
    // The prefix keeps a name such as `=a.wav` a valid path that no spreadsheet evaluates.
    const path = /^[\w.]/.test(file) ? file : `./${file}`;
    return [[path, start, end, majority[0] === NONE_LABEL ? 'other' : majority[0], votes.length, majority.length]];
  });
  return HEADER + stringify(rows);
}
