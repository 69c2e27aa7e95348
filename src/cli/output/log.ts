import { createRequire } from 'node:module';
import type { Logger, pino } from 'pino';
import { describeError } from '../../common/errors.ts';
import { escapeControlCharacters } from '../../common/text.ts';
import { redactMessage } from '../../io/redact.ts';

export const EXIT_FAILED = 1;
export const EXIT_USAGE = 2;

let logger: Logger | undefined;

const redactArguments = (message: string): string => redactMessage(message, process.argv.slice(2));

/**
 * Returns the logger, which writes JSON lines to stderr, or plain lines if that is a terminal. Passwords in URLs are
 * removed from every message. pino is loaded on first use, because most runs log nothing.
 */
export function getLogger(): Logger {
  // A closed stderr must not end the run.
  if (!logger) process.stderr.on('error', () => {});
  return (logger ??= (createRequire(import.meta.url)('pino') as typeof pino)(
    {
      base: { name: 'talkspan' },
      formatters: { level: (level) => ({ level }) },
      serializers: { msg: redactArguments },
    },
    process.stderr.isTTY ? { write: writePlainLine } : process.stderr,
  ));
}

function writePlainLine(line: string): void {
  const { level, msg } = JSON.parse(line) as { level: string; msg: string };
  // A progress bar may be on this line.
  process.stderr.cursorTo(0);
  process.stderr.clearLine(0);
  process.stderr.write(`${level === 'info' ? '' : `${level}: `}${escapeControlCharacters(msg)}\n`);
}

export const logWarning = (message: string): void => getLogger().warn(message);

/** Logs an error on one line and sets the exit code to 1. The run continues. */
export function logFailure(error: unknown): void {
  getLogger().error(describeError(error));
  process.exitCode = EXIT_FAILED;
}

/** Commander's `outputError` hook. Its usage errors quote arguments, which may be URLs with passwords. */
export function writeUsageError(message: string, write: (text: string) => void): void {
  write(redactArguments(message));
}
