import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { writeLoopedWav } from '../src/benchmark/wav.ts';
import { createIntegerParser } from '../src/cli/options/parsers.ts';
import { concat } from '../src/dsp/arrays.ts';
import { renderEpisode } from '../src/simulation/episode.ts';
import { Random } from '../src/simulation/random.ts';
import { FREE_LIVING } from '../src/simulation/scenario.ts';
import { loadBenchmarkCorpus } from './setup.ts';

const command = new Command()
  .description('Writes simulated free-living hours on a wrist as one WAV file. They are the hours of bench:power.')
  .argument('<corpus>')
  .argument('<output>')
  .option('--hours <n>', 'how many', createIntegerParser(1), 3)
  .option('--cache <directory>', 'for the decoded corpus', join(tmpdir(), 'talkspan-corpus'))
  .parse();
const [corpusDirectory, outputPath] = command.args;
const { hours, cache } = command.opts<{ hours: number; cache: string }>();

const corpus = await loadBenchmarkCorpus(corpusDirectory, { split: 'validation', cache });
const options = { seconds: 3_600, placement: 'wrist', routine: FREE_LIVING, isUnprocessed: true } as const;
const chunks: Float32Array[] = [];
for (let index = 0; index < hours; index++) {
  chunks.push((await renderEpisode(corpus, options, new Random('power', 'validation', index))).samples);
}
await writeLoopedWav(outputPath, concat(chunks), hours * options.seconds);
