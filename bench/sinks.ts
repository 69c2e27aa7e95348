import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { deflateSync } from 'node:zlib';
import { Command } from 'commander';
import { createIntegerParser } from '../src/cli/options/parsers.ts';
import { formatColumns } from '../src/cli/output/columns.ts';
import type { TalkspanEvent } from '../src/common/events.ts';
import type { WatchTransport } from '../src/devices/watch/client.ts';
import { encodeFrame, FRAME_TYPES } from '../src/devices/watch/frames.ts';
import { openSink } from '../src/sinks/open.ts';
import { syncWatch } from '../src/sync/sync.ts';
import { withTemporaryDirectory } from './timing.ts';

const { events: eventCount, mqtt } = new Command()
  .description(
    'Times each sink alone, and behind a sync with a simulated watch. The webhook is a server in this process.',
  )
  .option('--events <n>', 'how many', createIntegerParser(1), 10_000)
  .option('--mqtt <url>', 'also time this broker')
  .parse()
  .opts<{ events: number; mqtt?: string }>();

const WATCH_ID = '0123456789ab';
const EVENTS_PER_FRAME = 200;
const events = Array.from({ length: eventCount }, (_, index): TalkspanEvent => {
  const [start, end] = [3 * index, 3 * index + 2.4];
  return { type: 'turn', source: `watch:${WATCH_ID}`, start, end, speaker: 'wearer', score: 0.912 };
});

/** Returns the frames in which a watch sends all the events. */
function encodeSession(): Buffer[] {
  const lines = events.map((event, index) => `${index + 1} ${JSON.stringify(event)}\n`);
  const frames = [encodeFrame(FRAME_TYPES.signals, JSON.stringify({ version: 1, id: WATCH_ID }))];
  while (lines.length > 0)
    frames.push(encodeFrame(FRAME_TYPES.events, deflateSync(lines.splice(0, EVENTS_PER_FRAME).join(''))));
  const lastSequence = Buffer.alloc(6);
  lastSequence.writeUIntLE(eventCount, 0, 6);
  return [...frames, encodeFrame(FRAME_TYPES.caughtUp, lastSequence)];
}

const session = encodeSession();
const watch: WatchTransport = {
  connect: () => Promise.resolve({ incoming: Readable.from(session), send() {} }),
  close() {},
};

async function writeEvents(sinkName: string): Promise<void> {
  const sink = await openSink(sinkName, { capacity: eventCount });
  for (const event of events) await sink.write(event);
  await sink.close?.();
}

async function measureRate(work: () => Promise<unknown>): Promise<string> {
  const startMs = performance.now();
  await work();
  return ((1_000 * eventCount) / (performance.now() - startMs)).toFixed(0);
}

await using server = createServer((request, response) => request.resume().on('end', () => response.end('ok')));
await once(server.listen(0, '127.0.0.1'), 'listening');

await withTemporaryDirectory(async (directory) => {
  process.env.XDG_CONFIG_HOME = directory;
  const sinks: Record<string, (name: string) => string> = {
    'JSON Lines': (name) => join(directory, `${name}.jsonl`),
    SQLite: (name) => join(directory, `${name}.db`),
    webhook: () => `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    ...(mqtt && { MQTT: () => mqtt }),
  };
  const rows = [['events a second', 'alone', 'in sync']];
  for (const [name, getSinkName] of Object.entries(sinks)) {
    rows.push([
      name,
      await measureRate(() => writeEvents(getSinkName('alone'))),
      await measureRate(() => syncWatch(() => Promise.resolve(watch), [getSinkName('sync')])),
    ]);
  }
  console.log(formatColumns(rows));
});
