import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { InputError } from '../common/errors.ts';
import { formatCount } from '../common/text.ts';
import { compareNaturally } from '../recordings/discovery.ts';
import {
  EVENTS_EXTENSION,
  findBatchDirectory,
  getJobName,
  readBatchIndex,
  readJobRecord,
  type IndexedJob,
} from './batch-directory.ts';
import { findEventFiles, readEventFile } from './event-files.ts';
import { groupByInferredName } from './participant-names.ts';
import { mergeTimelines, type MergeOptions, type Participant } from './participant.ts';
import { MissingClockError, Timeline } from './timeline.ts';

/** A message lists at most this many paths. */
const MAX_LISTED_PATHS = 10;

/** A JSON Lines file, an SQLite sink, or a directory of them, and optionally whose events it holds. */
export interface ResultsInput {
  path: string;
  participant?: string;
}

export interface ResultsOptions extends MergeOptions {
  /** Everything is this one person's, unless its input names another. */
  participant?: string;
  /** Called for an input that could not be read to its end. What precedes the error, and other inputs, are used. */
  onError: (error: InputError) => void;
  /** Called before each file is read, with the fraction of all files that have been read. */
  onProgress?: (fraction: number, path: string) => void;
}

interface EventFile extends ResultsInput {
  /** The batch job that wrote it. */
  job?: IndexedJob;
}

/**
 * The stored events of a study, by participant. A batch's directory holds the jobs of its last batch only, and those
 * are read one participant at a time. Other files are read when the results are opened, since only their events say
 * whose they are.
 */
export class StoredResults {
  private readonly options: ResultsOptions;
  private readonly participants = new Map<string, { timelines: Timeline[]; unreadFiles: EventFile[] }>();
  private readonly batchIndexes = new Map<string, Promise<IndexedJob[]>>();
  private fileCount = 0;
  private readFileCount = 0;

  private constructor(options: ResultsOptions) {
    this.options = options;
  }

  /**
   * Finds the events of `inputs`. Whatever is left out goes to `options.onWarning` or `options.onError`.
   *
   * @throws Error if the inputs of two people cannot be told apart. The message says how to name them.
   */
  static async open(inputs: readonly (string | ResultsInput)[], options: ResultsOptions): Promise<StoredResults> {
    const results = new StoredResults(options);
    const files: EventFile[][] = [];
    for (const input of inputs) {
      const { path, participant = options.participant } = typeof input === 'string' ? { path: input } : input;
      files.push(await results.findFiles({ path, participant }));
    }
    await results.addFiles(files.flat());
    return results;
  }

  /** In natural order. It includes the participants of a batch whose jobs all failed. */
  get participantNames(): string[] {
    return [...this.participants.keys()].sort((a, b) => compareNaturally(a, b) || (a < b ? -1 : 1));
  }

  /** The absolute paths of the batch directories that hold any of the inputs, or lie within them. */
  get batchDirectories(): string[] {
    return [...this.batchIndexes.keys()];
  }

  /** Reads and merges one participant's timelines. The result is not cached. An unknown name has no data. */
  async readParticipant(name: string): Promise<Participant> {
    const { timelines = [], unreadFiles = [] } = this.participants.get(name) ?? {};
    const allTimelines = [...timelines];
    for (const file of unreadFiles) allTimelines.push(...(await this.readTimelines(file)));
    return mergeTimelines(name, allTimelines, this.options);
  }

  private getParticipant(name: string): { timelines: Timeline[]; unreadFiles: EventFile[] } {
    return this.participants.getOrInsertComputed(name, () => ({ timelines: [], unreadFiles: [] }));
  }

  private async findFiles({ path, participant }: ResultsInput): Promise<EventFile[]> {
    const { onError, onWarning } = this.options;
    const ownBatch = findBatchDirectory(path);
    const paths = await findEventFiles(path, (error) => {
      // A batch whose jobs all failed has no events, and its participants are still listed.
      if (!(ownBatch && error.input === path)) onError(error);
    });
    const batchesByDirectory = new Map<string, string | undefined>();
    const byBatch = Map.groupBy(paths, (file) =>
      batchesByDirectory.getOrInsertComputed(dirname(file), findBatchDirectory),
    );
    if (ownBatch && !byBatch.has(ownBatch)) byBatch.set(ownBatch, []);

    const files: EventFile[][] = [];
    for (const [directory, batchPaths] of byBatch) {
      const jobs = directory ? await this.batchIndexes.getOrInsertComputed(directory, readBatchIndex) : [];
      const jobPaths = new Map(jobs.map((job) => [join(directory!, job.name + EVENTS_EXTENSION), job]));
      const { orphans = [], others = [] } = Object.groupBy(
        batchPaths.filter((file) => !jobPaths.has(resolve(file))),
        (file) => (directory && getJobName(directory, file) !== undefined ? 'orphans' : 'others'),
      );
      if (orphans.length > 0) {
        const count = formatCount(orphans.length, 'result');
        onWarning(`left out ${count} of recordings that the last batch did not have: ${listPaths(orphans)}`);
      }
      const ownJobs = [...jobPaths].filter(([jobPath]) => join(jobPath, sep).startsWith(join(resolve(path), sep)));
      const jobFiles = ownJobs.map(([path, job]) => ({ path, job, participant: participant ?? job.participant }));
      for (const file of jobFiles) this.getParticipant(file.participant);
      files.push(
        others.map((path) => ({ path, participant })),
        selectUsableJobs(directory!, jobFiles, onWarning),
      );
    }
    return files.flat();
  }

