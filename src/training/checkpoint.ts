import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { InputError } from '../common/errors.ts';
import { writeFileAtomically } from '../io/atomic-file.ts';
import { MANIFEST_FILE } from '../models/manifest.ts';
import type { Weights } from './networks/weights.ts';
import type { Moments } from './optimizer.ts';
import type { Schedule } from './schedule.ts';

const CHECKPOINT_FILE = 'checkpoint.bin';
const FORMAT = 1;

/** The choices that a run cannot change once it has begun. */
export type Recipe = Record<string, string | number | undefined>;

export interface Checkpoint {
  recipe: Recipe;
  /** The numbers of steps and of phases that are done. */
  step: number;
  phase: number;
  schedule: Schedule;
  weights: Weights;
  moments: Moments;
}

export function saveCheckpoint(directory: string, checkpoint: Checkpoint): void {
  writeFileAtomically(join(directory, CHECKPOINT_FILE), serialize({ format: FORMAT, ...checkpoint }), {
    isPrivate: false,
  });
}

/** Returns a directory's checkpoint, if it has one. */
export async function readCheckpoint(directory: string): Promise<Checkpoint | undefined> {
  const path = join(directory, CHECKPOINT_FILE);
  if (!existsSync(path)) return undefined;
  try {
    const { format, ...checkpoint } = deserialize(await readFile(path)) as Checkpoint & { format: unknown };
    if (format !== FORMAT)
      throw new Error(`the checkpoint's format is ${String(format)}, but this release reads ${FORMAT}`);
    return checkpoint;
  } catch (error) {
    throw new InputError(path, error);
  }
}

/** Returns the checkpoint to resume, if any. A directory that holds another run, or another model, is refused. */
export async function openCheckpoint(directory: string, recipe: Recipe): Promise<Checkpoint | undefined> {
  const checkpoint = await readCheckpoint(directory);
  if (!checkpoint) {
    if (!existsSync(join(directory, MANIFEST_FILE))) return undefined;
    throw new InputError(
      directory,
      'the directory holds a model that training would overwrite; train into another one',
    );
  }
  for (const [name, value = 'none'] of Object.entries(recipe)) {
    const original = checkpoint.recipe[name] ?? 'none';
    if (original === value) continue;
    throw new InputError(
      join(directory, CHECKPOINT_FILE),
      `the run began with ${name} ${original}, not ${value}; train into another directory`,
    );
  }
  return checkpoint;
}
