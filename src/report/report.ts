import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { formatTimeZone } from '../common/clock.ts';
import { AtomicFile } from '../io/atomic-file.ts';
import { formatCsv } from '../io/csv.ts';
import { StoredResults, type ResultsInput, type ResultsOptions } from '../results/stored-results.ts';
import { computeActivity, type Activity } from './activity.ts';
import { CONVERSATION_COLUMNS, formatConversationRows } from './conversation-table.ts';
import { StudyCorrections } from './corrections.ts';
import type { ColumnDefinition } from './columns.ts';
import { DiaryWriter } from './diary.ts';
import {
  createEmptyRow,
  DAILY_KEY_COLUMNS,
  formatFeatureTable,
  HOURLY_KEY_COLUMNS,
  measureDays,
  type FeatureTable,
} from './feature-table.ts';
import { listFeatures } from './features.ts';
import { Methods } from './methods.ts';
import { Segments, type SegmentOptions } from './segments.ts';

const SEGMENTS_FILE = 'segments.csv';

export interface ReportOptions extends ResultsOptions {
  /** Adds `segments.csv`. */
  segments?: SegmentOptions;
  /** Whether every recording is a sample, or none. By default a schedule of short clips is detected. */
  isSampled?: boolean;
}

export interface ReportSummary {
  /** The files that were written. */
  paths: string[];
  /** How many corrections were applied. */
  correctionCount: number;
}

/**
 * Writes the tables, data dictionary, methods paragraph and diary of stored events. No file of an earlier report is
 * replaced until all are complete.
 *
 * @throws Error if there is nothing to report, if two people's inputs cannot be told apart, if the table of segments
 * or corrections has a mistake, or if `outputDirectory` cannot be written.
 */
export async function writeReport(
  inputs: readonly (string | ResultsInput)[],
  outputDirectory: string,
  options: ReportOptions,
): Promise<ReportSummary> {
  const notes: string[] = [];
  const onWarning = (message: string): void => (notes.push(message), options.onWarning(message));
  const onError: ReportOptions['onError'] = (error) => (notes.push(error.message), options.onError(error));
  const segments = options.segments && (await Segments.read(options.segments));
  checkSegmentsOutput(join(outputDirectory, SEGMENTS_FILE), options);
  const results = await StoredResults.open(inputs, { ...options, onWarning, onError });
  const { participantNames, batchDirectories } = results;
  const inputPaths = inputs.map((input) => (typeof input === 'string' ? input : input.path));
  const corrections = await StudyCorrections.read([...inputPaths, ...batchDirectories], participantNames);

  using files = new ReportFiles(outputDirectory);
  const daily: FeatureTable = { keyColumns: DAILY_KEY_COLUMNS, rows: [] };
  const hourly: FeatureTable = { keyColumns: HOURLY_KEY_COLUMNS, rows: [] };
  const contextLabels = new Set<string>();
  const methods = new Methods();
  const diary = new DiaryWriter(files.open('diary.html'));
  const conversationsFile = files.open('conversations.csv');
  conversationsFile.write(formatCsv([CONVERSATION_COLUMNS.map(({ name }) => name)]));
  const unmeasuredSegments = segments?.groupByParticipant(participantNames) ?? new Map<string, never[]>();

  for (const name of participantNames) {
    const participant = await results.readParticipant(name);
    const activity = computeActivity(participant, corrections.selectForParticipant(participant), options.isSampled);
    const dayRows = measureDays(activity);
    for (const rows of dayRows) {
      daily.rows.push(rows.daily);
      hourly.rows.push(...rows.hourly);
    }
    if (dayRows.length === 0) daily.rows.push(createEmptyRow(activity, DAILY_KEY_COLUMNS));
    for (const label of activity.contexts.keys()) contextLabels.add(label);
    conversationsFile.write(formatConversationRows(activity));
    diary.addParticipant(activity, dayRows);
    methods.addParticipant(activity);
    segments?.measure(unmeasuredSegments.get(name) ?? [], activity, options.timezone);
    unmeasuredSegments.delete(name);
    describeSplitDates(activity).forEach(onWarning);
  }
  if (hourly.rows.length === 0 && batchDirectories.length === 0)
    throw new Error('there is no audio with a clock time to report on');
  for (const [name, participantSegments] of unmeasuredSegments) {
    segments!.measure(participantSegments, computeActivity(await results.readParticipant(name), []), options.timezone);
    onWarning(
      participantSegments[0].row.createError(`participant "${name}" is not in the results, so its features are empty`)
        .message,
    );
  }
  for (const warning of [methods.describeMixedModels(), corrections.describeUnapplied()])
    if (warning) onWarning(warning);

  const features = listFeatures(contextLabels);
  const dictionary = new Map<string, ColumnDefinition[]>([['conversations.csv', CONVERSATION_COLUMNS]]);
  const writeTable = (name: string, table: FeatureTable, columns = features): void => {
    files.write(name, formatFeatureTable(table, columns));
    dictionary.set(name, [...table.keyColumns, ...columns]);
  };
  writeTable('daily.csv', daily);
  writeTable('hourly.csv', hourly);
  if (segments) writeTable(SEGMENTS_FILE, segments.toTable(), segments.renameDuplicates(features));
  files.write('dictionary.csv', [formatDictionary(dictionary)]);
  files.write('methods.md', [methods.formatMarkdown(corrections.appliedCount, notes)]);
  diary.finish(corrections.appliedCount);
  return { paths: files.commit(), correctionCount: corrections.appliedCount };
}

/** The files of a report, which replace those of an earlier one together. */
class ReportFiles implements Disposable {
  private readonly directory: string;
  private readonly files: AtomicFile[] = [];

  constructor(directory: string) {
    this.directory = directory;
  }

  open(name: string): AtomicFile {
    this.files.push(new AtomicFile(join(this.directory, name), { isDurable: false }));
    return this.files.at(-1)!;
  }

  write(name: string, chunks: Iterable<string>): void {
    const file = this.open(name);
    for (const chunk of chunks) file.write(chunk);
  }

  /** Returns the sorted paths. */
  commit(): string[] {
    for (const file of this.files) file.flush();
    for (const file of this.files) file.commit();
    return this.files.map(({ path }) => path).sort();
  }

  [Symbol.dispose](): void {
    for (const file of this.files) file[Symbol.dispose]();
  }
}

function checkSegmentsOutput(outputPath: string, { segments, onWarning }: ReportOptions): void {
  if (!existsSync(outputPath)) return;
  if (!segments) onWarning(`${outputPath} is not part of this report; give --segments to write it again`);
  else if (realpathSync(segments.path) === realpathSync(outputPath))
    throw new Error(
      `the report would replace ${segments.path}, which --segments names; rename it, or give another --out`,
    );
}

function describeSplitDates({ participant, days }: Activity): string[] {
  return [...Map.groupBy(days, ({ date }) => date)]
    .filter(([, group]) => group.length > 1)
    .map(([date, group]) => {
      const zones = group.map(({ timeZoneId }) => formatTimeZone(timeZoneId)).join(' and ');
      return `${participant.name} has a row for each of ${zones} on ${date}; give --timezone for one row`;
    });
}

function formatDictionary(tables: ReadonlyMap<string, readonly ColumnDefinition[]>): string {
  const rows = [...tables].flatMap(([table, columns]) =>
    columns.map(({ name, unit, description }) => [table, name, unit, description]),
  );
  return formatCsv([['table', 'column', 'unit', 'description'], ...rows]);
}
