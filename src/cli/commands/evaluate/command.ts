import { Command, Option } from 'commander';
import { addLabelFlags } from '../../options/labels.ts';
import {
  collectValues,
  createContextModelOption,
  createIntegerParser,
  createModelOption,
  createReportFormatOption,
  createThresholdOption,
  parseNumber,
} from '../../options/parsers.ts';
import type { EvaluateFlags } from './flags.ts';

/** The options that do not apply to contexts. */
const CONVERSATION_FLAGS = [
  ...['by', 'loop', 'gain', 'plot', 'leaveOneOut', 'steps', 'threshold', 'model'],
  ...['tier', 'label', 'uem', 'audio', 'metadata'],
];

const command = new Command('evaluate')
  .summary('score a model against labelled recordings')
  .description('Scores a model against labelled recordings, with 95% intervals that resample the recordings.')
  .argument(
    '<labels...>',
    'ELAN, Praat, Audacity or RTTM files, or directories of them; a table of file, start_s, end_s and label; or corrections.csv',
  );

export const evaluateCommand = addLabelFlags(command)
  .option('--by <column>', 'also score each value of a column; repeatable (default: condition)', collectValues)
  .option('--plot <file.svg>', 'draw the agreement on daily minutes')
  .option('--timezone <zone>', "the zone whose days are compared (default: this machine's)")
  .option('--recorder-zone <zone>', 'the zone of the times in names and tags (default: --timezone)')
  .option('--name-pattern <pattern>', 'how names give the start, such as yyMMdd_HHmm')
  .option('--loop', "repeat a table's short windows until they last 30 s")
  .option('--gain <dB>', 'change the level first', parseNumber)
  .option('--leave-one-out <column>', 'score each value of a column after fine-tuning on the others')
  .option('--steps <n>', 'the training steps of each fine-tuning', createIntegerParser(1))
  .addOption(createThresholdOption())
  .addOption(createModelOption())
  .addOption(new Option('--context', "the table's labels are contexts").conflicts(CONVERSATION_FLAGS))
  .addOption(createContextModelOption().implies({ context: true }).conflicts(CONVERSATION_FLAGS))
  .addOption(createReportFormatOption())
  .addHelpText(
    'after',
    `
Examples:
  talkspan evaluate study/labels.tsv --by participant
  talkspan evaluate annotations/ --audio study/ --tier Talk=conversation --plot agreement.svg
  talkspan evaluate study/turns.rttm --wearer P01 --uem study/annotated.uem
  talkspan evaluate results/corrections.csv`,
  )
  .action(async (labels: string[], flags: EvaluateFlags) => {
    const { runContextEvaluation, runEvaluation } = await import('./run.ts');
    await (flags.context ? runContextEvaluation : runEvaluation)(labels, flags, command);
  });
