import type { Setting } from '../common/events.ts';
import type { Random, Range } from './random.ts';

/** The background sound of one setting. Levels are in dB relative to a normal voice at 0.4 m. */
export interface Environment {
  setting: Setting;
  /** Its weight when an environment is drawn. */
  weight: number;
  /** Labels of the corpus's beds. */
  beds: string[];
  noiseDb: Range;
  /** The probability that the background is only the hum of a room. */
  humProbability: number;
  /** The probability of a crowd of corpus voices, and its level relative to the background. */
  babbleProbability: number;
  babbleDb: Range;
  musicProbability: number;
  /** The probability of wind or breath on the microphone. */
  windProbability: number;
  /** Multiplies the weight of a label of the corpus's sounds. */
  soundWeights: Partial<Record<string, number>>;
}

const DEFAULTS = {
  humProbability: 0,
  babbleProbability: 0,
  babbleDb: [0, 0],
  musicProbability: 0,
  windProbability: 0.12,
  soundWeights: {},
} as const;

/** Vehicles count as outdoors, as in Liang et al. */
const ENVIRONMENTS: readonly Environment[] = [
  {
    ...DEFAULTS,
    setting: 'other',
    weight: 5,
    beds: ['home', 'kitchen', 'music'],
    noiseDb: [-52, -18],
    humProbability: 0.55,
    musicProbability: 0.08,
  },
  {
    ...DEFAULTS,
    setting: 'office_or_shop',
    weight: 2,
    beds: ['office', 'supermarket'],
    noiseDb: [-36, -14],
    babbleProbability: 0.4,
    babbleDb: [-14, -4],
    soundWeights: { typing: 10, door: 2, walk: 2 },
  },
  {
    ...DEFAULTS,
    setting: 'outdoor',
    weight: 2,
    beds: ['street', 'park', 'car', 'transit'],
    noiseDb: [-28, -7],
    windProbability: 0.4,
    soundWeights: { typing: 0, door: 0.2, walk: 8 },
  },
  {
    ...DEFAULTS,
    setting: 'bar',
    weight: 0.8,
    beds: ['cafe'],
    noiseDb: [-17, -5],
    babbleProbability: 0.6,
    babbleDb: [-4, 2],
    musicProbability: 0.3,
  },
];

/** Draws an environment that can be quieter than `maxNoiseDb`. */
export function drawEnvironment(random: Random, maxNoiseDb = 0): Environment {
  const candidates = ENVIRONMENTS.filter(({ noiseDb }) => noiseDb[0] < maxNoiseDb);
  return random.weightedChoice(candidates, ({ weight }) => weight);
}
