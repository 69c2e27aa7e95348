import { createInterface } from 'node:readline';
import { DEMO_PATH } from '../src/benchmark/benchmark.ts';
import { COMMAND_PATH, measureNode } from '../src/benchmark/process.ts';
import { quantile } from '../src/dsp/arrays.ts';
import { SAMPLE_RATE, WINDOW_SAMPLES } from '../src/dsp/grid.ts';
import { detect, replay, writeTo, type WindowEvent } from '../src/index.ts';
import { liveDevice, Service } from '../src/live.ts';
import { formatPercent } from './setup.ts';
import { createSimulatedWatch } from './simulated-watch.ts';
import { openEventStream } from './subscribe.ts';

// Measures the delay from a window's last sample to a subscriber, and the CPU that one live stream takes.

const WINDOW_COUNT = 200;
/** Fast enough for many windows, and slow enough that the pipeline is idle before each block, as it is live. */
const SPEED = 100;

// At this speed, loading the model would be taken for a stall.
await replay(DEMO_PATH)
  .pipe(detect())
  .forEach(() => {});

const stop = new AbortController();
const sentMs = new Map<number, number>();
const onSend = (endSample: number): void =>
  void (endSample % WINDOW_SAMPLES === 0 && sentMs.set(endSample / SAMPLE_RATE, performance.now()));
const service = await Service.start({ source: 'watch', port: 0 });
const lines = createInterface(await openEventStream(`${service.url}/events?type=window`));
const device = liveDevice(
  'watch',
  { changesRate: true, closes: true },
  createSimulatedWatch(SPEED, undefined, onSend),
  {
    signal: stop.signal,
  },
);
const running = device.pipe(detect({ metrics: service.metrics }), writeTo(service)).forEach(() => {});

const delaysMs: number[] = [];
for await (const line of lines) {
  if (!line.startsWith('data: ') || stop.signal.aborted) continue;
  const { end } = JSON.parse(line.slice('data: '.length)) as WindowEvent;
  if (!sentMs.has(end))
    throw new Error('the simulated watch lost its link or dropped audio; run this on an idle machine');
  if (delaysMs.push(performance.now() - sentMs.get(end)!) === WINDOW_COUNT) stop.abort();
}
await running;
const [p50, p99, max] = [0.5, 0.99, 1].map((fraction) => quantile(delaysMs, fraction).toFixed(1));
console.log(`last sample to subscriber, over ${WINDOW_COUNT} windows: p50 ${p50} ms, p99 ${p99} ms, max ${max} ms`);

const { cpuSeconds, wallSeconds, peakMegabytes } = await measureNode([
  COMMAND_PATH,
  'listen',
  `replay:${process.argv.at(2) ?? DEMO_PATH}`,
  '--gate',
  '--serve',
  '0',
]);
console.log(
  `talkspan listen --gate --serve for ${wallSeconds.toFixed(0)} s, start-up included: ${formatPercent(cpuSeconds / wallSeconds)} of a core, ${peakMegabytes.toFixed(0)} MB`,
);
