import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { getCorrectionsPath, readCorrections, writeCorrections } from '../../src/results/corrections-table.ts';
import {
  anchorCorrections,
  applyCorrections,
  getExcludedRanges,
  listCorrectionLabels,
} from '../../src/results/corrections.ts';
import { getOverlapMs } from '../../src/results/intervals.ts';
import { createTemporaryDirectory } from '../support/command.ts';

const createRange = (start, end) => ({ startMs: 1000 * start, endMs: 1000 * end });
const createConversation = (start, end) => ({ ...createRange(start, end), turns: 9, setting: 'bar' });
const createCorrection = (action, start, end, fields) => ({
  participant: 'P1',
  action,
  timezone: 'UTC',
  ...createRange(start, end),
  ...fields,
});
const formatRanges = (ranges) => ranges.map(({ startMs, endMs }) => `${startMs / 1000}-${endMs / 1000}`).join(' ');
const DETECTED = [createConversation(100, 200), createConversation(300, 400)];

describe('applyCorrections', () => {
  test.each([
    ['confirm', 100, 200, {}, '100-200 300-400'],
    ['reject', 100, 200, {}, '300-400'],
    ['trim', 150, 210, { original: createRange(100, 200) }, '150-210 300-400'],
    ['split', 100, 200, { splitMs: 130_000 }, '100-130 130-200 300-400'],
    ['merge', 100, 400, {}, '100-400'],
    ['add', 500, 510, {}, '100-200 300-400 500-510'],
    ['exclude', 105, 395, {}, '100-105 395-400'],
  ])('%s', (action, start, end, fields, expected) => {
    expect(formatRanges(applyCorrections(DETECTED, [createCorrection(action, start, end, fields)], []))).toBe(expected);
  });

  test("drops another model's boundary errors, and keeps its longer remainders", () => {
    const corrections = [createCorrection('confirm', 100, 200), createCorrection('reject', 300, 400)];
    const detected = [createConversation(97, 140), createConversation(150, 204), createConversation(290, 480)];
    expect(formatRanges(applyCorrections(detected, corrections, []))).toBe('100-200 400-480');
  });

  test('keeps the statistics of a confirmed conversation, and computes those of a trimmed one from its turns', () => {
    const turns = [
      { speaker: 'partner', ...createRange(161, 170) },
      { speaker: 'wearer', ...createRange(140, 160) },
      { speaker: 'background', ...createRange(170, 180) },
    ];
    const corrections = [
      createCorrection('trim', 150, 200, { original: createRange(100, 200) }),
      createCorrection('confirm', 300, 400),
    ];
    expect(applyCorrections(DETECTED, corrections, turns)).toMatchObject([
      { correction: 'trim', turns: 2, wearerSeconds: 10, partnerSeconds: 9, setting: 'bar', substantive: false },
      { correction: 'confirm', turns: 9 },
    ]);
  });

  test('gives disjoint conversations outside excluded time, and is unchanged by repeating the corrections', () => {
    const correction = fc
      .tuple(
        fc.constantFrom('add', 'reject', 'exclude'),
        fc.integer({ min: 0, max: 450 }),
        fc.integer({ min: 1, max: 150 }),
      )
      .map(([action, start, duration]) => createCorrection(action, start, start + duration));
    fc.assert(
      fc.property(fc.array(correction), (corrections) => {
        const corrected = applyCorrections(DETECTED, corrections, []);
        const ranges = [...corrected, ...getExcludedRanges(corrections)];
        expect(ranges.filter((a) => ranges.some((b) => a !== b && getOverlapMs(a, b) > 0))).toEqual([]);
        expect(applyCorrections(DETECTED, [...corrections, ...corrections], [])).toEqual(corrected);
      }),
      { seed: 1 },
    );
  });
});

test('anchorCorrections follows a recording to a new clock time and participant name', () => {
  const position = { file: '/a.wav', offsetSeconds: 10 };
  const corrections = [
    createCorrection('split', 110, 150, { splitMs: 120_000, position }),
    createCorrection('reject', 110, 150, { position: { ...position, file: '/removed.wav' } }),
  ];
  expect(anchorCorrections(corrections, [{ participant: 'P01', file: '/a.wav', originMs: 3_700_000 }])).toEqual([
    { ...corrections[0], participant: 'P01', ...createRange(3710, 3750), splitMs: 3_720_000 },
    corrections[1],
  ]);
});

test('listCorrectionLabels gives positions in the recording, without excluded time', () => {
  const position = { file: '/a.wav', offsetSeconds: 50 };
  const labels = listCorrectionLabels([
    createCorrection('trim', 150, 200, { original: createRange(110, 200), position }),
    createCorrection('exclude', 190, 300),
    createCorrection('add', 500, 600),
  ]);
  expect(labels).toEqual([
    { participant: 'P1', file: '/a.wav', start: 10, end: 50, isConversation: false },
    { participant: 'P1', file: '/a.wav', start: 50, end: 90, isConversation: true },
  ]);
});

