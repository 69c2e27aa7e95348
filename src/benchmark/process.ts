import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { quantile } from '../dsp/arrays.ts';
import { resolvePackagePath } from '../io/package.ts';

export const COMMAND_PATH = resolvePackagePath('dist/cli/main.js');
const PROBE = pathToFileURL(resolvePackagePath('dist/benchmark/probe.js')).href;

/** The resource usage of a whole Node process, from its start to its exit, on all its threads. */
export interface ProcessCost {
  cpuSeconds: number;
  wallSeconds: number;
  peakMegabytes: number;
}

/** Runs Node with these arguments, discards its output, and returns its resource usage. */
export async function measureNode(args: readonly string[], signal?: AbortSignal): Promise<ProcessCost> {
  const startMs = performance.now();
  const child = spawn(process.execPath, ['--import', PROBE, ...args], {
    stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
    signal,
  });
  const [errors, usage] = await Promise.all([
    text(child.stderr!),
    text(child.stdio[3] as Readable),
    once(child, 'close'),
  ]);
  if (child.exitCode !== 0) throw new Error(`a measured process failed: ${errors.trim()}`);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(usage) as NodeJS.ResourceUsage;
  return {
    cpuSeconds: (userCPUTime + systemCPUTime) / 1e6,
    wallSeconds: (performance.now() - startMs) / 1e3,
    peakMegabytes: (maxRSS * 1024) / 1e6,
  };
}

export function computeMedianCost(costs: readonly ProcessCost[]): ProcessCost {
  const median = (key: keyof ProcessCost): number =>
    quantile(
      costs.map((cost) => cost[key]),
      0.5,
    );
  return {
    cpuSeconds: median('cpuSeconds'),
    wallSeconds: median('wallSeconds'),
    peakMegabytes: median('peakMegabytes'),
  };
}
