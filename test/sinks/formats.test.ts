import { Writable } from 'node:stream';
import { parse } from 'csv-parse/sync';
import { csvSink, rapidsSink, tableSink } from '../../src/index.ts';

async function formatEvents(createSink, events) {
  let text = '';
  const sink = createSink(new Writable({ write: (chunk, _, callback) => ((text += chunk), callback()) }));
  for (const event of events) await sink.write({ source: 'P1', ...event });
  await sink.close();
  return text;
}

const events = [
  { type: 'begin', schema: 1, model: 'abc', version: '0.3.0', options: { holdSeconds: 60 } },
  { type: 'recording', start: 0, path: '=a\n.wav', offset: 2.5 },
  { type: 'speech_start', start: 1, speaker: 'other' },
  { type: 'speech_end', start: 1, end: 3, speaker: 'other' },
];

test('the CSV has the provenance of begin, and every field of recording and speech events', async () => {
  expect(parse(await formatEvents(csvSink, events), { columns: true })).toMatchObject([
    { version: '0.3.0', options: '{"holdSeconds":60}' },
    { type: 'recording', path: "'=a\n.wav", offset: '2.5' },
    { type: 'speech_start', start: '1', end: '', speaker: 'other' },
    { type: 'speech_end', end: '3' },
  ]);
});

test('the table has a row for recording and speech events', async () => {
  expect((await formatEvents(tableSink, events)).split('\n').slice(2)).toEqual([
    '  0:00:00.0              recording       =a\\x0a.wav from 0:00:02.5',
    '  0:00:01.0              speech_start    other',
    '  0:00:01.0   0:00:03.0  speech_end      other',
    '',
  ]);
});

test('the RAPIDS table has one row in each clock second, and a conversation without its gaps', async () => {
  const stampEvent = (event) => ({ ...event, at: new Date(500 + 1000 * (event.start ?? 0)).toISOString() });
  const createContext = (start, end) => ({ type: 'context', start, end, label: 'speech', levelDbfs: -30 });
  const timeline = [
    { type: 'begin' },
    createContext(0, 1),
    { type: 'gap', start: 1, end: 5.5, reason: 'missing' },
    createContext(5.5, 6),
    createContext(6, 7),
    createContext(7, 8),
    { type: 'conversation', start: 0.2, end: 7.7 },
  ];
  const rows = parse(await formatEvents(rapidsSink, timeline.map(stampEvent)), { columns: true, cast: true });
  expect(rows.map((row) => [row.timestamp, row.double_convo_end - row.double_convo_start])).toEqual([
    [500, 3000],
    [6000, 0],
    [7500, 0],
  ]);
});
