import { existsSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { Command, Option } from 'commander';
import { formatCount } from '../../../common/text.ts';
import type { SegmentOptions } from '../../../report/segments.ts';
import type { ResultsInput } from '../../../results/stored-results.ts';
import { parseTime, runOrUsageError } from '../../options/parsers.ts';
import { logFailure, logWarning } from '../../output/log.ts';
import { ProgressBar } from '../../output/progress.ts';

interface ReportFlags extends Pick<SegmentOptions, 'dateOrder'> {
  out: string;
  timezone?: string;
  participant?: string;
  segments?: string;
  before?: number;
  after?: number;
  sampled?: boolean;
}

export const reportCommand = new Command('report')
  .summary('make tables of features and a diary from events')
  .description(
    'Writes daily.csv, hourly.csv, conversations.csv, dictionary.csv, methods.md and diary.html from events that have ' +
      'clock times. Applies the corrections.csv that "talkspan review" stored with them.',
  )
  .argument(
    '<events...>',
    'JSON Lines files, SQLite sinks, or directories of them, such as the results of a batch; NAME=PATH names the participant',
  )
  .option('--out <directory>', 'the directory for the report', 'report')
  .option('--timezone <zone>', "the zone of days and hours (default: each timeline's own)")
  .option(
    '--participant <name>',
    "count everything as this person's (default: the batch's participant, else the recording's directory)",
  )
  .option('--segments <table>', 'write segments.csv for a table of participant, and start and end or time')
  .option('--before <time>', 'start each segment this long before its time, as [h:]mm:ss (default: 0)', parseTime)
  .option('--after <time>', 'end each segment this long after its time, as [h:]mm:ss (default: 0)', parseTime)
  .addOption(
    new Option('--date-order <order>', 'whether 01/02/2027 in the segments starts with the day or the month').choices([
      'dmy',
      'mdy',
    ]),
  )
  .option('--sampled', 'treat every recording as a sample (default: those in a schedule of short clips)')
  .option('--no-sampled', 'treat no recording as a sample')
  .addHelpText(
    'after',
    `
Examples:
  talkspan report results --out report
  talkspan report results --segments prompts.csv --before 1:00:00
  talkspan report alice=alice.db bob=bob.db`,
  )
  .action(runReport);

/** An argument is `NAME=PATH`, unless a file has that very name. */
function parseInput(argument: string): ResultsInput {
  const [, participant, path] = /^([^=]+)=(.+)$/s.exec(argument) ?? [];
  return participant === undefined || existsSync(argument) ? { path: argument } : { path, participant };
}

async function runReport(args: string[], flags: ReportFlags, command: Command): Promise<void> {
  const { out, timezone, participant, segments, before, after, dateOrder, sampled } = flags;
  if (segments === undefined && (before ?? after ?? dateOrder) !== undefined)
    command.error('error: --before, --after and --date-order need --segments');
  const [{ writeReport }, { parseTimeZone }] = await Promise.all([
    import('../../../report/report.ts'),
    import('../../../common/clock.ts'),
  ]);
  runOrUsageError(command, () => parseTimeZone(timezone));
  // By default V8 lets its heap grow to four times the live data, which adds 200 MB for 100 participants.
  setFlagsFromString('--heap-growing-percent=30');
  const bar = new ProgressBar();
  const { paths, correctionCount } = await writeReport(args.map(parseInput), out, {
    ...{ timezone, participant, isSampled: sampled, onError: logFailure, onWarning: logWarning },
    segments:
      segments === undefined ? undefined : { path: segments, beforeSeconds: before, afterSeconds: after, dateOrder },
    onProgress: (fraction, path) => bar.show(fraction, path),
  }).finally(() => bar.stop());
  console.log(paths.join('\n'));
  if (correctionCount > 0) console.log(`Applied ${formatCount(correctionCount, 'correction')}`);
}
