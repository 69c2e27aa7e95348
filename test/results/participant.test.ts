import { join } from 'node:path';
import * as fc from 'fast-check';
import { Clock } from '../../src/live.ts';
import { createTemporaryDirectory, runCommand } from '../support/command.ts';
import { createReport, createWindows, formatEventLines, readCsvRows, writeDatabase } from '../support/study.ts';

const clock = Clock.startingAt('2027-03-01T09:00', 'Europe/Oslo');
const formatRun = (events, begin, ownClock = clock) =>
  formatEventLines(begin ?? {}, ownClock, events) +
  `{"type":"end","source":${JSON.stringify(begin?.source ?? 'watch')}}\n`;
const formatKilledRun = (events, begin = {}) => formatEventLines(begin, clock, events);

const turns = [
  ['turn', 10, 40, { speaker: 'wearer' }],
  ['turn', 41, 70, { speaker: 'partner' }],
  ['turn', 71, 106, { speaker: 'wearer' }],
];
const conversationStart = ['conversation_start', 10, undefined, { id: 1 }];
const fullRun = [...createWindows(0, 300), conversationStart, ...turns, ['conversation', 10, 106, { id: 1 }]];

describe('overlapping timelines', () => {
  test.each([
    [
      'an excerpt',
      formatRun([
        ['window', 35, 45, { heardSeconds: 10 }],
        ['conversation', 35.2, 44.8],
      ]),
    ],
    ['a truncated run', formatKilledRun(createWindows(0, 90))],
    [
      'a killed run',
      formatKilledRun([
        ...createWindows(0, 90),
        conversationStart,
        ...turns,
        ['turn', 107, 112, { speaker: 'partner' }],
      ]),
    ],
  ])('%s changes nothing of the complete run, in either order', async (_, partial) => {
    const expected = await createReport({ 'a.jsonl': formatRun(fullRun) });
    expect(expected.daily).toMatchObject([{ conversation_minutes: '1.6', heard_minutes: '5' }]);
    for (const name of ['0.jsonl', 'z.jsonl']) {
      const { daily, conversations } = await createReport({ 'a.jsonl': formatRun(fullRun), [name]: partial });
      expect([daily, conversations]).toEqual([expected.daily, expected.conversations]);
    }
  });

  test('a conversation of which each holds a part is one', async () => {
    const { daily } = await createReport({
      'a.jsonl': formatRun([...createWindows(0, 60), ...turns.slice(0, 1), ['conversation', 10, 60]]),
      'b.jsonl': formatRun([
        ...createWindows(30, 300),
        ['turn', 30, 40, { speaker: 'wearer' }],
        ...turns.slice(1),
        ['conversation', 30, 106],
      ]),
    });
    expect(daily).toMatchObject([
      { conversations: '1', conversation_minutes: '1.6', wearer_minutes: '1.083', turns: '3' },
    ]);
  });

  const span = fc
    .tuple(fc.nat(570), fc.integer({ min: 1, max: 120 }))
    .map(([start, length]) => [start, start + length]);
  const timeline = fc
    .record({
      windows: fc.tuple(fc.nat(10), fc.integer({ min: 1, max: 12 })),
      spans: fc.array(
        fc.tuple(span, fc.constantFrom('conversation', 'wearer', 'partner', 'gated', 'missing', 'typing', 'door')),
        { maxLength: 8 },
      ),
      setting: fc.constantFrom('bar', 'other'),
      formatLines: fc.constantFrom(formatRun, formatKilledRun),
    })
    .map(({ windows: [first, count], spans, setting, formatLines }) => {
      const createEvent = ([bounds, kind]) => {
        if (kind === 'conversation') return [kind, ...bounds, { setting }];
        if (['wearer', 'partner'].includes(kind)) return ['turn', ...bounds, { speaker: kind }];
        return ['gated', 'missing'].includes(kind)
          ? ['gap', ...bounds, { reason: kind }]
          : ['context', ...bounds, { label: kind }];
      };
      return formatLines([...createWindows(30 * first, 30 * (first + count)), ...spans.map(createEvent)], {
        participant: 'P1',
      });
    });
  const reportOnRuns = (runs) =>
    createReport({
      'first.jsonl': formatRun(createWindows(3_600, 3_630), { participant: 'P1' }),
      'a.jsonl': runs.join(''),
    });

  test('a report depends on neither their order nor repeats, and conversation never exceeds analyzed time', async () => {
    const property = fc.asyncProperty(fc.array(timeline, { minLength: 1, maxLength: 4 }), async (runs) => {
      const { hourly, conversations } = await reportOnRuns(runs);
      const repeated = await reportOnRuns([...runs.toReversed(), ...runs.slice(0, 2)]);
      expect([repeated.hourly, repeated.conversations]).toEqual([hourly, conversations]);
      for (const row of hourly) {
        expect(Number(row.conversation_minutes)).toBeLessThanOrEqual(Number(row.heard_minutes));
        expect(Number(row.heard_minutes) + Number(row.gated_minutes)).toBeLessThanOrEqual(Number(row.period_minutes));
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });
});

test('gated days give the same report with February before January', async () => {
  const createMonth = (month) => {
    const starts = Array.from({ length: 720 }, (_, i) => 3_600 * i);
    const events = starts.flatMap((start) => [
      ['window', start, start + 30],
      ['gap', start + 30, start + 3_600, { reason: 'gated' }],
    ]);
    return formatRun(events, {}, Clock.startingAt(`2027-${month}-01T00:00`, 'UTC'));
  };
  const { daily } = await createReport({ 'a.jsonl': createMonth('01'), 'b.jsonl': createMonth('02') });
  expect(daily.filter((row) => row.heard_minutes === '12' && row.gated_minutes === '1428')).toHaveLength(60);
  expect((await createReport({ 'a.jsonl': createMonth('02'), 'b.jsonl': createMonth('01') })).daily).toEqual(daily);
});

test('a gap inside a conversation counts in no feature', async () => {
  const { daily, conversations } = await createReport({
    'a.jsonl': formatRun([
      ['window', 0, 30],
      ['gap', 30, 75, { reason: 'missing' }],
      ['window', 60, 90, { heardSeconds: 15 }],
      ['window', 90, 105, { heardSeconds: 15 }],
      ['conversation', 0, 105],
    ]),
  });
  const minutes = ['heard', 'conversation', 'duration_max', 'setting_bar', 'substantive', 'engaged'];
  expect(minutes.map((name) => daily[0][`${name}_minutes`])).toEqual(Array(6).fill('1'));
  expect(conversations).toMatchObject([{ duration_seconds: '60' }]);
});

test('the conversation of a killed run is recovered from its turns', async () => {
  const directory = createTemporaryDirectory();
  const monologue = ['turn', 114, 118, { speaker: 'wearer' }];
  await writeDatabase(
    join(directory, 'a.db'),
    formatKilledRun([...createWindows(0, 90), conversationStart, ...turns, monologue]),
  );
  const { daily, conversations } = await createReport(directory);
  expect(daily).toMatchObject([
    { conversations: '1', conversation_minutes: '1.6', heard_minutes: '1.967', turns: '3' },
  ]);
  expect(conversations).toMatchObject([{ recovered: 'true', wearer_seconds: '65', partner_seconds: '29' }]);
});

test('a clock that drifts or steps is followed, with no holes between windows', async () => {
  const getShiftSeconds = (seconds) => seconds / 500 + (seconds >= 1_800 ? 7_200 : 0);
  const drifting = { timezone: clock.timezone, iso: (seconds) => clock.iso(seconds + getShiftSeconds(seconds)) };
  const { hourly } = await createReport({ 'a.jsonl': formatRun(createWindows(0, 2_400), {}, drifting) });
  expect(hourly.slice(9, 12).map((row) => Number(row.heard_minutes))).toEqual([30.059, 0, 10.019]);
});

describe('time zones', () => {
  const createFile = (start, zone, begin) => formatRun(createWindows(0, 60), begin, Clock.startingAt(start, zone));

  test.each([
    ['no zone', createFile('2027-03-01T12:00', 'Europe/Oslo', { timezone: undefined })],
    ['an equivalent zone', createFile('2027-03-01T12:00', 'UTC+1')],
  ])('events with %s share a row with those of a named zone', async (_, lines) => {
    const { daily, problems } = await createReport({ 'a.jsonl': lines, 'b.jsonl': formatRun(fullRun) });
    expect([daily, problems]).toMatchObject([[{ timezone: 'Europe/Oslo', heard_minutes: '6' }], []]);
  });

  test('a date in two zones has a row for each, with a message that asks for --timezone', async () => {
    const files = {
      'a.jsonl': createFile('2027-03-01T12:00', 'UTC', { timezone: undefined }),
      'b.jsonl': formatRun(fullRun),
    };
    const { daily, problems } = await createReport(files);
    expect(daily.map((row) => `${row.timezone} ${row.heard_minutes}`)).toEqual(['Europe/Oslo 5', 'UTC 1']);
    expect(problems).toEqual([expect.stringContaining('give --timezone')]);
    expect((await createReport(files, { timezone: 'Europe/Oslo' })).daily).toMatchObject([{ heard_minutes: '6' }]);
  });
});

describe('participants that the events do not name', () => {
  const listMinutes = ({ daily }) => daily.map((row) => `${row.participant} ${row.conversation_minutes}`);
  const otherRun = [...createWindows(0, 300), ['conversation', 120, 150]];

  test.each([
    ['P01/day1', 'P02/day1', ['P01/day1 1.6', 'P02/day1 0.5']],
    ['study/P01/day1/a.wav', 'study/P02/day1/a.wav', ['P01/day1 1.6', 'P02/day1 0.5']],
    ['P01/a.wav', '/data/P01/b.wav', ['P01 2.1']],
  ])('the sources %s and %s give %j', async (first, second, expected) => {
    const files = {
      'a.jsonl': formatRun(fullRun, { source: first }),
      'b.jsonl': formatRun(otherRun, { source: second }),
    };
    expect(listMinutes(await createReport(files))).toEqual(expected);
  });

  test.each([
    ['microphone', 'a.jsonl', 'b.jsonl'],
    ['rec.wav', 'alice/a.jsonl', 'bob/a.jsonl'],
  ])('simultaneous runs of %s in %s and %s are refused, unless they are copies', async (source, first, second) => {
    const createFiles = (events) => ({
      [first]: formatRun(fullRun, { source }),
      [second]: formatRun(events, { source }),
    });
    await expect(createReport(createFiles(otherRun))).rejects.toThrow('NAME1=');
    expect((await createReport(createFiles(fullRun))).daily).toMatchObject([{ conversation_minutes: '1.6' }]);
  });

  test("two people's databases are refused, with the arguments that name them", async () => {
    const cwd = createTemporaryDirectory();
    await writeDatabase(join(cwd, 'a.db'), formatRun(fullRun, { source: 'adb' }));
    await writeDatabase(
      join(cwd, 'b.db'),
      formatRun(otherRun, { source: 'adb' }, Clock.startingAt('2027-03-01T15:00', 'Europe/Oslo')),
    );
    const refused = await runCommand(['report', 'a.db', 'b.db'], { cwd });
    expect([refused.code, refused.logs()]).toEqual([
      1,
      [expect.stringMatching(/NAME1=a.db NAME2=b.db.*--participant NAME/)],
    ]);
    await runCommand(['report', 'alice=a.db', 'bob=b.db'], { cwd });
    expect(listMinutes({ daily: readCsvRows(cwd, 'report/daily.csv') })).toEqual(['alice 1.6', 'bob 0.5']);
    expect(listMinutes(await createReport(cwd, { participant: 'carol' }))).toEqual(['carol 2.1']);
  });
});
