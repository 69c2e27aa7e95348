import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { tap } from 'rxjs';
import { createIntegerParser, createModelOption, parseDuration } from '../src/cli/options/parsers.ts';
import { formatColumns } from '../src/cli/output/columns.ts';
import { quantile } from '../src/dsp/arrays.ts';
import { SAMPLE_RATE } from '../src/dsp/grid.ts';
import { detect, loadModel, source, type AudioBlock } from '../src/index.ts';
import { replayDevice } from '../src/live.ts';
import { readRecording } from '../src/recordings/samples.ts';
import { getBlockEnd } from '../src/streams/messages.ts';

/** The streams start at even intervals over this time. */
const START_SECONDS = 3;

/** Until then, V8 is still compiling, and streams are starting. */
const WARM_UP_SECONDS = 10;

const command = new Command()
  .description(
    'Runs many live streams in one process, each from its own offset in a recording. Pin it to a core with taskset.',
  )
  .argument('<recording>')
  .option('--streams <n>', 'how many', createIntegerParser(1), 1_000)
  .option('--length <time>', 'of each', parseDuration, 120)
  .addOption(createModelOption())
  .parse();
const { streams, length, model: modelDirectory } = command.opts<{ streams: number; length: number; model?: string }>();
const options = { model: await loadModel(modelDirectory), speech: true };
const audio = await readRecording(command.args[0]);
const wholeSeconds = Math.floor(audio.length / SAMPLE_RATE);

/** The pipeline copies these samples, so each stream has its own, as a device's would. */
function* createBlocks(stream: number): Generator<AudioBlock> {
  for (let second = 0; second < length; second++) {
    const from = ((37 * stream + second) % wholeSeconds) * SAMPLE_RATE;
    yield {
      type: 'audio',
      source: String(stream),
      samples: audio.subarray(from, from + SAMPLE_RATE),
      rate: SAMPLE_RATE,
      startSample: second * SAMPLE_RATE,
    };
  }
}

const totals = { analyzed: 0, dropped: 0 };
/** For each event, the time since the block that caused it was due. Every stage finishes a block before the next. */
const delaysMs: number[] = [];
let warmUpEventCount = 0;
async function listen(stream: number): Promise<void> {
  await sleep((1_000 * START_SECONDS * stream) / streams);
  const startMs = performance.now();
  let dueMs = startMs;
  await replayDevice(source(createBlocks(stream)), { speed: 1 })
    .pipe(
      tap((message) => message.type === 'audio' && (dueMs = startMs + 1_000 * getBlockEnd(message))),
      detect(options),
    )
    .forEach((event) => {
      delaysMs.push(performance.now() - dueMs);
      if (event.type === 'window') totals.analyzed += event.heardSeconds;
      if (event.type === 'gap') totals.dropped += event.end - event.start;
    });
}

await source(createBlocks(0))
  .pipe(detect(options))
  .forEach(() => {});
const [idleBytes, cpuBefore] = [process.memoryUsage.rss(), process.cpuUsage()];
let peakBytes = idleBytes;
const sampler = setInterval(() => (peakBytes = Math.max(peakBytes, process.memoryUsage.rss())), 500);
setTimeout(() => (warmUpEventCount = delaysMs.length), 1_000 * WARM_UP_SECONDS).unref();
await Promise.all(Array.from({ length: streams }, (_, stream) => listen(stream)));
clearInterval(sampler);

const formatDelays = (values: number[]): string =>
  [0.5, 0.99, 1].map((fraction) => Math.round(quantile(values, fraction))).join(', ');
const { user, system } = process.cpuUsage(cpuBefore);
console.log(
  formatColumns([
    ['streams', streams],
    ['seconds analyzed', Math.round(totals.analyzed)],
    ['seconds dropped', totals.dropped.toFixed(1)],
    ['CPU, % of a core', `${Math.round((user + system) / 10_000 / (length + START_SECONDS))}%`],
    ['events', delaysMs.length],
    ['ms late: p50, p99, max', formatDelays(delaysMs)],
    [`the same after the first ${WARM_UP_SECONDS} s`, formatDelays(delaysMs.slice(warmUpEventCount))],
    ['peak MB a stream', ((peakBytes - idleBytes) / 1e6 / streams).toFixed(2)],
  ]),
);
