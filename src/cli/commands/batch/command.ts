import { availableParallelism } from 'node:os';
import { Command, InvalidArgumentError, Option } from 'commander';
import { FORMAT_NAMES, type FormatName } from '../../../sinks/formats.ts';
import { parseQueueUrl, createIntegerParser } from '../../options/parsers.ts';
import { scheduleExit } from '../../interrupt.ts';
import type { BatchFlags } from './run.ts';
import { addDetectionFlags, addRecorderFlags } from '../../options/detection.ts';

function parseShard(text: string): BatchFlags['shard'] {
  const [index, count] = (/^(\d+)\/(\d+)$/.exec(text) ?? []).slice(1).map(Number);
  if (!(index >= 1 && index <= count)) throw new InvalidArgumentError('Expected I/N with I from 1 to N, such as 2/8.');
  return { index, count };
}

function parseFormats(text: string, previous: FormatName[] = []): FormatName[] {
  const names = text.split(',').map((name) => name.trim().toLowerCase()) as FormatName[];
  if (names.every((name) => FORMAT_NAMES.includes(name))) return [...previous, ...names];
  throw new InvalidArgumentError(`Expected some of ${FORMAT_NAMES.join(', ')}.`);
}

const command = new Command('batch')
  .summary('detect over a whole study, on every core')
  .description(
    'Runs every recording of a study, and writes its events and a summary. Run again, it does only what is missing, ' +
      'failed or changed.',
  )
  .argument(
    '<study>',
    'a directory with a directory for each participant, or a table of file, participant, start and timezone',
  )
  .requiredOption('--out <directory>', 'the directory for the results')
  .option('--format <formats>', `write these beside jsonl: ${FORMAT_NAMES.slice(2).join(', ')}`, parseFormats)
  .option('--prune', 'delete the results of recordings that have left the study')
  .option('--jobs <n>', 'the number of processes', createIntegerParser(1, 1024), availableParallelism())
  .option('--shard <i/n>', 'run only every nth job, starting with the ith', parseShard)
  .addOption(
    new Option('--queue <url>', 'run the jobs on "talkspan worker" processes, through Valkey or Redis').argParser(
      parseQueueUrl,
    ),
  )
  .addOption(
    new Option('--date-order <order>', 'whether 01/02/2027 in a manifest starts with the day or the month').choices([
      'dmy',
      'mdy',
    ]),
  );

export const batchCommand = addDetectionFlags(addRecorderFlags(command, "each participant's files"))
  .addHelpText(
    'after',
    `
Examples:
  talkspan batch study/ --out results --join --timezone Europe/Oslo
  talkspan batch manifest.csv --out results --format rapids,textgrid
  talkspan batch study/ --out results --shard $SLURM_ARRAY_TASK_ID/20
  talkspan report results --out report`,
  )
  .action(async (study: string, flags: BatchFlags) => {
    const { runBatch } = await import('./run.ts');
    await runBatch(study, flags, command).finally(() => flags.queue && scheduleExit());
  });