describe('corrections.csv', () => {
  test('round-trips with extra columns, mode 0600 and no formula cell', async () => {
    const directory = createTemporaryDirectory();
    const path = join(directory, 'corrections.csv');
    const position = { file: join(directory, '=a.wav'), offsetSeconds: 4.2 };
    const corrections = [
      createCorrection('trim', 150.5, 200, { participant: '=P1', original: createRange(100, 200), position }),
      createCorrection('split', 300, 400, {
        splitMs: 350_000,
        timezone: 'Europe/Oslo',
        otherCells: { 'my.note': 'a, b' },
      }),
    ];
    writeCorrections(path, corrections);
    expect(await readCorrections(path)).toEqual(corrections);
    expect(readFileSync(path, 'utf8')).not.toMatch(/(^|,)=/m);
    expect(statSync(path).mode & 0o777).toBe(0o600);
  });

  test("is at the root of a batch's results, and otherwise beside a file", () => {
    const root = createTemporaryDirectory({ 'results/.talkspan/index.json': '', 'results/P1/a.jsonl': '', 'a.db': '' });
    const paths = ['results', 'results/P1', 'results/P1/a.jsonl', 'a.db'].map((path) =>
      getCorrectionsPath(join(root, path)),
    );
    expect(paths).toEqual([...Array(3).fill(join(root, 'results/corrections.csv')), join(root, 'corrections.csv')]);
  });

  test('an edit of start moves the position in the recording with it', async () => {
    const path = join(createTemporaryDirectory(), 'corrections.csv');
    writeCorrections(path, [createCorrection('add', 110, 150, { position: { file: '/a.wav', offsetSeconds: 10 } })]);
    writeFileSync(path, readFileSync(path, 'utf8').replace('00:01:50', '00:01:55'));
    const anchored = anchorCorrections(await readCorrections(path), [
      { participant: 'P1', file: '/a.wav', originMs: 100_000 },
    ]);
    expect(anchored).toMatchObject([{ ...createRange(115, 150), position: { offsetSeconds: 15 } }]);
  });

  const readText = (text) => readCorrections(join(createTemporaryDirectory({ 'c.csv': text }), 'c.csv'));

  test('is read as a spreadsheet saves it', async () => {
    const text =
      '\ufeffParticipant;Action;Start;End;Timezone;File;Offset seconds\r\n' +
      'P1;Reject;01.03.2027 09:00;1-Mar-27 9:01:30 AM;Europe/Oslo;a.wav;4,5\r\n;;;;;;\r\n';
    expect(await readText(text)).toMatchObject([
      {
        action: 'reject',
        startMs: Date.parse('2027-03-01T08:00:00Z'),
        endMs: Date.parse('2027-03-01T08:01:30Z'),
        position: { offsetSeconds: 4.5 },
      },
    ]);
  });

  test('takes the order of a date from any column, and suggests no option for an ambiguous one', async () => {
    const readEnd = (end) => readText(`participant,action,start,end,timezone\nP1,add,12/03/2027 23:50,${end},UTC`);
    expect(await readEnd('13/03/2027 0:10')).toMatchObject([{ startMs: Date.parse('2027-03-12T23:50Z') }]);
    await expect(readEnd('12/03/2027 23:55')).rejects.toThrow(/line 2: start .* the month; write 2027-03-01$/);
  });

  test("keeps a negative number in the user's own column", async () => {
    const path = join(createTemporaryDirectory(), 'corrections.csv');
    writeCorrections(path, [createCorrection('add', 110, 150, { otherCells: { mood: '-2' } })]);
    expect(await readCorrections(path)).toMatchObject([{ otherCells: { mood: '-2' } }]);
  });

  test('may have no rows', async () => {
    expect(await readText('participant,action,start,end\n')).toEqual([]);
  });

  test.each([
    ['P1,delete,2027-03-01T09:00Z,2027-03-01T09:01Z', /line 2: action is "delete"/],
    ['P1,add,2027-03-01T09:02Z,2027-03-01T09:01Z', /line 2: end must be later than start/],
    ['P1,add,2027-03-01T09:00,2027-03-01T09:01Z', /line 2: start.*needs a UTC offset or a timezone/],
    ['P1,split,2027-03-01T09:00Z,2027-03-01T09:01Z', /line 2: split_at is required/],
    [',add,2027-03-01T09:00Z,2027-03-01T09:01Z', /line 2: participant is empty/],
  ])('rejects %s', async (row, message) => {
    await expect(readText(`participant,action,start,end\n${row}\n`)).rejects.toThrow(message);
  });
});
