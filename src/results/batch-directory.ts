// The bookkeeping in a batch's results directory, which `batch` writes and `report` and `review` read.
import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { InputError } from '../common/errors.ts';
import type { BeginEvent } from '../common/events.ts';
import { unescapeFormula } from '../io/csv.ts';
import { readTable } from '../io/table.ts';
import { findEventFiles } from './event-files.ts';

export const STATE_DIRECTORY = '.talkspan';
export const SUMMARY_FILE = 'summary.csv';
export const EVENTS_EXTENSION = '.jsonl';

/** The outcome of a job. */
export interface JobResult {
  /** `empty` succeeded and detected no conversation. */
  status: 'done' | 'empty' | 'failed';
  /** The clock time of its first window, if it has one. */
  start?: string;
  seconds: number;
  conversations: number;
  /** Why it is empty or failed, then any warnings. */
  reasons: string[];
}

/** What a job stores when it has run. */
export interface JobRecord extends JobResult {
  /** Absent in release 0.2.0. */
  name?: string;
  /** The key of the job that ran. */
  key: string;
  /** Each output of this and earlier runs as it was written, by what follows the job's name in its path. */
  outputs?: Record<string, { bytes: number; sha256: string }>;
  /** What release 0.2.0 stored in place of `outputs`: their sizes in bytes. */
  sizes?: (number | null)[];
}

/** A job of the last batch that ran in a directory. */
export interface IndexedJob {
  /** The path of its outputs in the directory, with forward slashes and no extension. */
  name: string;
  participant: string;
  source: string;
  /** A hash of everything that its outputs depend on. Unknown for release 0.2.0. */
  key?: string;
  /** Its files, by absolute path. Unknown for release 0.2.0. */
  recordings?: { path: string; channel?: number; track?: number }[];
}

/** Returns the path of the list of jobs, which each batch replaces before it runs them. */
export const getIndexPath = (directory: string): string => join(directory, STATE_DIRECTORY, 'index.json');

/** Returns the path of a job's record. An output that has a record was written by a batch. */
export const getRecordPath = (directory: string, jobName: string): string =>
  join(directory, STATE_DIRECTORY, `${hash('sha256', jobName).slice(0, 24)}.json`);

/** Returns undefined if the job has no readable record. */
export function readJobRecord(directory: string, jobName: string): JobRecord | undefined {
  try {
    return JSON.parse(readFileSync(getRecordPath(directory, jobName), 'utf8')) as JobRecord;
  } catch {
    return undefined;
  }
}

/** Returns the absolute path of the results directory that is or contains `path`, if there is one. */
export function findBatchDirectory(path: string): string | undefined {
  const directory = resolve(path);
  if (existsSync(join(directory, STATE_DIRECTORY))) return directory;
  return dirname(directory) === directory ? undefined : findBatchDirectory(dirname(directory));
}

/** Returns the name of the job that wrote a file of events in `directory`, or undefined if no batch wrote it. */
export function getJobName(directory: string, eventsPath: string): string | undefined {
  if (!eventsPath.endsWith(EVENTS_EXTENSION)) return undefined;
  const name = relative(directory, eventsPath).replaceAll(sep, '/').slice(0, -EVENTS_EXTENSION.length);
  return existsSync(getRecordPath(directory, name)) ? name : undefined;
}

/** Returns the names of all jobs, of the last batch or an earlier one, that have events in `directory`. */
export async function listStoredJobNames(directory: string): Promise<string[]> {
  const paths = await findEventFiles(directory, () => {});
  return paths.flatMap((path) => getJobName(directory, path) ?? []);
}

/**
 * Reads the jobs of the last batch that ran in `directory`.
 *
 * @throws {@link InputError} if the index is damaged.
 */
export async function readBatchIndex(directory: string): Promise<IndexedJob[]> {
  const path = getIndexPath(directory);
  if (!existsSync(path)) return inferBatchIndex(directory);
  try {
    return (JSON.parse(readFileSync(path, 'utf8')) as { jobs: IndexedJob[] }).jobs;
  } catch (cause) {
    throw new InputError(path, new Error('the list of jobs is damaged; run the batch again', { cause }));
  }
}

/** Release 0.2.0 wrote no index, but its summary has the participant and source of each job of the last batch. */
async function inferBatchIndex(directory: string): Promise<IndexedJob[]> {
  const stored: IndexedJob[] = [];
  for (const name of await listStoredJobNames(directory)) {
    const { participant = name, source = name } = await readBeginEvent(join(directory, name + EVENTS_EXTENSION));
    stored.push({ name, participant, source });
  }
  const rows = await readTable(join(directory, SUMMARY_FILE), ['participant', 'source', 'status']).catch(() => {});
  if (!rows) return stored;

  const getKey = ({ participant, source }: Omit<IndexedJob, 'name'>): string => `${participant}\n${source}`;
  const storedByKey = Map.groupBy(stored, getKey);
  const listed = rows.map((row) => ({
    participant: unescapeFormula(row.getText('participant')),
    source: unescapeFormula(row.getText('source')),
  }));
  return [...Map.groupBy(listed, getKey)].flatMap(
    ([key, [job]]) => storedByKey.get(key) ?? { ...job, name: job.source },
  );
}

async function readBeginEvent(path: string): Promise<Partial<BeginEvent>> {
  try {
    await using file = await open(path);
    const { buffer, bytesRead } = await file.read();
    return { ...(JSON.parse(buffer.toString('utf8', 0, bytesRead).split('\n', 1)[0]) as BeginEvent) };
  } catch {
    // Reading the whole file reports the error, with its line.
    return {};
  }
}
