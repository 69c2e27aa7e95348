import { Option, type Command } from 'commander';
import { loadContextModel } from '../../models/context-model.ts';
import { loadModel } from '../../models/model.ts';
import { DEFAULT_HOLD_SECONDS } from '../../operators/conversations/conversations.ts';
import type { DetectOptions } from '../../operators/detect.ts';
import { FORMAT_NAMES, FORMATS, type FormatName } from '../../sinks/formats.ts';
import type { TimeOptions } from '../../recordings/timeline.ts';
import { compilePattern } from '../../recordings/start-time/file-name.ts';
import {
  createContextModelOption,
  parseDuration,
  createModelOption,
  runOrUsageError,
  createThresholdOption,
} from './parsers.ts';
import type { OutputOptions } from '../output/events.ts';

/** The options that `detect`, `listen` and `batch` share. */
export interface DetectionFlags {
  frames?: true;
  speech?: true;
  hold: number;
  threshold?: number;
  model?: string;
  context?: true;
  contextModel?: string;
  timezone?: string;
}

export function addDetectionFlags(command: Command): Command {
  return command
    .option('--frames', "add each speaker's score for every 100 ms")
    .option('--speech', 'add provisional speech_start and speech_end events, without delay')
    .option('--context', 'add the acoustic context of each second')
    .option('--hold <time>', 'the silence that ends a conversation', parseDuration, DEFAULT_HOLD_SECONDS)
    .addOption(createThresholdOption())
    .addOption(createModelOption())
    .addOption(createContextModelOption().implies({ context: true }))
    .option('--timezone <zone>', "the wearer's time zone, such as Europe/Oslo (default: this machine's)");
}

/** The options of `detect` and `listen`, which write one stream of events. */
export interface StreamFlags extends DetectionFlags, OutputOptions {
  start?: string;
}

export function addStreamFlags(command: Command): Command {
  const format = new Option('--format <format>', 'default: by the name of --out, else table on a terminal, else jsonl');
  command.addOption(format.choices(FORMAT_NAMES)).option('--out <path>', 'write to a file, not to standard output');
  return addDetectionFlags(command).option(
    '--start <iso>',
    'the start time of a recording, which gives events their clock time',
  );
}

/** The options of `detect` and `batch`, which read a recorder's files. */
export interface RecorderFlags {
  join?: true;
  namePattern?: string;
  recorderZone?: string;
}

export function addRecorderFlags(command: Command, joins: string): Command {
  return command
    .option('--join', `analyze ${joins} as one timeline`)
    .option(
      '--name-pattern <pattern>',
      'the format of the start time in file names, such as yyMMdd_HHmm (default: any that has the year first)',
    )
    .option('--recorder-zone <zone>', "the zone of the times in names and tags, such as UTC (default: the wearer's)");
}

/** Reports an invalid name pattern or time zone as a usage error, before any audio is read. */
export async function checkTimeFlags(command: Command, flags: TimeOptions): Promise<void> {
  const { namePattern, timezone, recorderZone } = flags;
  if (namePattern !== undefined) runOrUsageError(command, () => compilePattern(namePattern));
  if ((timezone ?? recorderZone) === undefined) return;
  const { parseTimeZone } = await import('../../common/clock.ts');
  runOrUsageError(command, () => [timezone, recorderZone].map(parseTimeZone));
}

export async function loadDetectOptions(flags: DetectionFlags, ...formats: FormatName[]): Promise<DetectOptions> {
  const { frames, speech, threshold, hold: holdSeconds } = flags;
  const context = flags.context ?? formats.some((format) => FORMATS[format].needsContext);
  const model = await loadModel(flags.model);
  const contextModel = context ? await loadContextModel(flags.contextModel) : undefined;
  return { model, frames, speech, threshold, holdSeconds, context, contextModel };
}
