import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { InputError } from '../common/errors.ts';
import type { Span } from '../common/events.ts';
import { WINDOW_SECONDS } from '../dsp/grid.ts';
import { writeFileAtomically } from '../io/atomic-file.ts';
import { findRecordings } from '../recordings/discovery.ts';
import { readDuration } from '../recordings/duration.ts';
import { Random } from '../simulation/random.ts';
import { CONTEXT_DEFINITIONS, readDefinitions, WINDOW_DEFINITIONS } from './definitions.ts';
import type { Definition, RaterView } from './protocol.ts';

const TASK_FILE = 'task.json';
const TASK_FORMAT = 1;

export interface Item extends Span {
  /** Relative to the task's directory. */
  file: string;
}

/** What every rater is asked. Answers refer to its items by index, so it is immutable. */
export interface Task {
  /** A hash of the other fields at creation. Each answer records it. */
  id: string;
  kind: RaterView['kind'];
  definitions: Definition[];
  items: Item[];
}

export interface SamplingOptions {
  /** Whether items are 30 s windows, and not 1 s clips. */
  windows?: boolean;
  /** The path of a table of labels for clips. The default is the bundled contexts. */
  labels?: string;
  /** The maximum number of items. */
  count: number;
  seed: number;
}

export const hasTask = (directory: string): boolean => existsSync(join(directory, TASK_FILE));

function addTaskId({ kind, definitions, items }: Omit<Task, 'id'>): Task {
  return { id: hash('sha256', JSON.stringify([kind, definitions, items])).slice(0, 12), kind, definitions, items };
}

/** @throws {@link InputError} if the directory has no task, or one in another format. */
export function readTask(directory: string): Task {
  const path = join(directory, TASK_FILE);
  try {
    const { format, ...task } = JSON.parse(readFileSync(path, 'utf8')) as Task & { format: number };
    if (format !== TASK_FORMAT) throw new Error(`format is ${format}; expected ${TASK_FORMAT}`);
    // Release 0.2.0 stored no id.
    return task.id ? task : addTaskId(task);
  } catch (error) {
    throw new InputError(path, error);
  }
}

/**
 * Samples items uniformly, without replacement, from the grid that detection uses. Nothing is written.
 *
 * @param directory - The task's directory, to which the items' paths are relative.
 * @param inputs - Recordings, or directories of them.
 */
export async function sampleTask(
  directory: string,
  inputs: readonly string[],
  { windows, labels, count, seed }: SamplingOptions,
): Promise<Task> {
  const definitions = windows ? WINDOW_DEFINITIONS : labels ? await readDefinitions(labels) : CONTEXT_DEFINITIONS;
  const itemSeconds = windows ? WINDOW_SECONDS : 1;
  const files: { file: string; firstIndex: number }[] = [];
  let candidateCount = 0;
  for (const path of (await Promise.all(inputs.map((input) => findRecordings(input)))).flat()) {
    files.push({ file: relative(directory, path).replaceAll(sep, '/'), firstIndex: candidateCount });
    candidateCount += Math.floor((await readDuration(path)) / itemSeconds);
  }
  if (candidateCount === 0) throw new Error(`every recording is shorter than one item (${itemSeconds} s)`);

  const random = new Random('label', seed);
  const indices = new Set<number>();
  while (indices.size < Math.min(count, candidateCount)) indices.add(random.integer(0, candidateCount - 1));
  const items = [...indices].map((index) => {
    const { file, firstIndex } = files.findLast(({ firstIndex }) => firstIndex <= index)!;
    return { file, start: (index - firstIndex) * itemSeconds, end: (index - firstIndex + 1) * itemSeconds };
  });
  return addTaskId({ kind: windows ? 'windows' : 'clips', definitions, items });
}

/** @throws {@link InputError} if the directory holds another task, whose answers would not match this one. */
export function writeTask(directory: string, task: Task): void {
  if (hasTask(directory) && readTask(directory).id !== task.id) {
    throw new InputError(
      directory,
      'the directory holds another task; name no recordings to resume that task, or use another directory',
    );
  }
  writeFileAtomically(join(directory, TASK_FILE), `${JSON.stringify({ format: TASK_FORMAT, ...task }, null, 1)}\n`);
}
