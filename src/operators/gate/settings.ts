import type { Model } from '../../models/model.ts';
import { adaptivePolicy } from './adaptive.ts';
import { duringActivity, duringHours, offBody, onWifi, type ContextGate, type LocalClock } from './context.ts';
import { fixedPolicy } from './fixed.ts';
import type { GateOptions } from './options.ts';
import { betweenSamples, parseSamplingSchedule } from './sampling.ts';

/** Gates as plain data: the values of the command's options, and what a watch stores. */
export interface GateSettings {
  /** Whether an energy gate is used. */
  gate?: boolean;
  /** Selects the fixed policy, with this threshold in dBFS. */
  gateThreshold?: number;
  closeOnWifi?: string[];
  closeOffBody?: true;
  closeDuring?: string[];
  /** Ranges such as `22:00-07:00`. */
  quietHours?: string[];
  /** A sampling schedule such as `30/720`. */
  sample?: string;
}

/** What the gates need besides their settings. */
export interface GateDependencies {
  /** For the adaptive policy. The default is the bundled model. */
  model?: Model;
  /** Required if there are `quietHours`. */
  clock?: LocalClock;
}

/**
 * Creates the gates that `settings` describes.
 *
 * @returns The options for `gate`, or undefined if no gate is set.
 * @throws RangeError if a range of hours or the sampling schedule is malformed.
 */
export function createGates(settings: GateSettings, { model, clock }: GateDependencies): GateOptions | undefined {
  const { gateThreshold, gate = gateThreshold !== undefined, closeOnWifi, closeOffBody, closeDuring } = settings;
  const closeWhen: ContextGate[] = (settings.quietHours ?? []).map((range) => duringHours(range, clock!));
  if (closeOnWifi) closeWhen.push(onWifi(...closeOnWifi));
  if (closeOffBody) closeWhen.push(offBody());
  if (closeDuring) closeWhen.push(duringActivity(...closeDuring));
  if (settings.sample !== undefined) closeWhen.push(betweenSamples(...parseSamplingSchedule(settings.sample)));

  // The names of a wearer's networks stay out of the events.
  const { quietHours, sample } = settings;
  const description = {
    gate,
    gateThreshold,
    closeOnWifi: closeOnWifi && true,
    closeOffBody,
    closeDuring,
    quietHours,
    sample,
  };
  if (!gate) return closeWhen.length > 0 ? { closeWhen, description } : undefined;
  return {
    closeWhen,
    description,
    policy: gateThreshold === undefined ? adaptivePolicy({ model }) : fixedPolicy(gateThreshold),
  };
}
