import { InvalidArgumentError, Option, type Command } from 'commander';
import { parseSeconds } from '../../common/duration.ts';

/** Parses an option's value, and throws commander's `InvalidArgumentError` if it is invalid. */
type Parser = (text: string) => number;

function createParser(parse: Parser, isValid: (value: number) => boolean, expected: string): Parser {
  return (text) => {
    const value = text.trim() === '' ? NaN : parse(text);
    if (!Number.isFinite(value) || !isValid(value)) throw new InvalidArgumentError(`Expected ${expected}.`);
    return value;
  };
}

export const parseNumber = createParser(Number, () => true, 'a number');
export const parsePositive = createParser(Number, (value) => value > 0, 'a number above 0');
export const parseFraction = createParser(Number, (value) => value > 0 && value < 1, 'a number between 0 and 1');
export const parseTime = createParser(parseSeconds, () => true, 'seconds or [h:]mm:ss, such as 90 or 1:30');
export const parseDuration = createParser(parseSeconds, (value) => value > 0, 'seconds or [h:]mm:ss, above 0');

/** Creates a parser for integers from `min` to `max`, inclusive. */
export const createIntegerParser = (min: number, max = Infinity): Parser =>
  createParser(
    Number,
    (value) => Number.isInteger(value) && value >= min && value <= max,
    `an integer from ${min}${max === Infinity ? ' up' : ` to ${max}`}`,
  );

/** Accumulates the values of a repeatable option. */
export const collectValues = (value: string, previous: string[] = []): string[] => [...previous, value];

export const createModelOption = (): Option =>
  new Option('--model <directory>', 'a model from "talkspan train" (default: the bundled one)');

export const createContextModelOption = (): Option =>
  new Option('--context-model <directory>', 'a model from "talkspan train --context" (default: the bundled one)');

export const createThresholdOption = (): Option =>
  new Option(
    '--threshold <score>',
    'the score from which a window is a conversation (default: the highest score wins)',
  ).argParser(parseFraction);

export const createReportFormatOption = (): Option =>
  new Option('--format <format>', 'how to print the result').choices(['table', 'json']).default('table');

/** Parses a `redis:`, `rediss:` or `valkey:` URL, and returns it in a scheme that the Redis client accepts. */
export function parseQueueUrl(text: string): string {
  if (/^(redis|rediss|valkey):\/\//.test(text) && URL.canParse(text)) return text.replace(/^valkey/, 'redis');
  throw new InvalidArgumentError('Expected a URL such as redis://localhost:6379.');
}

/** Runs a function that validates arguments, and reports any error that it throws as a usage error. */
export function runOrUsageError<T>(command: Command, check: () => T): T {
  try {
    return check();
  } catch (error) {
    return command.error(`error: ${(error as Error).message}`);
  }
}
