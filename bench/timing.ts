import { execFileSync } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { COMMAND_PATH } from '../src/benchmark/process.ts';
import { quantile } from '../src/dsp/arrays.ts';

export const talkspan = (...args: string[]): string[] => [process.execPath, COMMAND_PATH, ...args];

/** The median wall seconds of each command. They take turns, so that a change in the machine's speed hits all alike. */
export async function timeCommands(
  commands: string[][],
  runs: number,
  before?: () => Promise<void>,
): Promise<number[]> {
  const seconds = commands.map((): number[] => []);
  for (let run = 0; run < runs; run++) {
    for (const [i, [program, ...args]] of commands.entries()) {
      await before?.();
      const startMs = performance.now();
      execFileSync(program, args, { stdio: ['ignore', 'ignore', 'inherit'] });
      seconds[i].push((performance.now() - startMs) / 1000);
    }
  }
  return seconds.map((samples) => quantile(samples, 0.5));
}

export async function withTemporaryDirectory(work: (directory: string) => Promise<void>): Promise<void> {
  const directory = await mkdtemp(join(tmpdir(), 'talkspan-bench-'));
  await work(directory).finally(() => rm(directory, { recursive: true }));
}
