import { Command } from 'commander';
import { escapeControlCharacters } from '../../../common/text.ts';
import { createReportFormatOption } from '../../options/parsers.ts';

export const devicesCommand = new Command('devices')
  .summary('list the sources that listen can use')
  .description('Lists the microphone, watches and pendants that are available, and says why any kind is not.')
  .addOption(createReportFormatOption())
  .action(listDevices);

async function listDevices({ format }: { format: 'table' | 'json' }): Promise<void> {
  // noble prints its warnings with console.log, and they are not results.
  const stdoutConsole = console;
  globalThis.console = new console.Console(process.stderr);
  const { LIVE_SOURCES } = await import('../../options/sources.ts');
  const results = await Promise.all(
    Object.entries(LIVE_SOURCES).map(async ([kind, source]) => ({ kind, ...(await source!.discover()) })),
  );
  if (format === 'json') return stdoutConsole.log(JSON.stringify(results, null, 2));
  const rows = results.flatMap(({ kind, found, missing }) => [
    ...found,
    ...(missing ? [{ source: `(${kind})`, description: `not available: ${missing}` }] : []),
  ]);
  const width = Math.max(...rows.map(({ source }) => source.length));
  for (const { source, description } of rows)
    stdoutConsole.log(escapeControlCharacters(`${source.padEnd(width)}  ${description}`));
}
