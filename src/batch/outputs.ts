// A job's outputs are renamed into place, and then its record, which has their hashes. A file that does not match the
// record is a user's work, and is never replaced or deleted.
import { createHash } from 'node:crypto';
import { createReadStream, existsSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { AtomicFile, removeTemporaryFiles, writeFileAtomically } from '../io/atomic-file.ts';
import {
  EVENTS_EXTENSION,
  getRecordPath,
  readJobRecord,
  STATE_DIRECTORY,
  type JobRecord,
  type JobResult,
} from '../results/batch-directory.ts';
import { FORMAT_NAMES, FORMATS } from '../sinks/formats.ts';
import type { Job } from './job.ts';

/** Copying a directory leaves the modification times of its files about this far apart. */
const COPY_TOLERANCE_MS = 2_000;

const getTemporaryDirectory = (outputDirectory: string): string => join(outputDirectory, STATE_DIRECTORY, 'tmp');

/** Replaces a file in the output directory. It is not flushed to the device, since a batch can compute it again. */
export function writeBatchFile(outputDirectory: string, path: string, content: string): void {
  writeFileAtomically(path, content, { isDurable: false, temporaryDirectory: getTemporaryDirectory(outputDirectory) });
}

/**
 * Returns the suffix to use when a user's file has the ones before: `.TextGrid` for attempt 0, then `.new.TextGrid`,
 * `.new2.TextGrid` and so on. For events it is `.jsonl.edited`, which no report reads.
 */
export function getAlternativeSuffix(extension: string, attempt: number): string {
  if (attempt === 0) return extension;
  const number = attempt > 1 ? attempt : '';
  return extension === EVENTS_EXTENSION ? `${extension}.edited${number}` : `.new${number}${extension}`;
}

/** The files that one job name has in an output directory. Each is identified by the suffix that follows the name. */
export class JobOutputs {
  readonly record?: JobRecord;
  private readonly directory: string;
  private readonly name: string;

  constructor(directory: string, name: string) {
    this.directory = directory;
    this.name = name;
    this.record = readJobRecord(directory, name);
  }

  static forJob({ settings, name }: Job): JobOutputs {
    return new JobOutputs(settings.outputDirectory, name);
  }

  /** Returns the stored result of exactly this job, unless an output of it is missing or its events changed size. */
  getResult(job: Job): JobResult | undefined {
    if (this.record?.key !== job.key) return undefined;
    const { status, start, seconds, conversations, reasons, outputs } = this.record;
    const isIntact = (extension: string): boolean => {
      const [actualBytes, expectedBytes] = [this.getSize(extension), outputs?.[extension]?.bytes];
      return actualBytes === expectedBytes
        ? actualBytes !== undefined
        : extension !== EVENTS_EXTENSION && !!actualBytes;
    };
    return status === 'failed' || getExtensions(job).every(isIntact)
      ? { status, start, seconds, conversations, reasons }
      : undefined;
  }

  /** Returns the suffixes of the outputs that exist. */
  listSuffixes(): string[] {
    const { outputs } = this.record ?? {};
    const suffixes = outputs ? Object.keys(outputs) : FORMAT_NAMES.map((format) => FORMATS[format].extension);
    return suffixes.filter((suffix) => existsSync(this.getPath(suffix)));
  }

  /** Returns a note for each output that was edited. To be quick, it does not hash files older than the record. */
  async describeEdits(): Promise<string[]> {
    const notes: string[] = [];
    for (const suffix of this.listSuffixes()) {
      const isUntouched = this.getSize(suffix) === this.record?.outputs?.[suffix]?.bytes && this.getAgeMs(suffix) >= 0;
      const isNoted = this.record?.reasons.some((reason) => reason.startsWith(`${this.name}${suffix} was edited`));
      if (!isUntouched && !isNoted && (await this.isUserFile(suffix)))
        notes.push(`${this.name}${suffix} was edited, and is kept`);
    }
    return notes;
  }

  /** Creates a temporary file for each format of the job. */
  createFiles(job: Job): AtomicFile[] {
    const options = { isDurable: false, temporaryDirectory: getTemporaryDirectory(this.directory) };
    return getExtensions(job).map((extension) => new AtomicFile(this.getPath(extension), options));
  }

  /**
   * Moves new outputs into place and writes the record. Each user's file that is in the way adds a reason to `result`.
   *
   * @param files - From `createFiles`. With none, the outputs of an earlier run stay.
   */
  async commit(job: Job, result: JobResult, files: readonly AtomicFile[] = []): Promise<void> {
    const { outputs: earlierOutputs, sizes } = this.record ?? {};
    const outputs = { ...earlierOutputs };
    const extensions = getExtensions(job);
    const targets: string[] = [];
    for (const [index] of files.entries()) targets.push(await this.findTargetSuffix(extensions[index]));

    // A process that is killed between the renames must not leave the earlier result valid.
    if (this.record && files.length > 0) this.writeRecord({ ...this.record, key: '' });
    for (const [index, file] of files.entries()) {
      const [extension, target] = [extensions[index], targets[index]];
      // Reports read the events at their usual path, so there the user's file moves aside.
      const [newSuffix, userSuffix] = extension === EVENTS_EXTENSION ? [extension, target] : [target, extension];
      const hasConflict = target !== extension;
      if (hasConflict && userSuffix === target) renameSync(this.getPath(extension), this.getPath(userSuffix));
      file.commit(newSuffix === extension ? undefined : this.getPath(newSuffix));

      if (hasConflict && (await this.isRedundant(userSuffix, newSuffix))) {
        // An interrupted run or copy left the file in the way, and it holds no edit.
        renameSync(this.getPath(newSuffix), this.getPath(extension));
        rmSync(this.getPath(target), { force: true });
        outputs[extension] = await this.describeFile(extension);
        continue;
      }
      outputs[newSuffix] = await this.describeFile(newSuffix);
      if (!hasConflict) continue;
      const outcome =
        userSuffix === target ? `is kept as ${this.name}${target}` : `is kept; the new one is ${this.name}${target}`;
      result.reasons.push(`${this.name}${extension} was edited, and ${outcome}`);
    }
    const contents = files.length > 0 ? { outputs } : { outputs: earlierOutputs, sizes };
    this.writeRecord({ name: this.name, key: job.key, ...contents, ...result });
    const paths = extensions.map((extension) => this.getPath(extension));
    removeTemporaryFiles(getTemporaryDirectory(this.directory), [...paths, getRecordPath(this.directory, this.name)]);
  }

  /** Deletes the outputs and the record, but not edited outputs. Returns the paths of those that are kept. */
  async remove(): Promise<string[]> {
    const editedPaths: string[] = [];
    for (const suffix of this.listSuffixes()) {
      if (await this.isUserFile(suffix)) editedPaths.push(this.getPath(suffix));
      else rmSync(this.getPath(suffix));
    }
    // Without its record, a file of events would count in a report as one that no batch wrote.
    if (!existsSync(this.getPath(EVENTS_EXTENSION))) rmSync(getRecordPath(this.directory, this.name), { force: true });
    return editedPaths;
  }

  getPath(suffix: string): string {
    return join(this.directory, this.name + suffix);
  }

  private writeRecord(record: JobRecord): void {
    writeBatchFile(this.directory, getRecordPath(this.directory, this.name), JSON.stringify(record));
  }

  /** Returns `extension`, or another suffix if a user's file has that one. */
  private async findTargetSuffix(extension: string): Promise<string> {
    for (let attempt = 0; ; attempt++) {
      const suffix = getAlternativeSuffix(extension, attempt);
      if (!(await this.isUserFile(suffix))) return suffix;
    }
  }

  /** Whether a file exists, with content that no batch wrote. */
  private async isUserFile(suffix: string): Promise<boolean> {
    const bytes = this.getSize(suffix);
    if (!bytes) return false;
    const { outputs, sizes } = this.record ?? {};
    if (sizes)
      return !sizes.includes(bytes) || (suffix !== EVENTS_EXTENSION && this.getAgeMs(suffix) < -COPY_TOLERANCE_MS);
    const expected = outputs?.[suffix];
    return bytes !== expected?.bytes || (await this.describeFile(suffix)).sha256 !== expected.sha256;
  }

  /** Whether a file equals the new output or, for events, is a truncated copy of it. */
  private async isRedundant(suffix: string, newSuffix: string): Promise<boolean> {
    const { bytes, sha256 } = await this.describeFile(suffix);
    return sha256 === (await this.describeFile(newSuffix, newSuffix === EVENTS_EXTENSION ? bytes : Infinity)).sha256;
  }

  private async describeFile(suffix: string, maxBytes = Infinity): Promise<{ bytes: number; sha256: string }> {
    const hash = createHash('sha256');
    const stream = createReadStream(this.getPath(suffix), { end: maxBytes - 1 });
    for await (const chunk of stream) hash.update(chunk as Buffer);
    return { bytes: stream.bytesRead, sha256: hash.digest('hex') };
  }

  private getSize(suffix: string): number | undefined {
    return statSync(this.getPath(suffix), { throwIfNoEntry: false })?.size;
  }

  /** How long before the record a file was last modified. */
  private getAgeMs(suffix: string): number {
    return statSync(getRecordPath(this.directory, this.name)).mtimeMs - statSync(this.getPath(suffix)).mtimeMs;
  }
}

/** A failed job runs again, since the cause may have gone. */
export const isFinished = (result?: JobResult): result is JobResult =>
  result !== undefined && result.status !== 'failed';

const getExtensions = ({ settings }: Job): string[] => settings.formats.map((format) => FORMATS[format].extension);
