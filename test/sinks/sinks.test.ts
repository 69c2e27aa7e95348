import { Writable } from 'node:stream';
import { setImmediate as tick } from 'node:timers/promises';
import { parse } from 'csv-parse/sync';
import { pino } from 'pino';
import { csvSink, jsonlSink, pinoSink, source, tableSink, writeTo } from '../../src/index.ts';
import { collectValues, demo, detectEvents } from '../support/audio.ts';

const UNSAFE_NAME = '=cmd|"a, b"\n\u001b[2Jé.WAV';
const gap = { type: 'gap', source: 'test', start: 3_600, end: 3_661.5, reason: 'missing' };
const detected = await detectEvents(demo, { frames: true });
const events = [...detected.slice(0, -1), gap, detected.at(-1)].map((event) => ({ ...event, source: UNSAFE_NAME }));

async function writeToText(createSink, input = events) {
  let text = '';
  const stream = new Writable({ write: (bytes, _, done) => ((text += bytes), setImmediate(done)) });
  expect(await collectValues(source(input).pipe(writeTo(createSink(stream))))).toEqual(input);
  return text;
}

test('JSON Lines reads back as the events', async () => {
  expect(
    (await writeToText(jsonlSink))
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual(events);
});

test('CSV has every field of every event, and a name stays text', async () => {
  const rows = parse(await writeToText(csvSink), { columns: true });
  expect(rows).toHaveLength(events.length);
  events.forEach(({ scores = {}, source: name, ...fields }, i) => {
    const cells = [
      ...Object.entries(fields),
      ...Object.entries(scores).map(([key, value]) => [`scores.${key}`, value]),
    ];
    expect(rows[i]).toMatchObject({
      ...Object.fromEntries(
        cells.map(([key, value]) => [key, typeof value === 'object' ? JSON.stringify(value) : String(value)]),
      ),
      source: `'${name}`,
    });
  });
});

test('the table shows windows, conversations and gaps, and no control character', async () => {
  const text = await writeToText(
    tableSink,
    events.filter(({ type }) => type !== 'frame'),
  );
  expect(text).toMatch(/0:00:00\.0 +0:00:30\.0 +window +conversation/);
  expect(text).toMatch(/conversation 1 +\d+ turns/);
  expect(text).toMatch(/1:00:00\.0 +1:01:01\.5 +gap +missing/);
  expect(text).toMatch(/1 conversation, 0:00:\d\d\.\d in 0:00:38\.0\n$/);
  expect(text.split('\n')[0]).toBe('=cmd|"a, b"\\x0a\\x1b[2Jé.WAV');
});

test('pino gets each event at its level', async () => {
  const lines = [];
  const speech = ['speech_start', 'speech_end'].map((type) => ({ type, source: 'test', start: 1, speaker: 'other' }));
  await collectValues(
    source([...events, ...speech]).pipe(writeTo(pinoSink(pino({}, { write: (line) => lines.push(JSON.parse(line)) })))),
  );
  expect(lines.map(({ event }) => event)).toEqual(events.filter(({ type }) => type !== 'turn' && type !== 'frame'));
  expect(lines.find(({ msg }) => msg === 'gap').level).toBe(40);
});

test("a user's sink gets one event at a time, and is closed before the stream completes", async () => {
  const log = [];
  const sink = {
    write: async ({ type }) => (log.push(type), await tick(), log.push('done')),
    close: async () => (await tick(), log.push('closed')),
  };
  await collectValues(source([events[0], gap]).pipe(writeTo(sink)));
  expect(log).toEqual(['begin', 'done', 'gap', 'done', 'closed']);
});

test('a stream that fails makes the pipeline fail', async () => {
  const full = new Writable({ write: (_, __, done) => done(new Error('disk full')) });
  await expect(collectValues(source(events).pipe(writeTo(jsonlSink(full))))).rejects.toThrow('disk full');
});
