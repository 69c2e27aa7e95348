import { WINDOW_SECONDS } from '../../dsp/grid.ts';
import type { LoadListener } from '../../simulation/corpus.ts';
import type { Architecture } from '../networks/architecture.ts';
import { EPISODE_SECONDS, VOICE_CLIP_SECONDS } from './episode-mix.ts';
import { ExamplePool } from './example-pool.ts';
import type { SimulationRequest } from './simulated-examples.ts';
import type { Dataset } from './train.ts';

export interface SimulationOptions extends Pick<SimulationRequest, 'corpus' | 'seed' | 'keepScenes'> {
  architecture: Architecture;
  /** The length of the validation set, in windows. */
  validationScenes: number;
  isFromScratch: boolean;
  onLoad?: LoadListener;
}

/** Returns a dataset of simulated episodes, with short clips for a phase that pretrains on voices. */
export function createSimulatedDataset(options: SimulationOptions): Dataset {
  const { architecture, corpus, seed, keepScenes, validationScenes, isFromScratch, onLoad } = options;
  const isStreaming = architecture.kind === 'streaming';
  const request = { corpus, seed, features: architecture.features, keepScenes, allowsShortClips: isStreaming };
  const episodes = new ExamplePool(isStreaming ? EPISODE_SECONDS : [WINDOW_SECONDS], request, onLoad);
  const voiceClips = new ExamplePool([VOICE_CLIP_SECONDS], request, onLoad);

  return {
    name: 'simulated scenes',
    // A phase with `fractions` belongs only to a run from scratch.
    phases: architecture.phases.filter(({ fractions }) => isFromScratch || !fractions),
    async drawBatch(step, random, { isVoicePretraining }) {
      if (isVoicePretraining) return voiceClips.drawBatch(step, random);
      await voiceClips.close();
      return episodes.drawBatch(step, random);
    },
    loadValidationBatches: () => episodes.loadValidationBatches(validationScenes),
    close: async () => void (await Promise.all([episodes.close(), voiceClips.close()])),
  };
}
