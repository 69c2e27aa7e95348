import { InvalidArgumentError, Option, type Command } from 'commander';
import type { LabelOptions } from '../../evaluation/labels/read.ts';
import { ROLES, type RoleMap } from '../../evaluation/labels/roles.ts';
import { logFailure, logWarning } from '../output/log.ts';

/** The options with which `evaluate` and `train --from` read labels. */
export interface LabelFlags {
  wearer: string;
  tier?: RoleMap;
  label?: RoleMap;
  uem?: string;
  audio?: string;
  metadata?: string;
}

const createWearerOption = (): Option =>
  new Option('--wearer <name>', 'the speaker, tier or label of the person who wears the microphone').default('wearer');

/** Adds the options of `LabelFlags` to a command. */
export function addLabelFlags(command: Command): Command {
  return command
    .addOption(createWearerOption())
    .option('--tier <name=role>', `what a tier holds: ${ROLES.join(', ')}; repeatable, and * is any text`, collectRoles)
    .option('--label <text=role>', 'the same for the annotations that have a label', collectRoles)
    .option('--uem <file>', 'the annotated ranges (default: an "annotated" tier, or the whole recording)')
    .option('--audio <path>', "the recordings' directory, or the one recording (default: beside the labels)")
    .option('--metadata <table>', 'a table with the column file, and any of wearer, participant, start and others');
}

/** Converts the flags to options of `readLabelledRecordings`. A recording that is left out sets the exit code to 1. */
export function createLabelOptions({ wearer, tier, label, uem, audio, metadata }: LabelFlags): LabelOptions {
  return {
    ...{ wearer, tierRoles: tier, labelRoles: label, uemPath: uem, audioPath: audio, metadataPath: metadata },
    onWarning: logWarning,
    onError: logFailure,
  };
}

function collectRoles(text: string, previous: RoleMap = []): RoleMap {
  const [, name, roleText] = /^(.*)=\s*(\w+)\s*$/s.exec(text) ?? [];
  const role = ROLES.find((candidate) => candidate === roleText?.toLowerCase());
  if (!role) throw new InvalidArgumentError(`Expected NAME=ROLE, where ROLE is one of ${ROLES.join(', ')}.`);
  return [...previous, [name, role]];
}
