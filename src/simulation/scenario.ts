import type { Span } from '../common/events.ts';
import { CONDITIONS, type ActivityKind, type Condition, type PartnerStyle } from './conditions.ts';
import type { Random, Range } from './random.ts';

export interface Activity extends Span {
  kind: ActivityKind;
}

/** What happens in one scene, which is a stay in one environment. Times are in seconds from its start. */
export interface Scenario {
  seconds: number;
  activities: Activity[];
  partners?: PartnerStyle;
  /** These go on whatever the wearer does. */
  television?: Span;
  bystanders?: Span;
  music?: Span;
}

/** The statistics of a wearer's day. */
export interface Routine {
  activityWeights: Record<ActivityKind, number>;
  pauseSeconds: Range;
  /** The probability that a pause is drawn from `IRREGULAR_PAUSE_SECONDS` instead. */
  irregularPauseProbability: number;
  /** For each scene. */
  televisionProbability: number;
  bystanderProbability: number;
}

const ACTIVITY_SECONDS: Range = [9, 170];
const IRREGULAR_PAUSE_SECONDS: Range = [2, 400];

/** Mostly speech of one kind or another, which gives the most to score in an hour. */
export const BUSY: Routine = {
  activityWeights: { dialogue: 40, single_exchange: 8, monologue: 18, phone_call: 20, remarks: 14 },
  pauseSeconds: [12, 75],
  irregularPauseProbability: 0,
  televisionProbability: 0.3,
  bystanderProbability: 0.25,
};

/** About an eighth conversation and little other speech of the wearer's, as in Liang et al.'s free-living week. */
export const FREE_LIVING: Routine = {
  activityWeights: { dialogue: 60, single_exchange: 20, monologue: 3, phone_call: 7, remarks: 10 },
  pauseSeconds: [75, 600],
  irregularPauseProbability: 0,
  televisionProbability: 0.1,
  bystanderProbability: 0.1,
};

export const drawCondition = (random: Random): Condition => random.weightedChoice(CONDITIONS, ({ weight }) => weight);

/** Returns the scenario in which one condition holds throughout. */
export function planCondition({ activity, partners, others }: Condition, seconds: number): Scenario {
  const span = { start: 0, end: seconds };
  return {
    seconds,
    activities: activity ? [{ ...span, kind: activity }] : [],
    partners,
    ...(others && { [others]: span }),
  };
}

/** Draws the scenario of a scene that follows a routine. */
export function planRoutine(routine: Routine, seconds: number, random: Random): Scenario {
  const drawPause = (): number =>
    random.bernoulli(routine.irregularPauseProbability)
      ? random.logUniform(...IRREGULAR_PAUSE_SECONDS)
      : random.uniform(...routine.pauseSeconds);
  const kinds = Object.keys(routine.activityWeights) as ActivityKind[];

  const activities: Activity[] = [];
  for (let start = drawPause() * random.uniform(0, 0.8); start < seconds - ACTIVITY_SECONDS[0];) {
    const kind = random.weightedChoice(kinds, (name) => routine.activityWeights[name]);
    const duration = kind === 'single_exchange' ? 12 : random.logUniform(...ACTIVITY_SECONDS);
    activities.push({ kind, start, end: Math.min(seconds, start + duration) });
    start += duration + drawPause();
  }

  const drawSpan = (probability: number): Span | undefined => {
    if (!random.bernoulli(probability)) return undefined;
    const [start, end] = [random.uniform(-1, 0.4), random.uniform(0.6, 2)].map((fraction) => fraction * seconds);
    return { start: Math.max(0, start), end: Math.min(seconds, end) };
  };
  return {
    seconds,
    activities,
    partners: random.weightedChoice(CONDITIONS, ({ weight, partners }) => (partners ? weight : 0)).partners,
    television: drawSpan(routine.televisionProbability),
    bystanders: drawSpan(routine.bystanderProbability),
    music: drawSpan(0.06),
  };
}
