import { hash } from 'node:crypto';
import { on } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { parentPort, workerData } from 'node:worker_threads';
import { concat } from '../../dsp/arrays.ts';
import { writeFileAtomically } from '../../io/atomic-file.ts';
import { loadFeatures } from '../../models/features.ts';
import { loadCorpus } from '../../simulation/corpus.ts';
import { renderEpisode } from '../../simulation/episode.ts';
import { Random } from '../../simulation/random.ts';
import { drawEpisodeOptions } from './episode-mix.ts';
import type { TrainingExample } from './example.ts';
import type { SimulationRequest, WorkerMessage } from './simulated-examples.ts';

const FINGERPRINT_EXAMPLES = 8;

const {
  corpus: location,
  split,
  seed,
  features,
  cycleSeconds,
  allowsShortClips,
  keepScenes,
  firstIndex,
} = workerData as SimulationRequest;
const postMessage = (message: WorkerMessage): void => parentPort!.postMessage(message);
const corpus = await loadCorpus(location, split, (fraction, partName) => postMessage({ fraction, partName }));
const computeFeatures = await loadFeatures(features);

async function simulateExample(index: number): Promise<TrainingExample> {
  const random = new Random(split, seed, index);
  const options = drawEpisodeOptions(cycleSeconds[index % cycleSeconds.length], allowsShortClips, random);
  const { samples, ...truth } = await renderEpisode(corpus, options, random);
  return { ...truth, seconds: options.seconds, spectrogram: computeFeatures(samples) };
}

/** The directory is named after the first examples, so a change to the corpus, seed or features starts a new one. */
async function openCache(): Promise<typeof simulateExample> {
  const sample = await Array.fromAsync({ length: FINGERPRINT_EXAMPLES }, (_, index) => simulateExample(index));
  const fingerprint = hash(
    'sha256',
    concat([...sample.map(({ spectrogram }) => spectrogram), Float32Array.from(cycleSeconds)]),
  );
  const directory = join(location.cacheDirectory, `episodes-${fingerprint.slice(0, 16)}`);
  return async (index) => {
    const path = join(directory, `${index}.bin`);
    if (existsSync(path)) return deserialize(await readFile(path)) as TrainingExample;
    const example = await simulateExample(index);
    writeFileAtomically(path, serialize(example), { isPrivate: false, isDurable: false });
    return example;
  };
}

const getExample = keepScenes ? await openCache() : simulateExample;
const requests = on(parentPort!, 'message');
for (let index = firstIndex; await requests.next(); index++) postMessage(await getExample(index));
