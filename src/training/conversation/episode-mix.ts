import { WINDOW_SECONDS } from '../../dsp/grid.ts';
import type { Placement } from '../../simulation/acoustics.ts';
import { CONDITIONS } from '../../simulation/conditions.ts';
import type { EpisodeOptions } from '../../simulation/episode.ts';
import type { Random } from '../../simulation/random.ts';
import { BUSY, drawCondition, type Routine } from '../../simulation/scenario.ts';

/** Short episodes teach a cold start and bring many voices to a batch. Long ones teach the memory. */
export const EPISODE_SECONDS = [WINDOW_SECONDS, 120, 480] as const;
/** The length of the clips that the FSD is pretrained on. Each has its own voice, room and device. */
export const VOICE_CLIP_SECONDS = 4;

/** Very short and very long pauses are added, so that the length of a pause says little. */
const TRAINING_ROUTINE: Routine = { ...BUSY, irregularPauseProbability: 0.25 };
const WORN_WEIGHTS: [Placement, number][] = [
  ['wrist', 72],
  ['chest', 16],
  ['head', 12],
];
const VOICE_CLIP_WEIGHTS: Partial<Record<string, number>> = {
  monologue: 70,
  bystanders: 15,
  television: 7.5,
  music: 7.5,
};

/** Draws what a training episode of at most `maxSeconds` is like. */
export function drawEpisodeOptions(maxSeconds: number, allowsShortClips: boolean, random: Random): EpisodeOptions {
  const isClip = maxSeconds <= WINDOW_SECONDS;
  const isFree = random.bernoulli(isClip ? 0.55 : 0.2);
  const placement = isFree ? 'free' : random.weightedChoice(WORN_WEIGHTS, ([, weight]) => weight)[0];
  if (maxSeconds <= VOICE_CLIP_SECONDS) {
    const condition = random.weightedChoice(CONDITIONS, ({ name }) => VOICE_CLIP_WEIGHTS[name] ?? 0);
    return { seconds: maxSeconds, placement, condition };
  }
  if (isClip) {
    const seconds = allowsShortClips && random.bernoulli(0.15) ? random.integer(3, maxSeconds) : maxSeconds;
    return { seconds, placement, condition: random.bernoulli(0.8) ? drawCondition(random) : undefined };
  }
  if (random.bernoulli(0.7)) return { seconds: maxSeconds, placement, routine: TRAINING_ROUTINE };
  return { seconds: maxSeconds, placement, condition: random.bernoulli(0.5) ? drawCondition(random) : undefined };
}
