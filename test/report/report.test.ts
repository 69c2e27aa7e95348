import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { sum } from '../../src/dsp/arrays.ts';
import { Clock } from '../../src/live.ts';
import { createTemporaryDirectory, runCommand } from '../support/command.ts';
import { formatEventLines, readCsvRows, createReport, createWindows, writeDatabase } from '../support/study.ts';

const evening = Clock.startingAt('2027-03-27T23:00', 'Europe/Oslo');
const night = formatEventLines({ participant: 'P1' }, evening, [
  ...createWindows(0, 4 * 3600),
  ['conversation', 600, 720],
  ['conversation', 3_300, 3_900, { turns: 20, setting: 'other' }],
  ['context', 0, 90, { label: 'typing' }],
  ['gap', 4 * 3600, 5 * 3600, { reason: 'gated' }],
  ['gap', 5 * 3600, 60 * 3600, { reason: 'missing' }],
  ['window', 60 * 3600, 60 * 3600 + 30, { heardSeconds: 12 }],
]);

test('across midnight and a change of the clocks, time is split into local days and hours', async () => {
  const { daily, hourly, problems } = await createReport({ 'a.jsonl': night });
  expect(problems).toEqual([]);
  expect(daily).toMatchObject([
    {
      ...{
        date: '2027-03-27',
        heard_minutes: '60',
        conversations: '2',
        conversation_minutes: '7',
        turns: '24',
        wearer_share: '0.75',
      },
      ...{
        duration_median_minutes: '6',
        duration_sd_minutes: '5.657',
        first_conversation: '23:10:00',
        last_conversation: '23:55:00',
      },
      ...{
        setting_bar_minutes: '2',
        setting_other_minutes: '5',
        context_typing_minutes: '1.5',
        context_walk_minutes: '0',
      },
    },
    {
      date: '2027-03-28',
      period_minutes: '1380',
      heard_minutes: '180',
      gated_minutes: '60',
      conversations: '0',
      conversation_minutes: '5',
      context_walk_minutes: '',
    },
    { date: '2027-03-29', heard_minutes: '0', conversations: '', conversation_minutes: '' },
    { date: '2027-03-30', heard_minutes: '0.2', conversations: '0' },
  ]);
  const changing = hourly.filter(({ date }) => date === '2027-03-28');
  expect(changing).toHaveLength(23);
  expect(changing.slice(0, 4).map(({ hour, heard_minutes }) => `${hour} ${heard_minutes}`)).toEqual([
    '0 60',
    '1 60',
    '3 60',
    '4 0',
  ]);
});

test('in any zone, the hours add up to the days and the days to the whole', async () => {
  const zones = fc.constantFrom('America/Santiago', 'Asia/Kathmandu', 'Australia/Lord_Howe', 'Europe/London');
  await fc.assert(
    fc.asyncProperty(
      zones,
      fc.constantFrom('04-03', '09-04', '10-30'),
      fc.integer({ min: 1, max: 200_000 }),
      async (zone, date, seconds) => {
        const clock = Clock.startingAt(`2027-${date}T12:00`, zone);
        const { daily, hourly } = await createReport({
          'a.jsonl': formatEventLines({}, clock, [['conversation', 0, seconds]]),
        });
        for (const rows of [daily, hourly])
          expect(sum(rows.map((row) => Number(row.conversation_minutes)))).toBeCloseTo(seconds / 60, 1);
        expect(sum(hourly.map((row) => Number(row.period_minutes)))).toBe(
          sum(daily.map((row) => Number(row.period_minutes))),
        );
      },
    ),
    { numRuns: 12 },
  );
});

test('the SQLite sink gives the same report as JSON Lines', async () => {
  const directory = createTemporaryDirectory();
  const lines = formatEventLines({}, evening, [...createWindows(0, 300), ['conversation', 10, 70]]);
  await writeDatabase(join(directory, 'a.db'), lines);
  expect(await createReport(directory)).toEqual(
    await createReport({ 'a.jsonl': `\ufeff${lines.replaceAll('\n', '\r\n')}` }),
  );
});

