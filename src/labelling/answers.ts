import { hash } from 'node:crypto';
import { appendFileSync, globSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeError, InputError } from '../common/errors.ts';
import { PRIVATE_DIRECTORY_MODE, PRIVATE_FILE_MODE } from '../io/atomic-file.ts';
import { NONE_LABEL, type Answer } from './protocol.ts';
import type { Task } from './task.ts';

const ANSWERS_DIRECTORY = 'answers';

/** A line of an answers file. Release 0.2.0 stored neither `task` nor `at`. */
interface StoredAnswer extends Answer {
  /** The task's id. */
  task?: string;
  /** When it was given, in ISO 8601. */
  at?: string;
}

export interface Rater {
  /** Each spelling of the name that was used. */
  names: Set<string>;
  /** The latest label of each item, by item index. */
  labels: Map<number, string>;
}

/** Raters by {@link getRaterKey}. */
export type Raters = Map<string, Rater>;

/** Names that differ only in case, spacing or Unicode form have the same key. */
export const getRaterKey = (name: string): string =>
  name.normalize('NFKC').trim().replace(/\s+/g, ' ').toUpperCase().toLowerCase();

/** Returns why `answer` is not valid for the task, or undefined if it is. */
export function findAnswerError({ id, items, definitions }: Task, answer: StoredAnswer): string | undefined {
  const { rater, item, label, task = id } = answer;
  const labels = [...definitions.map((definition) => definition.label), NONE_LABEL];
  if (task !== id) return `the answer belongs to another task (${task}); expected task ${id}`;
  if (typeof rater !== 'string' || !/^\S.{0,99}$/.test(rater))
    return `rater is ${JSON.stringify(rater)}; expected a name of 1 to 100 characters`;
  if (!Number.isInteger(item) || !(item in items))
    return `item is ${JSON.stringify(item)}; expected an index of this task, from 0 to ${items.length - 1}`;
  if (!labels.includes(label))
    return `label is ${JSON.stringify(label)}; expected a label of this task: ${labels.join(', ')}`;
  return undefined;
}

/** Appends an answer and flushes it to disk. Each name has its own file, so files from several machines do not clash. */
export function saveAnswer(directory: string, task: Task, answer: Answer): void {
  const name = `${answer.rater.replace(/[^a-z0-9]+/gi, '-')}-${hash('sha256', answer.rater).slice(0, 6)}.jsonl`;
  const stored: StoredAnswer = { ...answer, task: task.id, at: new Date().toISOString() };
  mkdirSync(join(directory, ANSWERS_DIRECTORY), { recursive: true, mode: PRIVATE_DIRECTORY_MODE });
  // The newline comes first, so that a line truncated by a crash does not corrupt the next.
  appendFileSync(join(directory, ANSWERS_DIRECTORY, name), `\n${JSON.stringify(stored)}`, {
    flush: true,
    mode: PRIVATE_FILE_MODE,
  });
}

/**
 * Reads every answers file of a task's directory. Lines truncated by a crash are skipped.
 *
 * @throws {@link InputError} that names the file and line of an invalid answer, or of one from another task.
 */
export function readRaters(directory: string, task: Task): Raters {
  const answers = globSync(`${ANSWERS_DIRECTORY}/*.jsonl`, { cwd: directory })
    .sort()
    .flatMap((path) => readAnswersFile(join(directory, path), task))
    .sort((a, b) => a.orderMs - b.orderMs);
  const raters: Raters = new Map();
  for (const { rater, item, label } of answers) {
    const { names, labels } = raters.getOrInsertComputed(getRaterKey(rater), () => ({
      names: new Set(),
      labels: new Map(),
    }));
    names.add(rater);
    labels.set(item, label);
  }
  return raters;
}

/** `orderMs` orders answers across files. It never decreases within a file, even if the clock was set back. */
function readAnswersFile(path: string, task: Task): (Answer & { orderMs: number })[] {
  let orderMs = 0;
  return readFileSync(path, 'utf8')
    .split('\n')
    .flatMap((line, index) => {
      if (!line.trimEnd().endsWith('}')) return [];
      try {
        const answer = JSON.parse(line.trim()) as StoredAnswer;
        const problem = findAnswerError(task, answer);
        if (problem) throw new Error(problem);
        orderMs = Math.max(orderMs, Date.parse(answer.at ?? '') || 0);
        return [{ ...answer, orderMs }];
      } catch (error) {
        throw new InputError(path, `line ${index + 1}: ${describeError(error)}`);
      }
    });
}
