import { Command, InvalidArgumentError } from 'commander';
import { parseOrigin } from '../../../io/http-access.ts';
import { collectValues, createIntegerParser } from '../../options/parsers.ts';
import { addStreamFlags } from '../../options/detection.ts';
import { addGateFlags } from '../../options/gates.ts';
import type { ListenFlags } from './flags.ts';

const command = new Command('listen')
  .summary('detect conversations live, and serve the events')
  .description(
    'Detects conversations live until it is stopped. The gate is on for a watch, and off for the other sources.',
  )
  .argument('<source>', 'microphone, adb[:SERIAL], ble[:ID] or replay:FILE')
  .option('--on-watch', 'follow the events that the watch detects itself; no audio leaves it')
  .option(
    '--sink <name>',
    'also send events to NAME.jsonl, NAME.db, mqtt://…, https://… or NAME.js (repeatable)',
    collectValues,
  )
  .option(
    '--serve <port>',
    'serve /events, /state, /health, /metrics and a live page; implies --speech',
    createIntegerParser(0, 65_535),
  )
  .option('--host <address>', 'serve on this address; any but loopback needs TALKSPAN_TOKEN (default: 127.0.0.1)')
  .option('--allow-origin <origin>', "let this origin's pages use the service (repeatable)", collectOrigins);

function collectOrigins(text: string, previous?: string[]): string[] {
  try {
    return collectValues(parseOrigin(text), previous);
  } catch {
    throw new InvalidArgumentError('Expected a scheme, host and port, such as http://localhost:3000.');
  }
}

export const listenCommand = addGateFlags(addStreamFlags(command))
  .option('--no-gate', 'record at 16 kHz all the time')
  .addHelpText(
    'after',
    `
Examples:
  talkspan listen microphone --serve 8080
  talkspan listen adb --sink diary.db --close-on-wifi Home --quiet-hours 22:00-07:00
  talkspan listen ble --on-watch --serve 8080
  talkspan listen replay:monday.wav --sink mqtt://localhost/watch`,
  )
  .action(async (source: string, flags: ListenFlags) => {
    const { runListen } = await import('./run.ts');
    await runListen(source, flags, listenCommand);
  });
