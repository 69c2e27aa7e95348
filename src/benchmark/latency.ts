import { sum } from '../dsp/arrays.ts';
import { detect, type DetectOptions } from '../operators/detect.ts';
import { replay, type ReplayOptions } from '../recordings/replay.ts';
import { computeHistogram, computePercentiles, type Histogram, type Percentiles } from './distribution.ts';
import { profilePipeline, type PipelineObserver } from './profiler.ts';
import type { Trace } from './trace.ts';

export interface StageLatency {
  stage: string;
  /** The number of messages in the percentiles and the histogram. */
  messages: number;
  workMs: Percentiles;
  queueMs: Percentiles;
  workHistogram: Histogram;
  /** The work of all the stage's calls in one run, averaged over the runs. */
  totalWorkMs: number;
  /** Its fraction of all the stages' work. */
  workShare: number;
}

/** The timings of one run. */
export interface StageProfile {
  /** The duration of the audio. */
  seconds: number;
  /** By stage name, in pipeline order. */
  stages: Map<string, StageTimings>;
}

export interface StageTimings {
  /** For each message of the type that the stage processes. */
  workMs: number[];
  queueMs: number[];
  /** For every call. */
  callWorkMs: number[];
}

/** The type of message that each stage processes. The others pass through, and would distort its percentiles. */
const INPUT_TYPES: Partial<Record<string, string>> = {
  resample: 'audio',
  window: 'audio',
  fft: 'step',
  context: 'step',
  fsd: 'step',
  fusion: 'step',
  turns: 'prediction',
  conversations: 'prediction',
};

/** Replays a recording in this process, and returns each stage's timings. Each call is also added to `trace`. */
export async function profileStages(
  path: string,
  detectOptions: DetectOptions,
  replayOptions: ReplayOptions,
  trace?: Trace,
): Promise<StageProfile> {
  const profile: StageProfile = { seconds: 0, stages: new Map() };
  const observer: PipelineObserver = {
    onCall(call) {
      trace?.addCall(call);
      const timings = profile.stages.getOrInsertComputed(call.stage, () => ({
        workMs: [],
        queueMs: [],
        callWorkMs: [],
      }));
      timings.callWorkMs.push(call.workMs);
      if (call.type !== INPUT_TYPES[call.stage]) return;
      timings.workMs.push(call.workMs);
      timings.queueMs.push(call.queueMs);
    },
    onEvent(event) {
      if (event.type === 'end') profile.seconds = event.duration;
    },
  };
  const isPaced = replayOptions.speed !== undefined;
  await profilePipeline(
    replay(path, replayOptions),
    (metrics) => detect({ ...detectOptions, metrics }),
    observer,
    isPaced,
  );
  return profile;
}

/** Pools the messages of one or more runs on the same audio, and summarizes them by stage. */
export function summarizeStages(profiles: readonly StageProfile[]): StageLatency[] {
  const pipelineWorkMs = sum(profiles.flatMap(({ stages }) => [...stages.values()].map((run) => sum(run.callWorkMs))));
  return [...profiles[0].stages.keys()].map((stage) => {
    const runs = profiles.map(({ stages }) => stages.get(stage)!);
    const workMs = runs.flatMap((run) => run.workMs);
    const stageWorkMs = sum(runs.map((run) => sum(run.callWorkMs)));
    return {
      stage,
      messages: workMs.length,
      workMs: computePercentiles(workMs),
      queueMs: computePercentiles(runs.flatMap((run) => run.queueMs)),
      workHistogram: computeHistogram(workMs),
      totalWorkMs: stageWorkMs / runs.length,
      workShare: stageWorkMs / pipelineWorkMs,
    };
  });
}
