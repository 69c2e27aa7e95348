import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Clock } from '../../src/live.ts';
import { createTemporaryDirectory, runCommand } from '../support/command.ts';
import { createReport, createWindows, formatEventLines, readCsvRows } from '../support/study.ts';

const events = formatEventLines({ participant: '007' }, Clock.startingAt('2027-03-14T09:00', 'Europe/Oslo'), [
  ...createWindows(0, 7200),
  ['conversation', 600, 720],
  ['conversation', 3_540, 3_720],
]);
const reportSegments = (table, options) =>
  createReport({ 'a.jsonl': events, 's.csv': table }, { segments: { path: 's.csv', ...options } });

test('a segment that is an hour has the features of that hour', async () => {
  const { segments, hourly } = await reportSegments('participant,start,end\n007,2027-03-14 09:00,2027-03-14T09:00Z\n');
  const features = Object.entries(hourly[9]).slice(5);
  expect(features).toContainEqual(['conversation_minutes', '3']);
  expect(Object.entries(segments[0]).slice(5)).toEqual(features);
});

test('a table as a spreadsheet saves it keeps its rows, order and columns', async () => {
  const table = [
    '\ufeffMood Score;Participant;Time;conversations',
    '-3;7;14.03.2027 10:30;=2',
    '1;P9;14.03.2027 10:30;0',
    '2;007;14.03.2027 09:11;1',
    ';;;',
  ];
  const { segments, problems } = await reportSegments(table.join('\r\n'), { beforeSeconds: 3_600, afterSeconds: 30 });
  expect(segments).toMatchObject([
    {
      'Mood Score': '-3',
      Participant: '7',
      conversations: "'=2",
      talkspan_conversations: '1',
      conversation_minutes: '3',
    },
    { Participant: 'P9', period_minutes: '60.5', heard_minutes: '0', conversation_minutes: '' },
    { segment_start: '2027-03-14T08:11:00.000+01:00', conversation_minutes: '1.5', analyzed_fraction: '0.19' },
  ]);
  expect(problems).toEqual([expect.stringContaining('s.csv: line 3: participant "P9" is not in the results')]);
});

test('a local time is read in the zone that the participant was in', async () => {
  const abroad = formatEventLines(
    { participant: '007' },
    Clock.startingAt('2027-03-20T09:00', 'Asia/Tokyo'),
    createWindows(0, 600),
  );
  const table = 'participant,time\n007,2027-03-14 09:05\n007,2027-03-20 09:05\n';
  const { segments } = await createReport(
    { 'a.jsonl': events, 'b.jsonl': abroad, 's.csv': table },
    { segments: { path: 's.csv', afterSeconds: 600 } },
  );
  expect(segments.map((row) => row.heard_minutes)).toEqual(['10', '5']);
});

test.each([
  ['participant,start,end\n007,2027-03-14 10:00,2027-03-14 09:00', /line 2: end .* is not later than start/],
  ['participant,start,end\n\n007,2027-03-14 10:00,', /line 3: end is empty/],
  ['participant,start,end\n007,soon,2027-03-14 09:00', /line 2: start .*"soon"/],
  ['participant,start,end\n007,01/02/2027 9:00,01/02/2027 10:00', /line 2: .*--date-order/],
  ['participant,start,end\n007,2027-10-31 02:30,2027-10-31 09:00', /line 2: start: .* happens twice/],
  ['participant,time\n007,2027-03-14 10:00', /give --before, --after or both/],
  ['participant,when\n007,2027-03-14 10:00', /expected the columns start and end, or time/],
])('rejects the table %j', async (table, expected) => {
  await expect(reportSegments(table)).rejects.toThrow(expected);
});

test('the command takes --before as h:mm:ss, and never replaces the table of segments', async () => {
  const table = 'participant,time\n007,2027-03-14 10:30\n';
  const cwd = createTemporaryDirectory({ 'a.jsonl': events, 'segments.csv': table });
  const args = ['report', 'a.jsonl', '--segments', 'segments.csv', '--before', '1:00:00'];
  await runCommand(args, { cwd });
  expect(readCsvRows(cwd, 'report/segments.csv')).toMatchObject([{ period_minutes: '60', conversation_minutes: '3' }]);
  expect((await runCommand([...args, '--out', '.'], { cwd })).logs()).toEqual([
    expect.stringContaining('would replace'),
  ]);
  expect(readFileSync(join(cwd, 'segments.csv'), 'utf8')).toBe(table);
});
