import { readdirSync, readFileSync, rmdirSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { getRecordPath, listStoredJobNames, STATE_DIRECTORY, type JobRecord } from '../results/batch-directory.ts';
import type { Job } from './job.ts';
import { JobOutputs } from './outputs.ts';

const RECORD_FILE = /^[\da-f]{24}\.json$/;

/** Returns the sorted names of the jobs of earlier batches that have a record in `outputDirectory`, and are not in `jobs`. */
export async function findOrphans(outputDirectory: string, jobs: readonly Job[]): Promise<string[]> {
  const currentPaths = new Set(jobs.map(({ name }) => getRecordPath(outputDirectory, name)));
  const isOrphan = (recordPath: string): boolean => !currentPaths.has(recordPath);
  const names = readdirSync(join(outputDirectory, STATE_DIRECTORY))
    .filter((name) => RECORD_FILE.test(name))
    .map((name) => join(outputDirectory, STATE_DIRECTORY, name))
    .filter(isOrphan)
    .map(readRecordName);
  // A record of release 0.2.0 does not hold its name, so that is found through its events.
  if (names.includes(undefined)) names.push(...(await listStoredJobNames(outputDirectory)));
  const orphans = names.filter((name) => name !== undefined && isOrphan(getRecordPath(outputDirectory, name)));
  return [...new Set(orphans as string[])].sort();
}

/** Deletes the outputs of orphans, and the directories that this empties. Returns the edited files, which are kept. */
export async function pruneOrphans(outputDirectory: string, names: readonly string[]): Promise<string[]> {
  const editedPaths: string[] = [];
  for (const name of names) {
    const outputs = new JobOutputs(outputDirectory, name);
    editedPaths.push(...(await outputs.remove()));
    removeEmptyDirectories(dirname(outputs.getPath('')), outputDirectory);
  }
  return editedPaths.map((path) => relative(outputDirectory, path));
}

function readRecordName(path: string): string | undefined {
  try {
    return (JSON.parse(readFileSync(path, 'utf8')) as JobRecord).name;
  } catch {
    return undefined;
  }
}

function removeEmptyDirectories(directory: string, outputDirectory: string): void {
  try {
    for (let path = directory; relative(outputDirectory, path) !== ''; path = dirname(path)) rmdirSync(path);
  } catch {
    // The directory holds other files.
  }
}
