#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { VERSION } from '../common/version.ts';
import { EXIT_USAGE, logFailure, writeUsageError } from './output/log.ts';

/** Only the command that is named is loaded, which keeps start-up short. */
const COMMANDS: Record<string, () => Promise<Command>> = {
  detect: async () => (await import('./commands/detect/command.ts')).detectCommand,
  web: async () => (await import('./commands/web/command.ts')).webCommand,
  batch: async () => (await import('./commands/batch/command.ts')).batchCommand,
  worker: async () => (await import('./commands/worker/command.ts')).workerCommand,
  review: async () => (await import('./commands/review/command.ts')).reviewCommand,
  report: async () => (await import('./commands/report/command.ts')).reportCommand,
  listen: async () => (await import('./commands/listen/command.ts')).listenCommand,
  devices: async () => (await import('./commands/devices/command.ts')).devicesCommand,
  sync: async () => (await import('./commands/sync/command.ts')).syncCommand,
  watch: async () => (await import('./commands/watch/command.ts')).watchCommand,
  calibrate: async () => (await import('./commands/calibrate/command.ts')).calibrateCommand,
  agent: async () => (await import('./commands/agent/command.ts')).agentCommand,
  label: async () => (await import('./commands/label/command.ts')).labelCommand,
  evaluate: async () => (await import('./commands/evaluate/command.ts')).evaluateCommand,
  train: async () => (await import('./commands/train/command.ts')).trainCommand,
  bench: async () => (await import('./commands/bench/command.ts')).benchCommand,
};

const program = new Command('talkspan')
  .description('Finds face-to-face conversations in audio from a worn microphone.')
  .version(VERSION)
  .addHelpText('after', '\nExit codes: 0 done, 1 an input or an output failed, 2 wrong usage, 130 interrupted.')
  .showHelpAfterError('(--help shows the options)')
  .configureOutput({ outputError: writeUsageError })
  .exitOverride();

const named = process.argv[2];
for (const load of Object.hasOwn(COMMANDS, named) ? [COMMANDS[named]] : Object.values(COMMANDS)) {
  program.addCommand((await load()).copyInheritedSettings(program));
}

// A reader that closes the pipe early, such as `head`, is not a failure. Writers handle other errors themselves.
process.stdout.on('error', () => {});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT_USAGE;
  else logFailure(error);
}
