import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { DEMO_PATH } from '../src/benchmark/benchmark.ts';
import { COMMAND_PATH, measureNode } from '../src/benchmark/process.ts';
import { writeLoopedWav } from '../src/benchmark/wav.ts';
import { formatColumns } from '../src/cli/output/columns.ts';
import { readRecording } from '../src/recordings/samples.ts';

const [recording = DEMO_PATH] = new Command()
  .description(
    'Measures peak memory on 1, 2.4 and 24 h of audio, also behind a slow sink. It needs 2.8 GB of temporary space.',
  )
  .argument('[recording]', 'its first minute is repeated (default: the demo)')
  .parse().args;

/** At 2 ms an event, the sink takes several times as long as detection does. */
const SLOW_SINK = `
  import { setTimeout } from 'node:timers/promises';
  import { detect, replay, writeTo } from '${new URL('../dist/index.js', import.meta.url).href}';
  replay(process.argv[1]).pipe(detect(), writeTo({ write: () => setTimeout(2) })).subscribe();
`;

// A child's peak starts at its parent's, so this process must stay small.
const samples = await readRecording(recording, { toSeconds: 60 });
const directory = await mkdtemp(join(tmpdir(), 'talkspan-memory-'));
const rows: (string | number)[][] = [['', 'hours', 'peak MB', 'CPU s', 'wall s']];
try {
  for (const hours of [1, 2.4, 24]) {
    const path = join(directory, 'audio.wav');
    await writeLoopedWav(path, samples, hours * 3_600);
    const runs = {
      'talkspan detect': [COMMAND_PATH, 'detect', path],
      'slow sink': ['--input-type=module', '--eval', SLOW_SINK, path],
    };
    for (const [name, args] of Object.entries(runs)) {
      const { peakMegabytes, cpuSeconds, wallSeconds } = await measureNode(args);
      rows.push([name, hours, peakMegabytes.toFixed(0), cpuSeconds.toFixed(1), wallSeconds.toFixed(1)]);
    }
  }
} finally {
  await rm(directory, { recursive: true });
}
console.log(formatColumns(rows));
