import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { tap } from 'rxjs';
import { parsePositive } from '../src/cli/options/parsers.ts';
import { formatColumns } from '../src/cli/output/columns.ts';
import { SAMPLE_RATE } from '../src/dsp/grid.ts';
import * as talkspan from '../src/index.ts';
import { liveDevice, Service } from '../src/live.ts';
import { Random } from '../src/simulation/random.ts';
import { createSimulatedWatch } from './simulated-watch.ts';
import { openEventStream } from './subscribe.ts';

const SUBSCRIBER_COUNT = 100;
const REPORT_HOURS = 12;

const { hours, speed } = new Command()
  .description(
    'Runs a faulty simulated watch, a sink that stalls, and 100 subscribers and one that never reads, at speed.',
  )
  .option('--hours <n>', 'of simulated time', parsePositive, 72)
  .option('--speed <n>', 'times real time', parsePositive, 200)
  .parse()
  .opts<{ hours: number; speed: number }>();

const [stop, random] = [new AbortController(), new Random('soak')];
const service = await Service.start({ source: 'watch', port: 0 });
for (let i = 0; i < SUBSCRIBER_COUNT; i++) (await openEventStream(`${service.url}/events`)).resume();
const unreadStream = await openEventStream(`${service.url}/events`);

// Analyzed steps and gaps must be contiguous.
const secondsByKind: Record<string, number> = {};
let [position, unaccounted] = [0, 0];
function addSpan(kind: string, { start, end }: talkspan.Span): void {
  if (Math.abs(start - position) > 16 / SAMPLE_RATE) unaccounted += Math.abs(start - position);
  secondsByKind[kind] = (secondsByKind[kind] ?? 0) + end - start;
  position = end;
}

const rows: (string | number)[][] = [['hours', 'events', 'resident MB', 'heap and buffers MB']];
let eventCount = 0;
const stallingSink: talkspan.Sink = {
  write() {
    eventCount++;
    if (position >= 3_600 * Math.min(hours, REPORT_HOURS * rows.length) && !stop.signal.aborted) {
      globalThis.gc?.();
      const { rss, heapUsed, external } = process.memoryUsage();
      rows.push([
        Math.round(position / 3_600),
        eventCount,
        (rss / 1e6).toFixed(0),
        ((heapUsed + external) / 1e6).toFixed(1),
      ]);
      if (position >= 3_600 * hours) stop.abort();
    }
    return random.bernoulli(0.0005) ? sleep(300_000 / speed) : undefined;
  },
};

const { resample, window, fft, fsd, fusion, turns, conversations, writeTo } = talkspan;
const options = { metrics: service.metrics };
const watch = createSimulatedWatch(speed, { random, meanIntervalSeconds: 600 });
await liveDevice('watch', { changesRate: true, closes: true }, watch, { signal: stop.signal, speed })
  .pipe(resample(options), window(options), fft(options), fsd(options))
  .pipe(
    tap((message) =>
      message.type === 'step'
        ? addSpan('analyzed', message)
        : message.type === 'gap' && addSpan(message.reason, message),
    ),
    fusion(options),
    turns(options),
    conversations(options),
    writeTo(service),
    writeTo(stallingSink),
  )
  .forEach(() => {});
unreadStream.destroy();

console.log(formatColumns(rows));
console.log(
  formatColumns(
    [...Object.entries(secondsByKind), ['unaccounted', unaccounted] as const].map(([kind, time]) => [
      kind,
      `${(time / 3_600).toFixed(3)} h`,
    ]),
  ),
);
if (unaccounted > 0) process.exitCode = 1;