test('time that is in two files counts once', async () => {
  const { daily, problems } = await createReport({ 'a.jsonl': night, 'b.jsonl': night });
  expect([daily, problems]).toEqual([
    (await createReport({ 'a.jsonl': night })).daily,
    [expect.stringContaining('count once')],
  ]);
});

test('bad inputs are named with their line, and the rest is reported', async () => {
  const { daily, problems } = await createReport({
    'a.jsonl': night.slice(0, -20),
    'b.jsonl': '{"type":"window","source":"x.wav","start":0,"end":30,"heardSeconds":30}',
    'c.jsonl': 'type,source\n',
    'd.db': 'not a database at all',
    'e.jsonl': night.replace('"heardSeconds":30', '"heardSeconds":"30"'),
  });
  expect(daily).toHaveLength(2);
  expect(problems).toEqual([
    expect.stringMatching(/a.jsonl: line \d+ is truncated/),
    expect.stringMatching(/b.jsonl: x.wav has no clock time/),
    expect.stringMatching(/c.jsonl: line 1: expected an event/),
    expect.stringMatching(/d.db: .*not a database/),
    expect.stringMatching(/e.jsonl: line 2: the heardSeconds of a window must be a number/),
  ]);
});

test('events with no zone follow their offset, unless it changes', async () => {
  const files = { 'a.jsonl': night.replace(',"timezone":"Europe/Oslo"', '') };
  expect((await createReport(files)).problems).toEqual([expect.stringContaining('give --timezone')]);
  expect(await createReport(files, { timezone: 'Europe/Oslo' })).toEqual(await createReport({ 'a.jsonl': night }));
});

test('the command keeps a hostile name as text in CSV and out of the markup', async () => {
  const participant = '=HYPERLINK("x"),</script><img src=x>';
  const cwd = createTemporaryDirectory({ 'a.jsonl': formatEventLines({ participant }, evening, createWindows(0, 60)) });
  expect((await runCommand(['report', 'a.jsonl'], { cwd })).code).toBe(0);
  expect(readCsvRows(cwd, 'report/daily.csv')[0].participant).toBe(`'${participant}`);
  expect(readFileSync(join(cwd, 'report/diary.html'), 'utf8')).not.toContain('<img');
});

test('lines as the sink writes them give the same results and line numbers as any other JSON', async () => {
  const seconds = Array.from({ length: 9_000 }, (_, i) => i).filter((second) => second % 100 !== 50);
  const events = seconds.flatMap((second) => [
    [
      'context',
      second,
      second + 1,
      { label: second % 900 < 600 ? 'speech' : 'hund_bjeffér', score: 0.5, levelDbfs: -40 },
    ],
    ...(second % 20 === 0 ? [['turn', second + 0.1, second + 3.1, { speaker: 'wearer', score: 0.9 }]] : []),
  ]);
  const lines = formatEventLines({}, evening, [...events, ...createWindows(0, 9_000)]).split('\n');
  const text = [...lines.with(20, lines[20].slice(0, 80)), '[]'].join('\n');
  const [compact, spaced] = [
    await createReport({ 'a.jsonl': text }),
    await createReport({ 'a.jsonl': text.replaceAll('":"', '": "').replaceAll('"type": ', '"type":') }),
  ];
  expect(compact.daily[1]).toMatchObject({
    context_speech_minutes: '59.4',
    context_hund_bjeffér_minutes: '29.7',
    wearer_outside_conversation_minutes: '13.5',
  });
  expect(compact.hourly).toEqual(spaced.hourly);
  expect(compact.problems).toEqual([
    expect.stringContaining('line 21 is truncated'),
    expect.stringContaining(`line ${lines.length + 1}: expected an event`),
  ]);
});

