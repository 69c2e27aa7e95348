import { Command } from 'commander';
import { InputError } from '../../../common/errors.ts';
import { formatCount } from '../../../common/text.ts';
import { createInterruptSignal, scheduleExit } from '../../interrupt.ts';
import { collectValues, runOrUsageError } from '../../options/parsers.ts';
import { createWatchArgument, logLinkStatus, openWatchTransport, type WatchName } from '../../options/watch.ts';
import { logWarning } from '../../output/log.ts';

interface SyncFlags {
  sink: string[];
  participant?: string;
}

export const syncCommand = new Command('sync')
  .summary('fetch the events that a watch has stored')
  .description('Copies to each sink the events that a watch has detected and the sink does not have yet.')
  .addArgument(createWatchArgument())
  .requiredOption('--sink <name>', 'NAME.db, NAME.jsonl, mqtt://…, https://… or NAME.js (repeatable)', collectValues)
  .option('--participant <name>', "the wearer's name in reports (default: the watch's ID)")
  .addHelpText(
    'after',
    `
Examples:
  talkspan sync adb --sink diary.db
  talkspan sync ble --sink P01.jsonl --participant P01`,
  )
  .action(runSync);

async function runSync(watch: WatchName, { sink: sinkNames, participant }: SyncFlags): Promise<void> {
  const [{ syncWatch }, { checkSinkNames }] = await Promise.all([
    import('../../../sync/sync.ts'),
    import('../../options/sinks.ts'),
  ]);
  runOrUsageError(syncCommand, () => checkSinkNames(sinkNames));
  try {
    const { source, eventCount, isComplete } = await syncWatch(() => openWatchTransport(watch), sinkNames, {
      participant,
      signal: createInterruptSignal(),
      onStatus: (status) => logLinkStatus(watch.name, status),
      onWarning: logWarning,
    });
    const summary = `${source ?? watch.name}: fetched ${formatCount(eventCount, 'event')}`;
    process.stdout.write(isComplete ? `${summary}\n` : `${summary} before the interrupt\n`);
  } catch (error) {
    throw error instanceof InputError ? error : new InputError(watch.name, error);
  } finally {
    scheduleExit();
  }
}
