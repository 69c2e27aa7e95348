import { Command } from 'commander';
import { createContextModelOption, createModelOption, parseTime } from '../../options/parsers.ts';
import type { AgentFlags } from './run.ts';

export const agentCommand = new Command('agent')
  .summary('an assistant that adapts its answers to the ambient context')
  .description(
    'Answers typed queries in a way that suits the surroundings, and shows the rules that applied. With no --query ' +
      'it reads one a line from standard input, where it also reads the answers to its own questions.',
  )
  .argument('[source]', 'a recording, or microphone, adb[:SERIAL], ble[:ID] or replay:FILE')
  .option('--query <text>', 'answer this and exit')
  .option('--wake <time>', 'when the wake word ends in the recording (default: at its end)', parseTime)
  .option('--assume <context>', 'use this context, or "conversation", in place of a source')
  .option('--rules <file>', 'your own rules, as YAML or JSON')
  .option('--dialogue <file>', 'your own intents and answers')
  .option('--speech-to <directory>', 'write the speech as WAV files, and do not play it')
  .option('--silent', 'print the answers, and do not speak them')
  .option('--json', 'print plans and speech as JSON Lines')
  .addOption(createModelOption())
  .addOption(createContextModelOption())
  .addHelpText(
    'after',
    `
Examples:
  talkspan agent kitchen.wav --wake 3.2 --query "read my messages"
  talkspan agent microphone
  talkspan agent --assume television --query "play some music"`,
  )
  .action(async (source: string | undefined, flags: AgentFlags) => {
    if ((source === undefined) === (flags.assume === undefined))
      agentCommand.error('error: give a source or --assume, but not both');
    const { runAgent } = await import('./run.ts');
    await runAgent(source, flags, agentCommand);
  });