test('the tables have speech outside conversations, kinds of conversation, and the file and offset of each', async () => {
  const { daily, conversations } = await createReport({
    'a.jsonl': formatEventLines({ participant: 'P1' }, evening, [
      ['recording', 0, undefined, { path: 'a.wav', offset: 0 }],
      ...createWindows(0, 720),
      ['recording', 300, undefined, { path: 'b.wav', offset: 10 }],
      ['turn', 10, 70, { speaker: 'wearer' }],
      ['conversation', 40, 100, { engagement: 'low' }],
      ['conversation', 400, 520, { substantive: false }],
    ]),
  });
  expect(daily).toMatchObject([
    {
      wearer_outside_conversation_minutes: '0.5',
      substantive_minutes: '1',
      engaged_minutes: '2',
      analyzed_fraction: '0.008',
      samples: '',
    },
  ]);
  expect(conversations).toMatchObject([
    {
      participant: 'P1',
      start: '2027-03-27T23:00:40.000+01:00',
      end: '2027-03-27T23:01:40.000+01:00',
      file: 'a.wav',
      offset_seconds: '40',
    },
    { duration_seconds: '120', substantive: 'false', wearer_seconds: '30', file: 'b.wav', offset_seconds: '110' },
  ]);
});

test('the dictionary describes every column of every table', async () => {
  const files = { 'a.jsonl': night, 's.csv': 'participant,time\nP1,2027-03-27 23:30\n' };
  const report = await createReport(files, { segments: { path: 's.csv', beforeSeconds: 60 } });
  for (const table of ['daily', 'hourly', 'conversations', 'segments']) {
    const entries = report.dictionary.filter(
      (entry) => entry.table === `${table}.csv` && entry.unit && entry.description,
    );
    expect(entries.map(({ column }) => column)).toEqual(Object.keys(report[table][0]));
  }
});

test('methods.md gives the release, model and options, and mixed models get a warning', async () => {
  const createFile = (participant, model) =>
    formatEventLines(
      { participant, model, version: '0.3.0', options: { holdSeconds: 45 } },
      evening,
      createWindows(0, 3600),
    );
  const same = await createReport({ 'a.jsonl': createFile('P1', 'abc'), 'b.jsonl': createFile('P2', 'abc') });
  expect(same.problems).toEqual([]);
  expect(same.methods).toMatch(
    /talkspan 0.3.0 \(model abc; holdSeconds = 45\).*after 45 s.*2 h of audio.*2 participants/,
  );
  const mixed = await createReport({ 'a.jsonl': createFile('P1', 'abc'), 'b.jsonl': createFile('P2', 'def') });
  expect(mixed.problems).toEqual([expect.stringMatching(/mixes 2 models.*abc \(P1\) and def \(P2\)/)]);
  expect(mixed.methods).toContain(mixed.problems[0]);
});

test('corrections are applied and counted, and excluded time counts in no feature', async () => {
  const corrections = [
    'participant,action,start,end,timezone',
    'P1,reject,2027-03-27 23:10,2027-03-27 23:12,Europe/Oslo',
    'P1,add,2027-03-27 23:20,2027-03-27 23:21,Europe/Oslo',
    'P1,exclude,2027-03-27 23:00,2027-03-27 23:01,Europe/Oslo',
    'P9,reject,2027-03-27 23:55,2027-03-27 23:59,Europe/Oslo',
  ];
  const report = await createReport({ 'a.jsonl': night, 'corrections.csv': corrections.join('\n') });
  expect(report.daily[0]).toMatchObject({
    heard_minutes: '59',
    excluded_minutes: '1',
    conversation_minutes: '6',
    context_typing_minutes: '0.5',
  });
  expect(report.conversations.map(({ start, correction }) => [start.slice(11, 16), correction])).toEqual([
    ['23:20', 'add'],
    ['23:55', ''],
  ]);
  expect([report.correctionCount, report.problems]).toEqual([
    3,
    [expect.stringMatching(/left out 1 correction .* P9/)],
  ]);
  expect(report.methods).toContain('3 manual corrections');
});

(process.platform === 'win32' ? test.skip : test)('only the owner can read a report', async () => {
  const cwd = createTemporaryDirectory({ 'a.jsonl': night });
  await runCommand(['report', 'a.jsonl'], { cwd });
  const modes = ['', ...readdirSync(join(cwd, 'report'))].map(
    (name) => statSync(join(cwd, 'report', name)).mode & 0o777,
  );
  expect(modes).toEqual([0o700, ...Array(6).fill(0o600)]);
});