  private async addFiles(files: readonly EventFile[]): Promise<void> {
    const unnamed: Timeline[] = [];
    this.fileCount = files.length;
    for (const file of files) {
      if (file.job) this.getParticipant(file.participant!).unreadFiles.push(file);
      else {
        for (const timeline of await this.readTimelines(file)) {
          const name = file.participant ?? timeline.header.participant;
          (name === undefined ? unnamed : this.getParticipant(String(name)).timelines).push(timeline);
        }
      }
    }
    for (const [name, timelines] of groupByInferredName(unnamed, this.options.onWarning)) {
      for (const timeline of timelines) this.getParticipant(name).timelines.push(timeline);
    }
  }

  private async readTimelines({ path, job }: EventFile): Promise<Timeline[]> {
    const { onError, onWarning, onProgress } = this.options;
    onProgress?.(Math.min(1, this.readFileCount++ / this.fileCount), path);
    const timelines = await readTimelines(path, onError, onWarning);
    for (const timeline of timelines) if (job?.recordings) locateRecordings(timeline, job.recordings);
    return timelines;
  }
}

/** Gives a timeline's recordings the paths and channels that the last batch saw. The study may have moved since it ran. */
function locateRecordings({ recordings, firstOriginMs }: Timeline, files: NonNullable<IndexedJob['recordings']>): void {
  if (recordings.length === 0 && files.length === 1 && firstOriginMs !== undefined)
    recordings.push({ path: files[0].path, startMs: firstOriginMs, originMs: firstOriginMs });
  const filesByName = Map.groupBy(files, ({ path }) => basename(path));
  for (const recording of recordings) {
    const components = recording.path.split(sep).reverse();
    const countSharedComponents = ({ path }: { path: string }): number =>
      [...path.split(sep).reverse(), sep].findIndex((component, i) => component !== components[i]);
    const candidates = filesByName.get(components[0]) ?? [];
    Object.assign(recording, candidates.toSorted((a, b) => countSharedComponents(b) - countSharedComponents(a)).at(0));
  }
}

/** Returns the jobs that have events, other than those of an earlier batch that have not run again. */
function selectUsableJobs<File extends Required<EventFile>>(
  directory: string,
  files: readonly File[],
  onWarning: (message: string) => void,
): File[] {
  const byState = Object.groupBy(files, ({ path, job }) => {
    const record = readJobRecord(directory, job.name);
    if (!record || (job.key !== undefined && record.key !== job.key)) return 'pending';
    if (record.status === 'failed') return existsSync(path) ? 'partial' : 'failed';
    return 'done';
  });
  const messages = {
    pending: 'that the batch has not run',
    failed: 'that failed',
    partial: 'that failed, whose partial or earlier results are used',
  };
  for (const state of ['pending', 'failed', 'partial'] as const) {
    const sources = byState[state]?.map(({ job }) => job.source);
    if (sources)
      onWarning(`${directory} has ${formatCount(sources.length, 'job')} ${messages[state]}: ${listPaths(sources)}`);
  }
  return [...(byState.done ?? []), ...(byState.partial ?? [])];
}

function listPaths(paths: readonly string[]): string {
  const omittedCount = paths.length - MAX_LISTED_PATHS;
  return paths.slice(0, MAX_LISTED_PATHS).join(', ') + (omittedCount > 0 ? ` and ${omittedCount} more` : '');
}

/** Reads every timeline of a file. One with no clock times is skipped, and any other error ends the file. */
async function readTimelines(
  path: string,
  onError: ResultsOptions['onError'],
  onWarning: ResultsOptions['onWarning'],
): Promise<Timeline[]> {
  const timelines = new Set<Timeline>();
  const openRuns = new Map<string | number, Timeline>();
  await readEventFile(path, {
    onWarning,
    onEvent(event, runKey) {
      let timeline = openRuns.get(runKey);
      if (event.type === 'begin' || !timeline) {
        timeline = new Timeline(event.type === 'begin' ? event : { source: event.source }, path);
        openRuns.set(runKey, timeline);
        timelines.add(timeline);
      }
      if (event.type === 'end') {
        timeline.isComplete = true;
        openRuns.delete(runKey);
      }
      try {
        if (timelines.has(timeline)) timeline.addEvent(event);
      } catch (error) {
        if (!(error instanceof MissingClockError && timeline.firstOriginMs === undefined)) throw error;
        timelines.delete(timeline);
        onError(new InputError(path, error));
      }
    },
  }).catch(onError);
  for (const timeline of timelines) timeline.close();
  return [...timelines];
}
