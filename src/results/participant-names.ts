// Events outside a batch name no participant, so the name is inferred from their source. Two people must never be
// merged because their inferred names are equal.
import { dirname, resolve } from 'node:path';
import { hasAudioExtension } from '../recordings/discovery.ts';
import { isDatabasePath } from './event-files.ts';
import { getOverlapMs, groupOverlapping } from './intervals.ts';
import { MAX_SEAM_MS } from './participant.ts';
import type { Timeline } from './timeline.ts';

const DEFAULT_NAME = 'wearer';
const DEVICE_SOURCE = /^(adb|ble|microphone)(:|$)/;
/** A conversation that ends later than this before the end of a run may not have been written yet. */
const MAX_EVENT_DELAY_MS = 120_000;

/**
 * Groups timelines by their inferred participant: the directory of a recording, a joined directory, or a device.
 * Different directories of one name, such as `P01/day1` and `P02/day1`, are different participants, named by path.
 *
 * @throws Error if files with one inferred name appear to be different people's. The message says how to name them.
 */
export function groupByInferredName(
  timelines: readonly Timeline[],
  onWarning: (message: string) => void,
): Map<string, Timeline[]> {
  const byDirectory = Map.groupBy(timelines, (timeline) => getSourceDirectory(timeline).join('/'));
  const groups = new Map<string, Timeline[]>();
  for (const [baseName, directories] of Map.groupBy(byDirectory.keys(), (path) => path.split('/').at(-1)!)) {
    // A path that ends with another is the same directory, seen from higher up.
    const distinct = directories.filter((path) => !directories.some((other) => other.endsWith(`/${path}`))).sort();
    for (const directory of directories) {
      const matches = distinct.filter((path) => `/${path}`.endsWith(`/${directory}`));
      const name =
        distinct.length > 1 ? shortenPath(matches.length === 1 ? matches[0] : directory, distinct) : baseName;
      groups.set(name, [...(groups.get(name) ?? []), ...byDirectory.get(directory)!]);
    }
    if (distinct.length > 1) {
      onWarning(
        `${distinct.length} directories are named ${baseName}, and each counts as a participant: ` +
          `${distinct.join(', ')}; to name them otherwise, give each file of events as NAME=PATH`,
      );
    }
  }
  for (const [name, group] of groups) assertOnePerson(name, group);
  return groups;
}

/** Returns the components of the path that names a timeline's participant. */
function getSourceDirectory({ header: { source } }: Timeline): string[] {
  const components = source.replace(/^replay:/, '').split(/[\\/]/);
  const directory = components.slice(0, hasAudioExtension(source) ? -1 : undefined);
  const named = directory.filter((name) => !['', '.', '..', '-'].includes(name));
  return named.length > 0 ? named : [DEFAULT_NAME];
}

/** Returns the shortest suffix of `path` that no other of `paths` has. */
function shortenPath(path: string, paths: readonly string[]): string {
  const components = path.split('/');
  const suffixes = components.map((_, i) => components.slice(-1 - i).join('/'));
  return (
    suffixes.find((suffix) => paths.every((other) => other === path || !`/${other}`.endsWith(`/${suffix}`))) ?? path
  );
}

function assertOnePerson(name: string, timelines: readonly Timeline[]): void {
  const pair = findSeparateDatabases(timelines) ?? findSimultaneousRuns(timelines);
  if (!pair) return;
  const [first, second] = pair.map(({ path }) => path);
  throw new Error(
    `${first} and ${second} name no participant, and both would count as "${name}"; give them as ` +
      `NAME1=${first} NAME2=${second} if they are two people's, or add --participant NAME if they are one's`,
  );
}

/** One database holds every run of a person, so a second one that shares no run with it may be another person's. */
function findSeparateDatabases(timelines: readonly Timeline[]): Timeline[] | undefined {
  const stored = timelines.filter(({ path, startMs, endMs }) => isDatabasePath(path) && startMs < endMs);
  const [first, ...others] = Map.groupBy(stored, ({ path }) => path).values();
  const separate = others.find((runs) => !runs.some((run) => first.some((other) => isSameRun(run, other))));
  return separate && [first[0], separate[0]];
}

/** One device cannot be in two runs at once, and a relative source in another directory is another recording. */
function findSimultaneousRuns(timelines: readonly Timeline[]): Timeline[] | undefined {
  const isAmbiguous = (a: Timeline, b: Timeline): boolean =>
    DEVICE_SOURCE.test(a.header.source) ||
    ([a, b].some((timeline) => getSourceDirectory(timeline).length === 1) &&
      dirname(resolve(a.path)) !== dirname(resolve(b.path)));
  for (const group of groupOverlapping(timelines.filter(({ startMs, endMs }) => startMs < endMs))) {
    for (const [index, a] of group.entries()) {
      for (let i = index + 1; group[i]?.startMs < a.endMs; i++) {
        const b = group[i];
        if (a.path !== b.path && getOverlapMs(a, b) > MAX_SEAM_MS && isAmbiguous(a, b) && !isSameRun(a, b))
          return [a, b];
      }
    }
  }
  return undefined;
}

/** Whether two timelines are copies or reruns of the same audio. Either may be truncated. */
function isSameRun(a: Timeline, b: Timeline): boolean {
  const includesConversations = (timeline: Timeline, other: Timeline): boolean => {
    const isTruncated = timeline.endMs < other.endMs || !timeline.isComplete;
    const finalizedUntilMs = timeline.endMs - (isTruncated ? MAX_EVENT_DELAY_MS : 0);
    return other.conversations
      .filter(({ startMs, endMs }) => startMs >= timeline.startMs && endMs <= finalizedUntilMs)
      .every((expected) => timeline.conversations.some((actual) => getOverlapMs(expected, actual) > 0));
  };
  return (
    a.header.source === b.header.source &&
    a.firstOriginMs === b.firstOriginMs &&
    includesConversations(a, b) &&
    includesConversations(b, a)
  );
}
