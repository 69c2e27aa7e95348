import { readFileSync, statSync } from 'node:fs';
import { join, parse } from 'node:path';
import { stringify } from 'csv-stringify/sync';
import { SUMMARY_FILE, type JobResult } from '../results/batch-directory.ts';
import type { Job } from './job.ts';
import { getAlternativeSuffix, JobOutputs, writeBatchFile } from './outputs.ts';

const COLUMNS = ['participant', 'source', 'files', 'status', 'start', 'seconds', 'conversations', 'reasons'];
const HEADER = stringify([COLUMNS], { bom: true });

/**
 * Writes a row for every job of a batch, whichever shard or worker ran it, and returns the path of the table. If a
 * user's own table is named `summary.csv`, that is kept, and this one is `summary.new.csv`.
 *
 * @param knownResults - Includes the failures that left no record.
 */
export async function writeSummary(
  outputDirectory: string,
  jobs: readonly Job[],
  knownResults: ReadonlyMap<Job, JobResult>,
): Promise<string> {
  const path = findSummaryPath(outputDirectory);
  const results = new Map<Job, JobResult>();
  async function readNewResults(): Promise<boolean> {
    const previousCount = results.size;
    for (const job of jobs.filter((job) => !results.has(job))) {
      const outputs = JobOutputs.forJob(job);
      const result = knownResults.get(job) ?? outputs.getResult(job);
      const editNotes = result && outputs.record ? await outputs.describeEdits() : [];
      if (result) results.set(job, { ...result, reasons: [...result.reasons, ...editNotes] });
    }
    return results.size > previousCount;
  }

  await readNewResults();
  // Another shard may finish meanwhile, and its newer summary must not stay replaced by this one.
  do {
    const rows = jobs.map((job) => {
      const { status = 'pending', start, seconds, conversations, reasons = [] } = results.get(job) ?? {};
      const { participant, source, recordings } = job;
      return [participant, source, recordings.length, status, start, seconds, conversations, reasons.join('; ')];
    });
    writeBatchFile(outputDirectory, path, HEADER + stringify(rows, { escape_formulas: true }));
  } while (await readNewResults());
  return path;
}

function findSummaryPath(outputDirectory: string): string {
  const { name, ext } = parse(SUMMARY_FILE);
  for (let attempt = 0; ; attempt++) {
    const path = join(outputDirectory, name + getAlternativeSuffix(ext, attempt));
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats || (stats.isFile() && (stats.size === 0 || readFileSync(path, 'utf8').startsWith(HEADER)))) return path;
  }
}
