import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { createIntegerParser } from '../src/cli/options/parsers.ts';
import { formatColumns } from '../src/cli/output/columns.ts';
import type { Estimate } from '../src/evaluation/bootstrap.ts';
import { loadCorpus, type Corpus, type Split } from '../src/simulation/corpus.ts';

export interface ModelFlags {
  model?: string[];
  silero?: true;
  yamnet?: string;
  cache: string;
}

export interface SimulationFlags extends ModelFlags {
  split: Split;
  count: number;
}

/** One model's results, by the name of each metric. */
export type Metrics = Record<string, string>;

export function createBenchmarkCommand(description: string): Command {
  return new Command()
    .description(description)
    .argument('<corpus>')
    .option('--model <directories...>', 'trained models (default: the bundled one)')
    .option('--silero', "add a rule on Silero VAD's voiced fraction")
    .option('--yamnet <directory>', 'add YAMNet, from a directory with yamnet.tflite and class_map.tsv')
    .option('--cache <directory>', 'for the decoded corpus', join(tmpdir(), 'talkspan-corpus'));
}

export function createSimulationCommand(description: string, count: number): Command {
  return createBenchmarkCommand(description)
    .addOption(
      new Option('--split <split>', 'make choices on validation').choices(['validation', 'test']).default('validation'),
    )
    .option('--count <n>', 'how many to simulate', createIntegerParser(1), count);
}

export const loadBenchmarkCorpus = (
  directory: string,
  { split, cache }: Pick<SimulationFlags, 'split' | 'cache'>,
): Promise<Corpus> => loadCorpus({ directory, cacheDirectory: cache }, split);

export const formatEstimate = ({ value, low, high }: Estimate): string =>
  `${value.toFixed(3)} (${low.toFixed(2)} to ${high.toFixed(2)})`;

export const formatPercent = (fraction: number): string => `${(100 * fraction).toFixed(1)}%`;

/** Formats the fraction of some items that satisfy a predicate, with their number. */
export const formatFraction = <T>(items: readonly T[], predicate: (item: T) => boolean): string =>
  `${formatPercent(items.filter(predicate).length / items.length)} of ${items.length}`;

/** Prints a table with a column for each model. */
export function printMetrics(title: string, models: readonly { name: string }[], metrics: Metrics[]): void {
  const rows = Object.keys(metrics[0]).map((name) => [name, ...metrics.map((column) => column[name] ?? '')]);
  console.log(`${formatColumns([[title, ...models.map(({ name }) => name)], ...rows])}\n`);
}
