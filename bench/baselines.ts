import { findSilero } from '../src/benchmark/benchmark.ts';
import { loadSilero } from '../src/benchmark/silero.ts';
import { loadModel, type Label, type Model } from '../src/index.ts';
import { detectInSamples, selectMajorityLabel } from '../src/evaluation/detect-samples.ts';
import type { ModelFlags } from './setup.ts';
import { loadYamnetRule } from './yamnet.ts';

/** Anything that gives a window a class. */
export interface Baseline {
  name: string;
  /** Missing for the untrained baselines. */
  model?: Model;
  classify(samples: Float32Array): Promise<Label>;
}

export async function loadBaselines(flags: ModelFlags): Promise<Baseline[]> {
  const directories = flags.model ?? (flags.silero || flags.yamnet ? [] : [undefined]);
  return [
    ...(await Promise.all(directories.map(loadTrainedBaseline))),
    ...(flags.silero ? [await loadVoicedFractionRule()] : []),
    ...(flags.yamnet ? [{ name: 'YAMNet', classify: await loadYamnetRule(flags.yamnet) }] : []),
  ];
}

async function loadTrainedBaseline(directory?: string): Promise<Baseline> {
  const model = await loadModel(directory);
  return {
    name: `${model.manifest.architecture} ${model.hash.slice(0, 6)}`,
    model,
    classify: async (samples) => selectMajorityLabel(await detectInSamples(samples, { model })),
  };
}

/** Little speech is ambient, some is one talker, and much is a conversation. The two limits were not fitted. */
async function loadVoicedFractionRule(): Promise<Baseline> {
  const createDetector = await loadSilero(findSilero()!);
  return {
    name: 'Silero VAD rule',
    async classify(samples) {
      const probabilities = await createDetector()(samples);
      const fraction = probabilities.filter((probability) => probability > 0.5).length / probabilities.length;
      return fraction < 0.1 ? 'ambient' : fraction < 0.6 ? 'other_speech' : 'conversation';
    },
  };
}
