import { Command, Option } from 'commander';
import { createIntegerParser } from '../../options/parsers.ts';
import type { LabelFlags } from './run.ts';

export const labelCommand = new Command('label')
  .summary('label clips or windows in a local page')
  .description(
    "Samples 1 s clips or 30 s windows, and serves a page on which raters label them. The majority's labels are " +
      'written to labels.csv, which train and evaluate read. Run it again on the same directory to resume.',
  )
  .argument('[input...]', 'audio files or directories to sample, for a new task')
  .requiredOption('--out <directory>', 'holds the task, the answers and labels.csv')
  .option('--windows', 'label 30 s windows for conversation')
  .addOption(new Option('--labels <table>', 'your own contexts, as label and definition').conflicts('windows'))
  .option('--count <n>', 'the number of items to sample', createIntegerParser(1, 100_000), 200)
  .option('--seed <n>', 'the random seed of the sample', createIntegerParser(0), 1)
  .option('--port <port>', 'serve on this port (default: the last one used, else any)', createIntegerParser(0, 65_535))
  .option('--merge', 'serve nothing; write labels.csv and report the agreement')
  .addHelpText(
    'after',
    `
Examples:
  talkspan label recordings/ --out kitchen --labels sounds.csv
  talkspan train kitchen/labels.csv --context --out runs/kitchen`,
  )
  .action(async (inputs: string[], flags: LabelFlags, command: Command) =>
    (await import('./run.ts')).runLabel(inputs, flags, command),
  );
