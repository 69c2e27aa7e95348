import { join } from 'node:path';
import { compareWithTurns } from '../../src/evaluation/recording-result.ts';
import { summarizeOutcomes, summarizeConversations } from '../../src/evaluation/summary.ts';
import { readWindowTable } from '../../src/evaluation/labels/window-table.ts';
import { demo } from '../support/audio.ts';
import { createTemporaryDirectory, runCommand } from '../support/command.ts';
import { encodeWav } from '../support/wav.ts';

const createOutcomes = (recording, truth, predicted, count) => Array(count).fill({ recording, truth, predicted });

test('scores match a worked example', () => {
  const summary = summarizeOutcomes(
    [...createOutcomes('r', 'a', 'a', 6), ...createOutcomes('r', 'a', 'b', 2), ...createOutcomes('r', 'b', 'b', 2)],
    ['a', 'b', 'absent'],
  );
  expect(summary.confusion.a).toEqual({ a: 6, b: 2, absent: 0 });
  expect(summary.classes.b).toEqual({ precision: 0.5, recall: 1, f1: 2 / 3, support: 2 });
  expect([summary.macroPrecision.value, summary.macroRecall.value, summary.accuracy.value]).toEqual([0.75, 0.875, 0.8]);
  expect(summary.macroF1.value).toBeCloseTo((6 / 7 + 2 / 3) / 2);
});

test('intervals resample recordings, not windows', () => {
  const windows = [...createOutcomes('good', 'a', 'a', 100), ...createOutcomes('bad', 'a', 'b', 100)];
  expect(summarizeOutcomes(windows, ['a', 'b']).accuracy).toEqual({ value: 0.5, low: 0, high: 1 });
  const independent = summarizeOutcomes(
    windows.map((window, i) => ({ ...window, recording: `${i}` })),
    ['a', 'b'],
  ).accuracy;
  expect(independent.high - independent.low).toBeCloseTo(0.14, 1);
});

test('conversations are matched by overlap', () => {
  const truth = [
    { start: 0, end: 10, turns: 2 },
    { start: 100, end: 160, turns: 8 },
    { start: 300, end: 330, turns: 1 },
  ];
  const detected = [
    { start: 2, end: 12, turns: 1 },
    { start: 100, end: 120, turns: 3 },
    { start: 130, end: 160, turns: 4 },
    { start: 500, end: 520, turns: 9 },
  ];
  const { count, spurious, shareFound, durationError, turnCorrelation } = summarizeConversations([{ truth, detected }]);
  expect([count, spurious, shareFound.value]).toEqual([3, 1, 2 / 3]);
  expect(durationError.value).toBeCloseTo(-0.2);
  expect(turnCorrelation.value).toBeCloseTo(1);
});

test('true turns give classes, conversations and frames, and unclear windows are left out', () => {
  const turns = [
    ['wearer', 1, 5],
    ['partner', 5, 9],
    ['wearer', 35, 35.8],
    ['background', 60, 80],
    ['wearer', 95, 99],
  ];
  const events = [0, 30, 60, 90].map((start) => ({ type: 'window', start, end: start + 30, label: 'ambient' }));
  events.push({ type: 'turn', speaker: 'wearer', start: 2, end: 6 });
  const result = compareWithTurns(
    'r',
    events,
    turns.map(([speaker, start, end]) => ({ speaker, start, end })),
  );
  expect(result.windows.map(({ truth }) => truth)).toEqual(['conversation', 'ambient', 'other_speech']);
  expect(result.truth).toEqual([{ start: 1, end: 9, turns: 2 }]);
  expect(result.wearerFrames).toMatchObject({ wearer: { wearer: 30, not_wearer: 58 }, not_wearer: { wearer: 10 } });
});

