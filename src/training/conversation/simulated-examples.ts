import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import { resolvePackagePath } from '../../io/package.ts';
import type { Features } from '../../models/manifest.ts';
import type { CorpusLocation, LoadListener, Split } from '../../simulation/corpus.ts';
import type { TrainingExample } from './example.ts';

export interface SimulationRequest {
  corpus: CorpusLocation;
  split: Split;
  seed: number;
  features: Features;
  /** The examples take these lengths in turn. */
  cycleSeconds: readonly number[];
  /** Whether a clip may be shorter than its length. */
  allowsShortClips: boolean;
  /** Keeps the examples in the cache directory, for later runs to read. */
  keepScenes?: boolean;
  /** The index of the first example. An example depends only on its index and the fields above. */
  firstIndex: number;
}

export type WorkerMessage = TrainingExample | { fraction: number; partName: string };

/** How many examples the simulator may get ahead of its reader. */
const PREFETCH_COUNT = 64;

/** Simulates examples without end, on a worker thread. */
export async function* simulateExamples(
  request: SimulationRequest,
  onLoad?: LoadListener,
): AsyncGenerator<TrainingExample> {
  await using worker = new Worker(resolvePackagePath('dist/training/conversation/simulation-worker.js'), {
    workerData: request,
    execArgv: [],
  });
  for (let i = 0; i < PREFETCH_COUNT; i++) worker.postMessage('next');
  for await (const [message] of on(worker, 'message') as AsyncIterable<[WorkerMessage]>) {
    if ('fraction' in message) {
      onLoad?.(message.fraction, message.partName);
    } else {
      worker.postMessage('next');
      yield message;
    }
  }
}
