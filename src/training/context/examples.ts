import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { concat } from '../../dsp/arrays.ts';
import { loadSpectrogram } from '../../dsp/spectrogram.ts';
import { CONTEXT_FEATURES } from '../../models/context-model.ts';
import { Random } from '../../simulation/random.ts';
import { writeFileAtomically } from '../../io/atomic-file.ts';
import { loadCorpus, type CorpusLocation, type LoadListener } from '../../simulation/corpus.ts';
import { renderClip, type ClipKind } from './clip.ts';
import type { Yamnet } from './yamnet.ts';

/** One second of audio, as the student's input spectrogram and YAMNet's logits. */
export interface DistillationExample {
  kind: ClipKind;
  spectrogram: Float32Array;
  yamnet: Float32Array;
}

/** The percentage of the examples in each class. `other` is the most frequent class in daily audio. */
const CLASS_PERCENTAGES: Record<ClipKind, number> = {
  other: 28,
  unlabelled: 17,
  speech: 11,
  television: 8,
  crowd: 5,
  applause: 5,
  laughter: 5,
  typing: 5,
  door: 6,
  walk: 6,
  silence: 4,
};

const SHARD_CLIPS = 250;

export interface ExampleOptions {
  corpus: CorpusLocation;
  yamnet: Yamnet;
  seed: number;
  clips: number;
  onLoad?: LoadListener;
}

/**
 * Simulates clips from the train split, and computes YAMNet's logits for them. The logits are slow, so they are cached.
 */
export async function prepareExamples(options: ExampleOptions): Promise<DistillationExample[]> {
  const { corpus: location, yamnet, seed, clips, onLoad } = options;
  const corpus = await loadCorpus(location, 'train', onLoad);
  const computeSpectrogram = await loadSpectrogram(CONTEXT_FEATURES);

  async function loadShardLogits(shard: Float32Array[]): Promise<Float32Array[]> {
    const path = join(location.cacheDirectory, `${hash('sha256', new Uint8Array(concat(shard).buffer))}.yamnet`);
    if (existsSync(path)) return deserialize(await readFile(path)) as Float32Array[];
    const logits: Float32Array[] = [];
    for (const samples of shard) logits.push(await yamnet.computeLogits(samples));
    writeFileAtomically(path, serialize(logits), { isPrivate: false, isDurable: false });
    return logits;
  }

  const examples: DistillationExample[] = [];
  for (const [kind, percentage] of Object.entries(CLASS_PERCENTAGES) as [ClipKind, number][]) {
    const count = Math.ceil((clips * percentage) / 100);
    for (let first = 0; first < count; first += SHARD_CLIPS) {
      const shard: Float32Array[] = [];
      for (let index = first; index < Math.min(count, first + SHARD_CLIPS); index++) {
        shard.push(await renderClip(corpus, kind, new Random('clip', seed, kind, index)));
      }
      const logits = await loadShardLogits(shard);
      examples.push(
        ...shard.map((samples, i) => ({ kind, spectrogram: computeSpectrogram(samples), yamnet: logits[i] })),
      );
      onLoad?.(examples.length / clips, 'clips with YAMNet');
    }
  }
  return examples;
}
