import { once } from 'node:events';
import { cp, mkdir, readdir } from 'node:fs/promises';
import { Command, Option } from 'commander';
import { describeError, InputError } from '../../../common/errors.ts';
import { createGuardedServer, getServerUrl, servePage } from '../../../io/http.ts';
import { resolvePackagePath } from '../../../io/package.ts';
import { createInterruptSignal } from '../../interrupt.ts';
import { createIntegerParser } from '../../options/parsers.ts';

/** `talkspan web`: serves the browser app, or copies its static files. */
export const webCommand = new Command('web')
  .summary('try it in a browser, on a recording or the microphone')
  .description(
    'Serves the browser app on this machine. Detection runs inside the page, and no audio is sent to the server.',
  )
  .option('--port <port>', 'serve on this port (default: any free one)', createIntegerParser(0, 65_535))
  .addOption(
    new Option('--out <directory>', 'serve nothing; copy the app to an empty directory, for a static host').conflicts(
      'port',
    ),
  )
  .addHelpText('after', '\nExamples:\n  talkspan web --port 8080\n  talkspan web --out site')
  .action(({ port = 0, out }: { port?: number; out?: string }) => (out === undefined ? serveApp(port) : copyApp(out)));

async function serveApp(port: number): Promise<void> {
  const interrupted = once(createInterruptSignal({ isOrdinary: true }), 'abort');
  const server = createGuardedServer(async (context) => {
    if (!(await servePage(context, 'app'))) context.refuse(404, `${context.pathname} was not found`);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((cause: unknown) => {
    throw new Error(`cannot serve on port ${port}: ${describeError(cause)}`, { cause });
  });
  console.log(`Open ${getServerUrl(server)}/\nPress Ctrl-C to stop.`);
  await interrupted;
  server.close().closeAllConnections();
}

async function copyApp(outputDirectory: string): Promise<void> {
  try {
    await mkdir(outputDirectory, { recursive: true });
    const visibleNames = (await readdir(outputDirectory)).filter((name) => !name.startsWith('.'));
    if (visibleNames.length > 0) throw new Error(`expected an empty directory, but found ${visibleNames[0]}`);
    await cp(resolvePackagePath('dist/web/app'), outputDirectory, { recursive: true });
  } catch (error) {
    throw new InputError(outputDirectory, error);
  }
  console.log(`The app is in ${outputDirectory}. Serve it over HTTPS, which the microphone needs.`);
}
