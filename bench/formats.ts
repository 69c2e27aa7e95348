import { execFileSync } from 'node:child_process';
import { existsSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Command } from 'commander';
import { createIntegerParser } from '../src/cli/options/parsers.ts';
import { formatColumns } from '../src/cli/output/columns.ts';
import { FORMAT_NAMES } from '../src/sinks/formats.ts';
import { withTemporaryDirectory, timeCommands, talkspan } from './timing.ts';

const command = new Command()
  .description(
    'Times detect on each kind of file against ffmpeg decoding it alone, and each output, silence and evaluate against a plain run.',
  )
  .argument('<recording>', '16 kHz WAV')
  .option('--runs <n>', 'the median is reported', createIntegerParser(1), 3)
  .option('--inputs <directory>', 'keep the encoded files here, and use those that it has')
  .parse();
const [[recording], { runs, inputs }] = [command.args, command.opts<{ runs: number; inputs?: string }>()];

const INPUTS: [extension: string, rate: number, channels: number][] = [
  ['wav', 8_000, 1],
  ['wav', 44_100, 2],
  ['wav', 48_000, 1],
  ['wav', 96_000, 2],
  ['flac', 44_100, 2],
  ['mp3', 44_100, 2],
  ['m4a', 44_100, 2],
  ['opus', 48_000, 1],
];
const QUICK_ENCODING: Partial<Record<string, string[]>> = {
  mp3: ['-compression_level', '9'],
  m4a: ['-aac_coder', 'fast'],
  opus: ['-compression_level', '0'],
};

const FFMPEG_INPUT = ['-v', 'error', '-nostdin', '-y', '-i'];

function encodeInput(directory: string, name: string, encoding: string[]): string {
  const path = join(inputs ?? directory, name);
  if (!existsSync(path)) execFileSync('ffmpeg', [...FFMPEG_INPUT, recording, ...encoding, path]);
  return path;
}

await withTemporaryDirectory(async (directory) => {
  const rows = [['input', 'ffmpeg s', 'talkspan s', 'ratio']];
  for (const [extension, rate, channels] of INPUTS) {
    const encoding = ['-ar', `${rate}`, '-ac', `${channels}`, ...(QUICK_ENCODING[extension] ?? [])];
    const path = encodeInput(directory, `${rate}.${extension}`, encoding);
    const [ffmpegSeconds, talkspanSeconds] = await timeCommands(
      [['ffmpeg', ...FFMPEG_INPUT, path, '-ac', '1', '-ar', '16000', '-f', 's16le', '-'], talkspan('detect', path)],
      runs,
    );
    rows.push([
      `${extension}, ${rate} Hz, ${channels === 1 ? 'mono' : 'stereo'}`,
      ...[ffmpegSeconds, talkspanSeconds, talkspanSeconds / ffmpegSeconds].map((value) => value.toFixed(2)),
    ]);
  }
  console.log(formatColumns(rows));
});

await withTemporaryDirectory(async (directory) => {
  const [audio, labels] = ['labelled.wav', 'labelled.eaf'].map((name) => join(directory, name));
  symlinkSync(resolve(recording), audio);
  execFileSync(process.execPath, talkspan('detect', audio, '--out', labels).slice(1));
  const detect = (...options: string[]): string[] => talkspan('detect', recording, ...options);
  const commands = new Map<string, string[]>([
    ['plain', detect()],
    ...['--context', '--frames', '--gate'].map((option): [string, string[]] => [option, detect(option)]),
    ...FORMAT_NAMES.map((name): [string, string[]] => [name, detect('--start', '2027-03-01T09:00', '--format', name)]),
    ['zeros', talkspan('detect', encodeInput(directory, 'zeros.wav', ['-af', 'volume=0']))],
    ['steady noise', talkspan('detect', encodeInput(directory, 'noise.wav', ['-af', 'aeval=(random(0)-0.5)/100']))],
    ['evaluate', talkspan('evaluate', labels)],
  ]);
  const seconds = await timeCommands([...commands.values()], runs);
  const rows = [...commands.keys()].map((name, i) => [
    name,
    seconds[i].toFixed(2),
    (seconds[i] / seconds[0]).toFixed(2),
  ]);
  console.log(`\n${formatColumns([['run', 's', 'ratio'], ...rows])}`);
});
