import { link, mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Command } from 'commander';
import { writeLoopedWav } from '../src/benchmark/wav.ts';
import { createIntegerParser } from '../src/cli/options/parsers.ts';
import { formatColumns } from '../src/cli/output/columns.ts';
import { SAMPLE_RATE } from '../src/dsp/grid.ts';
import { readRecording } from '../src/recordings/samples.ts';
import { withTemporaryDirectory, timeCommands, talkspan } from './timing.ts';

const command = new Command()
  .description('Times a batch of one-minute files, on one process and on two, against the same audio in one file.')
  .argument('<recording>', 'its minutes are repeated as needed')
  .option(
    '--files <n>',
    'the number of files; the one file takes 1.9 MB of disk for each',
    createIntegerParser(2),
    10_000,
  )
  .option('--runs <n>', 'the median is reported', createIntegerParser(1), 1)
  .parse();
const { files, runs } = command.opts<{ files: number; runs: number }>();
const audio = await readRecording(command.args[0]);
const MINUTE_SAMPLES = 60 * SAMPLE_RATE;
const minuteCount = Math.floor(audio.length / MINUTE_SAMPLES);

await withTemporaryDirectory(async (directory) => {
  const [whole, parts, out] = ['whole.wav', 'parts', 'out'].map((name) => join(directory, name));
  await writeLoopedWav(whole, audio.subarray(0, minuteCount * MINUTE_SAMPLES), 60 * files);
  const getPartPath = (number: number): string => join(parts, `P${number % 100}`, `${number}.wav`);
  for (let number = 0; number < files; number++) {
    await mkdir(join(getPartPath(number), '..'), { recursive: true });
    if (number < minuteCount)
      await writeLoopedWav(
        getPartPath(number),
        audio.subarray(number * MINUTE_SAMPLES, (number + 1) * MINUTE_SAMPLES),
        60,
      );
    else await link(getPartPath(number % minuteCount), getPartPath(number));
  }
  const createBatchCommand = (study: string, jobs: string): string[] =>
    talkspan('batch', study, '--out', out, '--jobs', jobs);
  const [one, many, shared] = await timeCommands(
    [createBatchCommand(whole, '1'), createBatchCommand(parts, '1'), createBatchCommand(parts, '2')],
    runs,
    () => rm(out, { recursive: true, force: true }),
  );
  console.log(
    formatColumns([
      ['one file, s', one.toFixed(1)],
      [`${files} files on one process, s`, many.toFixed(1)],
      ['on two, s', shared.toFixed(1)],
      ['time of the files against the one', (many / one).toFixed(2)],
      ['throughput of two processes against one', (many / shared).toFixed(2)],
    ]),
  );
});