describe('a window table', () => {
  const HEADER = 'file,start_s,end_s,label\n';
  const readRows = async (content) =>
    (await readWindowTable(join(createTemporaryDirectory({ t: content }), 't'))).map(({ row, start, end, label }) => [
      row.getText('file'),
      start,
      end,
      label,
    ]);

  test.each([
    ['mixed line ends', 'file,start_s,end_s,label\r\n\n"é, 1.wav",1.5,90,other_speech\n,,,\r\n'],
    ['commas', `${HEADER}"é, 1.wav",1.5,90,other_speech\n`],
    ['tabs', 'label\tfile\tstart_s\tend_s\tnote\nother_speech\té, 1.wav\t1.5\t90\t5" tall\n'],
    ['semicolons and decimal commas', '\ufefffile;start_s;end_s;label\r\né, 1.wav;1,5;90,00;other_speech\r\n;;;\r\n'],
    ['UTF-16', Buffer.from('\ufefffile\tstart_s\tend_s\tlabel\r\né, 1.wav\t1.5\t90\tother_speech\r\n', 'utf16le')],
    [
      'a title, capitals and clock times',
      'Study "A"\n\nFile, Start s, End s, Label\n"é, 1.wav", 0:01.5, 0:01:30, Other speech \n',
    ],
  ])('reads with %s', async (_, content) => {
    expect(await readRows(content)).toEqual([['é, 1.wav', 1.5, 90, 'other_speech']]);
  });

  test.each([
    ['file,start,end,label\n', 'no header row with the columns file, start_s, end_s, label'],
    [HEADER, 'a header but no rows'],
    [Buffer.from(`${HEADER}é.wav,0,30,ambient`, 'latin1'), 'save the table as UTF-8'],
    [`${HEADER}a.wav,0,30,chat`, 'line 2: label is "chat"; expected one of'],
    [`${HEADER}a.wav,,30,ambient`, 'line 2: start_s is ""'],
    [`${HEADER}a.wav,30,30,ambient`, 'line 2: end_s (30) must be later'],
    [`${HEADER}a.wav,0,9000,ambient`, 'the limit is 600 s'],
    [`${HEADER}a.wav,"1,200",1230,ambient`, 'may mark decimals or thousands'],
    [`${HEADER}a.wav,0,5,30,ambient`, 'line 2: the row has 5 cells'],
    [`${HEADER}a.wav,0,30,ambient\na.wav,0,30,conversation`, 'line 3: this row labels the same window as line 2'],
  ])('is rejected with the cause (%#)', async (content, cause) => {
    await expect(readRows(content)).rejects.toThrow(cause);
  });
});

describe('talkspan evaluate', () => {
  const table = [
    'file,start_s,end_s,label,condition',
    'a.wav,0,30,conversation,talk',
    'a.wav,30,38.4,other_speech,quiet',
    'a.wav,0,3,ambient,quiet',
  ];
  const rttm = [
    [4.2, 3, 'guest'],
    [7.6, 4, 'host'],
    [12, 2, 'guest'],
    [14.6, 4.4, 'host'],
  ];
  const cwd = createTemporaryDirectory({
    'a.wav': encodeWav(demo),
    'b.wav': encodeWav(demo),
    'labels.csv': table.join('\n'),
    'faulty.csv': [...table, 'gone.wav,0,30,ambient,x', 'b.wav,30,60,ambient,x'].join('\n'),
    'turns.rttm': rttm
      .map(([start, length, name]) => `SPEAKER a 1 ${start} ${length} <NA> <NA> ${name} <NA> <NA>\r\n`)
      .join(''),
  });

  test('scores a table, by condition', async () => {
    const { overall, by } = JSON.parse(
      (await runCommand(['evaluate', 'labels.csv', '--loop', '--gain', '-20', '--format', 'json'], { cwd })).stdout,
    );
    expect(overall.macroF1.value).toBeCloseTo((1 + 0 + 2 / 3) / 3);
    expect([by.condition.talk.accuracy.value, by.condition.quiet.accuracy.value]).toEqual([1, 0.5]);
  });

  test('names the recordings that fail, and scores the rest', async () => {
    const run = await runCommand(['evaluate', 'faulty.csv'], { cwd });
    expect(run.logs()).toEqual([
      expect.stringContaining('gone.wav: no such file'),
      expect.stringContaining('line 6: the window ends at 60 s'),
    ]);
    expect(run).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/without the 2 that failed: 3 windows.*macro F1 +0\.556/s),
    });
  });

  test('scores turns once --wearer names a speaker', async () => {
    expect((await runCommand(['evaluate', 'turns.rttm'], { cwd })).logs()).toEqual([
      expect.stringContaining('choose the wearer from guest, host'),
    ]);
    const result = JSON.parse(
      (await runCommand(['evaluate', 'turns.rttm', '--wearer', 'host', '--format', 'json'], { cwd })).stdout,
    );
    expect([result.overall.accuracy.value, result.conversations.shareFound.value, result.wearerFrames.count]).toEqual([
      1, 1, 380,
    ]);
    expect(result.wearerFrames.classes.wearer.recall).toBeGreaterThan(0.8);
  });
});
