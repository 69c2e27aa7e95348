import { Command } from 'commander';
import { InputError } from '../../../common/errors.ts';
import { assertWatchActivities } from '../../../devices/watch.ts';
import type { WatchClient, WatchStatus } from '../../../devices/watch/client.ts';
import { addGateSettingFlags, selectGateSettings, type GateFlags } from '../../options/gates.ts';
import { createReportFormatOption, runOrUsageError } from '../../options/parsers.ts';
import { createWatchArgument, logPairingCode, openWatchTransport, type WatchName } from '../../options/watch.ts';
import { formatWatchStatus } from './status.ts';

interface StatusFlags {
  format: 'table' | 'json';
}

const pairCommand = new Command('pair')
  .summary('pair with a watch over Bluetooth')
  .description('Pairs with the watch on which Pair has been pressed. adb needs no pairing with the app.')
  .argument('[watch]', 'ble:ID, if more than one watch is ready to pair', 'ble')
  .action(async (name: string) => {
    const match = /^ble(?::(.+))?$/.exec(name) ?? pairCommand.error(`error: expected ble or ble:ID, got "${name}"`);
    const { pairBleWatch } = await import('../../../devices/ble.ts');
    process.stdout.write(`paired with ble:${await pairBleWatch(match[1], logPairingCode)}\n`);
  });

const statusCommand = new Command('status')
  .summary("show a watch's state and its gates")
  .addArgument(createWatchArgument())
  .addOption(createReportFormatOption())
  .action((watch: WatchName, flags: StatusFlags) => printStatus(watch, flags, (client) => client.getStatus()));

const configureCommand = new Command('configure')
  .summary('set the gates that a watch stores')
  .description(
    'Replaces all the gates that a watch stores with these. The energy gate is on unless --no-gate is given.',
  )
  .addArgument(createWatchArgument())
  .addOption(createReportFormatOption());

addGateSettingFlags(configureCommand)
  .option('--no-gate', 'record at 16 kHz whenever the other gates are open')
  .addHelpText('after', '\nExample:\n  talkspan watch configure adb --sample 30/720 --quiet-hours 22:00-07:00')
  .action((watch: WatchName, flags: StatusFlags & GateFlags) => {
    if (flags.gate === false && flags.gateThreshold !== undefined) {
      configureCommand.error('error: --no-gate and --gate-threshold contradict each other');
    }
    runOrUsageError(configureCommand, () => assertWatchActivities(flags.closeDuring));
    return printStatus(watch, flags, (client) => client.configure(selectGateSettings(flags)));
  });

export const watchCommand = new Command('watch')
  .summary('pair with a watch, set its gates and show its state')
  .description('Manages the watch app, which detects on the watch itself. "talkspan sync" fetches its events.')
  .showHelpAfterError('(--help shows the options)')
  .exitOverride();

for (const subcommand of [pairCommand, statusCommand, configureCommand]) {
  watchCommand.addCommand(subcommand.copyInheritedSettings(watchCommand));
}

async function printStatus(
  watch: WatchName,
  { format }: StatusFlags,
  request: (client: WatchClient) => Promise<WatchStatus>,
): Promise<void> {
  const { WatchClient } = await import('../../../devices/watch/client.ts');
  const transport = await openWatchTransport(watch);
  try {
    using client = await WatchClient.connect(transport);
    const status = await request(client);
    process.stdout.write(`${format === 'json' ? JSON.stringify(status, null, 2) : formatWatchStatus(status)}\n`);
  } catch (error) {
    throw new InputError(watch.name, error);
  } finally {
    transport.close();
  }
}
