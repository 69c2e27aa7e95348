import { join, parse } from 'node:path';
import { quantile, repeatToLength } from '../src/dsp/arrays.ts';
import { WINDOW_SAMPLES } from '../src/dsp/grid.ts';
import { applyGain } from '../src/evaluation/detect-samples.ts';
import { cutExcerpts } from '../src/evaluation/labels/excerpts.ts';
import { readLabelledRecordings } from '../src/evaluation/labels/read.ts';
import { readWindowTable } from '../src/evaluation/labels/window-table.ts';
import type { RecordingResult } from '../src/evaluation/recording-result.ts';
import { evaluateResults, summarizeOutcomes } from '../src/evaluation/summary.ts';
import { LABELS, type Label } from '../src/index.ts';
import { readTable } from '../src/io/table.ts';
import { addNoise } from '../src/simulation/device.ts';
import { applyGainControl, applyNoiseGate, measureLevels } from '../src/simulation/dynamics.ts';
import { suppressNoise } from '../src/simulation/noise-suppression.ts';
import { transcodeOpus } from '../src/simulation/opus.ts';
import { Random } from '../src/simulation/random.ts';
import { decibelsToGain, rms } from '../src/simulation/signal.ts';
import { loadBaselines, type Baseline } from './baselines.ts';
import {
  createBenchmarkCommand,
  formatEstimate,
  formatPercent,
  printMetrics,
  type Metrics,
  type ModelFlags,
} from './setup.ts';

const command = createBenchmarkCommand("Scores models on the corpus's real recordings.")
  .option('--errors', 'list the windows that are wrong')
  .parse();
const flags = command.opts<ModelFlags & { errors?: true }>();
const directory = join(command.args[0], 'real');
const baselines = await loadBaselines(flags);

interface Excerpt {
  recording: string;
  start: number;
  truth: Label;
  isWorn: boolean;
  collection: string;
  samples: Float32Array;
}

const excerpts: Excerpt[] = [];
for (const [recording, windows] of Map.groupBy(
  await readWindowTable(join(directory, 'labels.tsv')),
  ({ path }) => path,
)) {
  for await (const [{ label, start, row }, samples] of cutExcerpts(windows)) {
    excerpts.push({
      recording,
      start,
      truth: label,
      isWorn: row.getText('mic') === 'worn',
      collection: row.getText('source'),
      samples,
    });
  }
}

const getLevelBelowLoud = (samples: Float32Array, decibels: number): number =>
  quantile(measureLevels(samples), 0.98) * decibelsToGain(-decibels);

/** Each works in place. */
const PROCESSING: Record<string, (samples: Float32Array) => void | Promise<void>> = {
  'a hard noise gate 30 dB down': (samples) => applyNoiseGate(samples, getLevelBelowLoud(samples, 30), 0.1),
  '25 dB of noise suppression': (samples) => suppressNoise(samples, 25, 4),
  'fast gain control': (samples) =>
    applyGainControl(samples, { threshold: getLevelBelowLoud(samples, 20), strength: 0.8, releaseSeconds: 0.1 }),
  'Opus at 8 kbit/s': (samples) => transcodeOpus(samples, 8_000),
};

async function deriveExcerpts(originals: Excerpt[], processInPlace: (typeof PROCESSING)[string]): Promise<Excerpt[]> {
  const derived = originals.map((excerpt) => ({ ...excerpt, samples: excerpt.samples.slice() }));
  for (const { samples } of derived) await processInPlace(samples);
  return derived;
}

// Looping keeps a window's length from giving its class away.
const looped = excerpts.map((excerpt) => ({ ...excerpt, samples: repeatToLength(excerpt.samples, WINDOW_SAMPLES) }));
const processed = await Array.fromAsync(
  Object.entries(PROCESSING),
  async ([name, process]) => [name, await deriveExcerpts(looped, process)] as const,
);
const noisyHeadsets = await deriveExcerpts(
  looped.filter(({ collection, truth }) => collection === 'ami-headset' && truth === 'conversation'),
  (samples) => addNoise(samples, rms(samples) * decibelsToGain(-10), 0, new Random('noise')),
);

async function scoreWearerSpeech({ model }: Baseline): Promise<string> {
  const results: RecordingResult[] = [];
  for (const row of await readTable(join(directory, 'worn-short/wearers.tsv'), ['file', 'wearer'])) {
    const labelPath = join(directory, 'worn-short', `${parse(row.getText('file')).name}.rttm`);
    const [recording] = await readLabelledRecordings(labelPath, { wearer: row.getText('wearer'), onWarning() {} });
    results.push(await recording.score({ model }));
  }
  return formatEstimate(evaluateResults(results, []).wearerFrames!.macroF1);
}

async function measureBaseline(baseline: Baseline): Promise<Metrics> {
  type Outcome = Excerpt & { predicted: Label };
  const classifyAll = (subset: Excerpt[]): Promise<Outcome[]> =>
    Array.fromAsync(subset, async (excerpt) => ({ ...excerpt, predicted: await baseline.classify(excerpt.samples) }));
  const formatF1 = (subset: Outcome[]): string => formatEstimate(summarizeOutcomes(subset, LABELS).macroF1);
  const countCorrect = (subset: Outcome[]): string =>
    `${subset.filter(({ truth, predicted }) => truth === predicted).length} of ${subset.length}`;

  const outcomes = await classifyAll(looped);
  for (const { recording, start, truth, predicted } of flags.errors ? outcomes : []) {
    if (truth !== predicted)
      console.log(`${baseline.name}: ${parse(recording).name} at ${start} s is ${truth}, not ${predicted}`);
  }
  const metrics: Metrics = {
    'macro F1, short windows looped': formatF1(outcomes),
    'correct on worn microphones': countCorrect(outcomes.filter(({ isWorn }) => isWorn)),
  };
  if (!baseline.model) return metrics;

  metrics['macro F1, windows as they are'] = formatF1(await classifyAll(excerpts));
  for (const [name, subset] of processed) metrics[`macro F1 after ${name}`] = formatF1(await classifyAll(subset));
  const quiet = await classifyAll(looped.map((excerpt) => ({ ...excerpt, samples: applyGain(excerpt.samples, -20) })));
  return {
    ...metrics,
    'labels unchanged at -20 dB': formatPercent(
      quiet.filter(({ predicted }, index) => predicted === outcomes[index].predicted).length / quiet.length,
    ),
    'headset conversations in white noise at 10 dB SNR': countCorrect(await classifyAll(noisyHeadsets)),
    'wearer speech, macro F1 per 100 ms': await scoreWearerSpeech(baseline),
  };
}

printMetrics(`${excerpts.length} windows`, baselines, await Array.fromAsync(baselines, measureBaseline));
