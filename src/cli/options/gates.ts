import { InvalidArgumentError, type Command } from 'commander';
import type { Clock } from '../../common/clock.ts';
import type { TimedSignals } from '../../devices/signals.ts';
import type { Model } from '../../models/model.ts';
import { parseHours, type SignalName } from '../../operators/gate/context.ts';
import type { GateOptions } from '../../operators/gate/options.ts';
import { parseSamplingSchedule } from '../../operators/gate/sampling.ts';
import { createGates, type GateSettings } from '../../operators/gate/settings.ts';
import { logWarning } from '../output/log.ts';
import { parseNumber, collectValues } from './parsers.ts';

export interface GateFlags extends GateSettings {
  signals?: string;
}

/** Adds the options that make up `GateSettings`. */
export function addGateSettingFlags(command: Command): Command {
  return command
    .optionsGroup('Gates:')
    .option('--gate', 'record at 16 kHz only when someone nearby may be speaking')
    .option(
      '--gate-threshold <dBFS>',
      "gate at a fixed level from 'talkspan calibrate', as the paper does",
      parseNumber,
    )
    .option('--close-on-wifi <name>', 'close the microphone on or near this network (repeatable)', collectValues)
    .option('--close-off-body', 'close the microphone while the watch is not worn')
    .option('--close-during <activity>', 'close the microphone during this activity (repeatable)', collectValues)
    .option('--quiet-hours <range>', 'close the microphone in a range such as 22:00-07:00 (repeatable)', collectHours)
    .option('--sample <schedule>', 'record only part of each period: 30/720 is 30 s of every 720', validateSchedule);
}

/** Adds the gate options of a command that can replay a recording. */
export function addGateFlags(command: Command): Command {
  return addGateSettingFlags(command).option(
    '--signals <table>',
    'what the device would have reported during a recording (default: NAME.signals.csv)',
  );
}

function validateArgument(text: string, parse: (text: string) => unknown, expected: string): string {
  try {
    parse(text);
    return text;
  } catch {
    throw new InvalidArgumentError(`Expected ${expected}.`);
  }
}

function collectHours(range: string, previous?: string[]): string[] {
  return collectValues(validateArgument(range, parseHours, 'a range such as 22:00-07:00'), previous);
}

function validateSchedule(schedule: string): string {
  const expected = 'SAMPLE/PERIOD in seconds, such as 30/720, with a sample of at least 1 s and a longer period';
  return validateArgument(schedule, parseSamplingSchedule, expected);
}

/** Returns only the gate settings among a command's flags. */
export function selectGateSettings(flags: GateFlags): GateSettings {
  const { gate, gateThreshold, closeOnWifi, closeOffBody, closeDuring, quietHours, sample } = flags;
  return { gate, gateThreshold, closeOnWifi, closeOffBody, closeDuring, quietHours, sample };
}

/** Lists the signals that the requested gates read. */
export function listRequiredSignals({ closeOnWifi, closeOffBody, closeDuring }: GateFlags): SignalName[] {
  const requested = { wifi: closeOnWifi, worn: closeOffBody, activity: closeDuring };
  return (Object.keys(requested) as SignalName[]).filter((name) => requested[name]);
}

/**
 * Creates the gates that the flags request, or returns undefined if they request none.
 *
 * @param isGateDefault - Whether the energy gate is on unless `--no-gate` is given.
 */
export function createGateOptions(
  flags: GateFlags,
  model: Model | undefined,
  clock: Clock | undefined,
  isGateDefault = false,
): GateOptions | undefined {
  if (flags.quietHours && !clock) throw new Error('--quiet-hours needs --start, to know the time in a recording');
  const gates = createGates({ ...flags, gate: flags.gate ?? (isGateDefault || undefined) }, { model, clock });
  return gates && { ...gates, onWarning: logWarning };
}

/** Reads the signals table of a recording, if a gate needs one or `--signals` names one. */
export async function loadSignals(recordingPath: string, flags: GateFlags): Promise<TimedSignals[]> {
  const requiredSignals = listRequiredSignals(flags);
  if (requiredSignals.length === 0 && !flags.signals) return [];
  const { readSignals } = await import('../../devices/signals.ts');
  return readSignals(flags.signals ?? recordingPath.replace(/(\.[^./\\]*)?$/, '.signals.csv'), requiredSignals);
}
