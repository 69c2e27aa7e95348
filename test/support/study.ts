import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { repeatToLength } from '../../src/dsp/arrays.ts';
import { openSink } from '../../src/live.ts';
import { writeReport } from '../../src/report/report.ts';
import { demo, sliceSeconds } from './audio.ts';
import { createTemporaryDirectory } from './command.ts';
import { encodeWav } from './wav.ts';

/** Three participants, each with a conversation, a silent file and some longer ones. */
export function createStudyDirectory(longFileCount = 2) {
  const [conversation, silence, long] = [
    encodeWav(demo),
    encodeWav(sliceSeconds(demo, 28, 38)),
    encodeWav(repeatToLength(demo, 300 * 16_000)),
  ];
  const files = ['P1', 'P2', 'P3'].flatMap((name) => [
    [`${name}/20270301_090000.wav`, conversation],
    [`${name}/20270301_100000.wav`, silence],
    ...Array.from({ length: longFileCount }, (_, i) => [`${name}/more/20270302_1${i}0000.wav`, long]),
  ]);
  return createTemporaryDirectory(Object.fromEntries(files));
}

/** Every file below a directory, including hidden ones. */
export function readDirectoryContents(directory) {
  const names = readdirSync(directory, { recursive: true }).filter((name) => statSync(join(directory, name)).isFile());
  return Object.fromEntries(names.sort().map((name) => [name, readFileSync(join(directory, name), 'utf8')]));
}

export const readCsvRows = (...path) => parse(readFileSync(join(...path)), { columns: true, bom: true });

/** The events of a timeline as JSON Lines, with each given as [type, start, end, fields]. */
export function formatEventLines(begin, clock, events) {
  const source = begin.source ?? 'watch';
  const defaults = {
    window: { label: 'ambient', heardSeconds: 30 },
    conversation: {
      turns: 4,
      wearerSeconds: 30,
      partnerSeconds: 10,
      setting: 'bar',
      substantive: true,
      engagement: 'high',
    },
  };
  return [
    { type: 'begin', source, schema: 1, timezone: clock.timezone, ...begin },
    ...events.map(([type, start, end, fields]) => ({
      type,
      source,
      start,
      end,
      ...defaults[type],
      ...fields,
      at: clock.iso(start),
    })),
  ]
    .map((event) => `${JSON.stringify(event)}\n`)
    .join('');
}

export const createWindows = (from, to) =>
  Array.from({ length: (to - from) / 30 }, (_, i) => ['window', from + 30 * i, from + 30 * i + 30]);

/**
 * Reports on a directory, or on one that is created with `files`. `problems` has the errors and warnings.
 * `options.inputs` are paths in the directory.
 */
export async function createReport(files, { inputs = [''], ...options } = {}) {
  const directory = typeof files === 'string' ? files : createTemporaryDirectory(files);
  const [out, problems] = [createTemporaryDirectory(), []];
  const addProblem = (problem) => problems.push(problem.message ?? problem);
  const segments = options.segments && { ...options.segments, path: join(directory, options.segments.path) };
  const paths = inputs.map((name) => join(directory, name));
  const { correctionCount } = await writeReport(paths, out, {
    onError: addProblem,
    onWarning: addProblem,
    ...options,
    segments,
  });
  const names = ['daily', 'hourly', 'conversations', 'dictionary', ...(segments ? ['segments'] : [])];
  const tables = Object.fromEntries(names.map((name) => [name, readCsvRows(out, `${name}.csv`)]));
  return { ...tables, problems, correctionCount, methods: readFileSync(join(out, 'methods.md'), 'utf8') };
}

/** Writes JSON Lines to an SQLite sink. */
export async function writeDatabase(path, lines) {
  const sink = await openSink(path);
  for (const line of lines.trim().split('\n')) await sink.write(JSON.parse(line));
  await sink.close();
}
