import { argmax } from '../src/dsp/arrays.ts';
import type { Label } from '../src/index.ts';
import { loadYamnet, YAMNET_SAMPLES } from '../src/training/context/yamnet.ts';

/** From AudioSet's classes to ours, as in Liang et al., section 3.3.1. All others are ambient. */
const MAPPING: Partial<Record<Label, string[]>> = {
  conversation: ['Conversation', 'Chatter', 'Whispering'],
  other_speech: ['Speech', 'Shout', 'Screaming', 'Laughter', 'Narration, monologue', 'Crying, sobbing'],
};

/** Gives a window the class of YAMNet's highest mean score. */
export async function loadYamnetRule(directory: string): Promise<(samples: Float32Array) => Promise<Label>> {
  const yamnet = await loadYamnet(directory);
  return async (samples) => {
    const totals = new Float32Array(yamnet.names.length);
    for (let at = 0; at + YAMNET_SAMPLES <= samples.length; at += YAMNET_SAMPLES) {
      (await yamnet.computeLogits(samples.subarray(at))).forEach(
        (logit, i) => (totals[i] += 1 / (1 + Math.exp(-logit))),
      );
    }
    const top = yamnet.names[argmax(totals)];
    return (Object.keys(MAPPING) as Label[]).find((label) => MAPPING[label]!.includes(top)) ?? 'ambient';
  };
}
