import { hash } from 'node:crypto';
import { statSync } from 'node:fs';
import { posix } from 'node:path';
import { formatTimeZone, parseTimeZone } from '../common/clock.ts';
import { sum } from '../dsp/arrays.ts';
import { VERSION } from '../common/version.ts';
import type { DetectOptions } from '../operators/detect.ts';
import type { Recording, TimeOptions } from '../recordings/timeline.ts';
import type { FormatName } from '../sinks/formats.ts';
import type { Entry } from './entries.ts';

/** A model that each worker loads for itself. */
export interface ModelReference {
  /** The default is the bundled model. */
  directory?: string;
  hash: string;
}

/** What all jobs of a batch share. Paths are absolute, so that a worker in any directory can use them. */
export interface BatchSettings extends Omit<TimeOptions, 'timezone'> {
  outputDirectory: string;
  /** The first is `jsonl`. */
  formats: FormatName[];
  /** Whether each job is all files of a participant, or one file. */
  isJoined: boolean;
  /** Only options that are plain data. */
  detect: Omit<DetectOptions, 'model' | 'contextModel'>;
  model: ModelReference;
  contextModel?: ModelReference;
}

/** One timeline to detect, as plain data. */
export interface Job {
  /** The path of its outputs in the output directory, with forward slashes and no extension. */
  name: string;
  source: string;
  participant: string;
  timezone: string;
  recordings: (Recording & { bytes: number })[];
  settings: BatchSettings;
  /** The release that planned it. */
  version: string;
  /** A hash of everything that its outputs depend on. */
  key: string;
}

type ZonedEntry = Entry & { timezone: string };

/**
 * Creates a job for each recording or, if `settings.isJoined`, for each participant and time zone.
 *
 * @param defaultTimezone - For entries that name no zone. The default is the system's zone.
 */
export function planJobs(entries: readonly Entry[], settings: BatchSettings, defaultTimezone?: string): Job[] {
  const zoneNames = new Map<string | undefined, string>();
  const zonedEntries = entries.map((entry) => ({
    ...entry,
    timezone: zoneNames.getOrInsertComputed(entry.timezone ?? defaultTimezone, (name) =>
      formatTimeZone(parseTimeZone(name)),
    ),
  }));
  if (!settings.isJoined)
    return zonedEntries.map((entry) => createJob(getOutputName(entry), entry.name, [entry], settings));
  return [...Map.groupBy(zonedEntries, ({ participant }) => participant)].flatMap(([participant, ownEntries]) => {
    const byZone = Map.groupBy(ownEntries, ({ timezone }) => timezone);
    return [...byZone].map(([zone, group]) =>
      createJob(escapeFileName(byZone.size > 1 ? `${participant} ${zone}` : participant), participant, group, settings),
    );
  });
}

/** Returns the total size of a job's recordings. */
export const getJobBytes = ({ recordings }: Job): number => sum(recordings.map(({ bytes }) => bytes));

function createJob(name: string, source: string, entries: readonly ZonedEntry[], settings: BatchSettings): Job {
  const { participant, timezone } = entries[0];
  const { formats, detect, namePattern, recorderZone, model, contextModel } = settings;
  const stats = entries.map(({ path }) => readFileStats(path));
  const inputs = entries.map(({ name, start, channel, track }, i) => [
    name,
    start,
    channel,
    track,
    stats[i].size,
    stats[i].mtimeMs,
  ]);
  const options = [formats, detect, namePattern, recorderZone, model.hash, contextModel?.hash];
  return {
    ...{ name, source, participant, timezone, settings, version: VERSION },
    recordings: entries.map(({ path, start, channel, track }, i) => ({
      path,
      start,
      channel,
      track,
      bytes: stats[i].size,
    })),
    key: hash('sha256', JSON.stringify([VERSION, name, participant, timezone, inputs, options])),
  };
}

/** Percent-encodes whatever would make a name more, or other, than one visible component of a path. */
function escapeFileName(name: string): string {
  const encodeCharacter = (character: string): string => `%${character.charCodeAt(0).toString(16).padStart(2, '0')}`;
  return name.replace(/^\.|[%/\\:*?"<>|\p{Cc}]/gu, encodeCharacter);
}

/** Outputs mirror the study's directory. Those of a recording outside it go under its participant. */
function getOutputName({ name, path, participant, channel, track }: Entry): string {
  const isOutside = name.startsWith('../') || /^\w:\//.test(name);
  const outputName = isOutside
    ? `${escapeFileName(participant)}/${hash('sha256', path).slice(0, 8)}-${posix.basename(name)}`
    : name;
  return `${outputName}${track === undefined ? '' : `.track${track}`}${channel === undefined ? '' : `.${channel}`}`;
}

/** A file that cannot be accessed fails when its job runs, with the cause. */
function readFileStats(path: string): { size: number; mtimeMs: number } {
  try {
    return statSync(path);
  } catch {
    return { size: 0, mtimeMs: 0 };
  }
}
