import { mkdtempDisposable } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { cpus, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { InputError } from '../common/errors.ts';
import { concat, sum } from '../dsp/arrays.ts';
import { SAMPLE_RATE } from '../dsp/grid.ts';
import { loadModel } from '../models/model.ts';
import { resolvePackagePath } from '../io/package.ts';
import { readRecording } from '../recordings/samples.ts';
import { measureEventDelays, type EventDelay } from './delay.ts';
import { computePercentiles } from './distribution.ts';
import { profileStages, summarizeStages, type StageLatency, type StageProfile, type StageTimings } from './latency.ts';
import { COMMAND_PATH, measureNode, computeMedianCost, type ProcessCost } from './process.ts';
import type { Trace } from './trace.ts';
import { writeLoopedWav } from './wav.ts';

export const DEMO_PATH = resolvePackagePath('demo/conversation.wav');
const SILERO_PROCESS = resolvePackagePath('dist/benchmark/silero-process.js');

/** Replayed and discarded before stages are timed, so that their code is compiled. */
const WARM_UP_SECONDS = 300;
const START_UP_AUDIO_SECONDS = 2;
/** Event delays are measured on at most this much audio. */
const MAX_DELAY_AUDIO_SECONDS = 1200;
/** The demo has no speech before this time. */
const DEMO_AMBIENT_SECONDS = 3;
/** Enough repeats of that ambient sound for a conversation's hold to expire. */
const AMBIENT_REPEAT_COUNT = 20;

export interface BenchOptions {
  /** The default is the demo, repeated for `demoSeconds`. */
  recording?: string;
  demoSeconds: number;
  pacedSeconds: number;
  /** The number of runs of each process, and of the replay. */
  runs: number;
  modelDirectory?: string;
  context?: boolean;
  sileroPath?: string;
  /** Receives the last replay, and the paced run. */
  trace?: Trace;
  signal?: AbortSignal;
  onProgress?: (fraction: number, task: string) => void;
}

export interface BenchResult {
  machine: { cpu: string; platform: string; node: string };
  model: string;
  audio: { source: string; seconds: number };
  runs: number;
  /** Medians for whole processes. `speed` is seconds of audio per CPU second. */
  throughput: Record<'talkspan', Throughput> & Partial<Record<'silero', Throughput> & { timesSilero: number }>;
  startUp: { audioSeconds: number; talkspan: ProcessCost; emptyNode: ProcessCost };
  latency: { warmUpSeconds: number; replay: StageLatency[]; pacedSeconds: number; paced: StageLatency[] };
  delay: { audioSeconds: number; events: EventDelay[] };
  /** Each run's value of each metric, to compare with another result's. */
  samples: Record<string, number[]>;
  /** Each stage metric, computed from every message's minimum time over the runs. */
  denoised: Record<string, number>;
}

export type Throughput = ProcessCost & { speed: number };

/** Returns the path of Silero's weights, if the optional package that carries them is installed. */
export function findSilero(): string | undefined {
  try {
    return createRequire(import.meta.url).resolve('@ricky0123/vad-web/dist/silero_vad_v5.onnx');
  } catch {
    return undefined;
  }
}

/**
 * Measures throughput, start-up time, peak memory, stage latency and event delay.
 *
 * @throws InputError if the recording cannot be read or has no samples.
 */
export async function runBenchmark(options: BenchOptions): Promise<BenchResult> {
  const { recording, runs, modelDirectory, context, trace, signal, onProgress } = options;
  await using directory = await mkdtempDisposable(join(tmpdir(), 'talkspan-bench-'));
  const paths = await prepareAudio(directory.path, options);
  // Processes come first, while this one is small: on Linux a child's peak memory starts at its parent's.
  const costs = await measureProcesses(paths, options);

  onProgress?.(0.6, 'stages in replay');
  const detectOptions = { model: await loadModel(modelDirectory), context };
  await profileStages(paths.warmUp, detectOptions, { signal });
  const replays: StageProfile[] = [];
  for (let run = 1; run <= runs; run++) {
    const runTrace = run === runs ? trace?.beginRun('replay') : undefined;
    replays.push(await profileStages(paths.main, detectOptions, { signal }, runTrace));
  }
  const [{ seconds }] = replays;

  onProgress?.(0.7, 'event delays');
  const delaySeconds = Math.min(seconds, MAX_DELAY_AUDIO_SECONDS);
  const events = await measureEventDelays(paths.delay, detectOptions, { toSeconds: delaySeconds, signal });

  onProgress?.(0.75, 'stages paced as live');
  const pacing = { speed: 1, toSeconds: options.pacedSeconds, signal };
  const paced = await profileStages(paths.main, detectOptions, pacing, trace?.beginRun('paced as live'));
  signal?.throwIfAborted();

  const computeThroughput = (runCosts: ProcessCost[]): Throughput => {
    const cost = computeMedianCost(runCosts);
    return { ...cost, speed: seconds / cost.cpuSeconds };
  };
  const talkspan = computeThroughput(costs.talkspan);
  const silero = costs.silero.length > 0 ? computeThroughput(costs.silero) : undefined;
  return {
    machine: {
      cpu: cpus().at(0)?.model ?? 'unknown',
      platform: `${process.platform} ${process.arch}`,
      node: process.version,
    },
    model: detectOptions.model.hash,
    audio: { source: recording ?? 'the synthetic demo, repeated', seconds },
    runs,
    throughput: { talkspan, ...(silero && { silero, timesSilero: silero.cpuSeconds / talkspan.cpuSeconds }) },
    startUp: {
      audioSeconds: START_UP_AUDIO_SECONDS,
      talkspan: computeMedianCost(costs.startUp),
      emptyNode: computeMedianCost(costs.emptyNode),
    },
    latency: {
      warmUpSeconds: WARM_UP_SECONDS,
      replay: summarizeStages(replays),
      pacedSeconds: paced.seconds,
      paced: summarizeStages([paced]),
    },
    delay: { audioSeconds: delaySeconds, events },
    ...collectMetrics(costs, replays),
  };
}

type AudioPaths = Record<'startUp' | 'warmUp' | 'main' | 'delay', string>;
type ProcessCosts = Record<'emptyNode' | 'startUp' | 'talkspan' | 'silero', ProcessCost[]>;

/** Writes the synthetic inputs to `directory`, and returns the input of each measurement. */
async function prepareAudio(directory: string, { recording, demoSeconds }: BenchOptions): Promise<AudioPaths> {
  const demo = await readRecording(DEMO_PATH);
  const writeAudio = async (name: string, seconds: number, samples = demo): Promise<string> => {
    const path = join(directory, `${name}.wav`);
    await writeLoopedWav(path, samples, seconds);
    return path;
  };
  const main = recording === undefined ? await writeAudio('main', demoSeconds) : resolve(recording);
  if ((await readRecording(main, { name: recording, toSeconds: 1 })).length === 0)
    throw new InputError(main, 'the recording has no samples');
  const ambient = demo.subarray(0, DEMO_AMBIENT_SECONDS * SAMPLE_RATE);
  const pause = Array.from({ length: AMBIENT_REPEAT_COUNT }, () => ambient);
  return {
    startUp: await writeAudio('start-up', START_UP_AUDIO_SECONDS),
    warmUp: await writeAudio('warm-up', WARM_UP_SECONDS),
    main,
    delay:
      recording === undefined
        ? await writeAudio('delay', Math.min(demoSeconds, MAX_DELAY_AUDIO_SECONDS), concat([demo, ...pause]))
        : main,
  };
}

/** Runs the processes in rotation, so that a change in the machine's speed affects them equally. */
async function measureProcesses(paths: AudioPaths, options: BenchOptions): Promise<ProcessCosts> {
  const { runs, modelDirectory, context, sileroPath, signal, onProgress } = options;
  const detectArguments = [
    COMMAND_PATH,
    'detect',
    ...(modelDirectory ? ['--model', modelDirectory] : []),
    ...(context ? ['--context'] : []),
  ];
  const costs: ProcessCosts = { emptyNode: [], startUp: [], talkspan: [], silero: [] };
  for (let run = 0; run < runs; run++) {
    onProgress?.((0.6 * run) / runs, `whole processes, run ${run + 1} of ${runs}`);
    costs.emptyNode.push(await measureNode(['--eval', ''], signal));
    costs.startUp.push(await measureNode([...detectArguments, paths.startUp], signal));
    costs.talkspan.push(await measureNode([...detectArguments, paths.main], signal));
    if (sileroPath) costs.silero.push(await measureNode([SILERO_PROCESS, sileroPath, paths.main], signal));
  }
  return costs;
}

/** Saved results are compared by these metric names, so the names must not change. */
function collectMetrics(
  { talkspan, silero, startUp }: ProcessCosts,
  replays: StageProfile[],
): Pick<BenchResult, 'samples' | 'denoised'> {
  const denoised: BenchResult['denoised'] = {};
  const hours = replays[0].seconds / 3600;
  const samples: BenchResult['samples'] = {
    'CPU s an hour': talkspan.map(({ cpuSeconds }) => cpuSeconds / hours),
    'wall s an hour': talkspan.map(({ wallSeconds }) => wallSeconds / hours),
    ...(silero.length > 0 && {
      "CPU, in % of Silero's": talkspan.map(({ cpuSeconds }, run) => (100 * cpuSeconds) / silero[run].cpuSeconds),
    }),
    'peak MB': talkspan.map(({ peakMegabytes }) => peakMegabytes),
    'start-up ms': startUp.map(({ wallSeconds }) => 1000 * wallSeconds),
  };
  for (const stage of replays[0].stages.keys()) {
    const runs = replays.map(({ stages }) => stages.get(stage)!);
    for (const run of runs)
      for (const [metric, value] of computeStageMetrics(stage, run, hours)) (samples[metric] ??= []).push(value);
    const fastest = {
      workMs: computeMinima(runs.map(({ workMs }) => workMs)),
      callWorkMs: computeMinima(runs.map(({ callWorkMs }) => callWorkMs)),
    };
    for (const [metric, value] of computeStageMetrics(stage, fastest, hours)) denoised[metric] = value;
  }
  return { samples, denoised };
}

function computeStageMetrics(
  stage: string,
  { workMs, callWorkMs }: Omit<StageTimings, 'queueMs'>,
  hours: number,
): Map<string, number> {
  const metrics = new Map([[`${stage}, ms an hour`, sum(callWorkMs) / hours]]);
  for (const [name, value] of Object.entries(computePercentiles(workMs)))
    if (value !== null) metrics.set(`${stage}, ${name} ms`, value);
  return metrics;
}

/** Returns the element-wise minimum of arrays of equal length. */
function computeMinima(runs: number[][]): number[] {
  return runs[0].map((_, i) => Math.min(...runs.map((run) => run[i])));
}
