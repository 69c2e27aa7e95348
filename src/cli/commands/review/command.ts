import { once } from 'node:events';
import { Command } from 'commander';
import { formatCount } from '../../../common/text.ts';
import { createInterruptSignal } from '../../interrupt.ts';
import { createIntegerParser, runOrUsageError } from '../../options/parsers.ts';
import { logFailure, logWarning } from '../../output/log.ts';

interface ReviewFlags {
  port?: number;
  recordings?: string;
  timezone?: string;
  participant?: string;
}

export const reviewCommand = new Command('review')
  .summary('listen to conversations and correct them in a local page')
  .description(
    'Serves a page that lists detected conversations, least certain first, and plays each from its recording. ' +
      'Corrections are saved in corrections.csv, which report applies and which evaluate and train read as labels.',
  )
  .argument('<results>', 'the results directory of a batch, a JSON Lines file or an SQLite sink')
  .option('--port <port>', 'serve on this port (default: the last one used, else any)', createIntegerParser(0, 65_535))
  .option('--recordings <directory>', 'resolve relative recording paths against this (default: the working directory)')
  .option('--timezone <zone>', "the zone in which times are shown (default: each timeline's own)")
  .option('--participant <name>', "count everything as this person's, as for report")
  .addHelpText(
    'after',
    `
Examples:
  talkspan review results
  talkspan report results --out report`,
  )
  .action(runReview);

async function runReview(resultsPath: string, flags: ReviewFlags, command: Command): Promise<void> {
  const [{ ReviewStudy }, { serveReview }, { parseTimeZone }] = await Promise.all([
    import('../../../review/study.ts'),
    import('../../../review/server.ts'),
    import('../../../common/clock.ts'),
  ]);
  runOrUsageError(command, () => parseTimeZone(flags.timezone));
  const study = await ReviewStudy.open(resultsPath, { ...flags, onError: logFailure, onWarning: logWarning });
  const interrupted = once(createInterruptSignal({ isOrdinary: true }), 'abort');
  using server = await serveReview(study, { port: flags.port, onWarning: logWarning });
  console.log(
    `Open ${server.url}\nEach correction is saved at once in ${study.correctionsPath}. Press Ctrl-C to stop.`,
  );
  await interrupted;
  console.log(`The study has ${formatCount((await study.readTable()).length, 'correction')}.`);
}
