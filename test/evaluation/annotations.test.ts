import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { concat } from '../../src/dsp/arrays.ts';
import { measureDailyAgreement, summarizeDays } from '../../src/evaluation/daily.ts';
import { readLabelledRecordings } from '../../src/evaluation/labels/read.ts';
import { compareWithReference } from '../../src/evaluation/recording-result.ts';
import { evaluateResults } from '../../src/evaluation/summary.ts';
import { formatAudacityLabels, formatEaf, formatRttm, formatTextGrid } from '../support/annotations.ts';
import { computeMaxDifference, demo, sliceSeconds } from '../support/audio.ts';
import { createTemporaryDirectory, runCommand } from '../support/command.ts';
import { encodeWav } from '../support/wav.ts';

const DEMO_WAV = encodeWav(demo);
const TURNS = {
  Zoë: [
    [9, 12, 'so "well"'],
    [15, 19.5],
  ],
  Guest: [
    [4.25, 9],
    [12.25, 15],
  ],
};
const EXPECTED_TURNS = [
  { start: 4.25, end: 9, speaker: 'partner' },
  { start: 9, end: 12, speaker: 'wearer' },
  { start: 12.25, end: 15, speaker: 'partner' },
  { start: 15, end: 19.5, speaker: 'wearer' },
];

async function readLabels(files, path, options = {}) {
  const directory = createTemporaryDirectory({ 'a.wav': DEMO_WAV, ...files });
  const messages = [];
  const paths = ['uemPath', 'metadataPath', 'audioPath']
    .filter((key) => options[key])
    .map((key) => [key, join(directory, options[key])]);
  const recordings = await readLabelledRecordings(join(directory, path), {
    ...options,
    ...Object.fromEntries(paths),
    onWarning: (text) => messages.push(text),
  });
  return { recordings, messages, readExcerpts: (index = 0) => Array.fromAsync(recordings[index].readExcerpts(30)) };
}

const runEvaluate = async (cwd, ...args) => {
  const run = await runCommand(['evaluate', ...args, '--format', 'json'], { cwd });
  return { ...run, result: JSON.parse(run.stdout || 'null') };
};

describe('readLabelledRecordings', () => {
  test.each([
    ['a.eaf', formatEaf(TURNS)],
    ['a.TextGrid', Buffer.from(`\ufeff${formatTextGrid(TURNS)}`, 'utf16le').swap16()],
    ['a.txt', `${formatAudacityLabels(TURNS).replaceAll('.', ',')}\\\t100\t2000\n5\t5\tpoint\n`],
    ['a.rttm', formatRttm('a', TURNS)],
  ])('reads the same turns from %s', async (name, content) => {
    const options = { wearer: 'zoe\u0308', tierRoles: [['*', 'partner']] };
    const { readExcerpts, messages } = await readLabels({ [name]: content }, name, options);
    expect([(await readExcerpts()).map(({ turns }) => turns), messages]).toEqual([[EXPECTED_TURNS, []], []]);
  });

  test('follows an ELAN media link with its offset, and reads codes from a dependent tier', async () => {
    const header = `<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/x/v.mp4" MIME_TYPE="video/mp4"/>
      <MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/x/my%20day.wav" MIME_TYPE="audio/x-wav" TIME_ORIGIN="2000"/>`;
    const extraTiers = `<TIER TIER_ID="code" PARENT_REF="segment">${['F2F &amp; talk', 'TV']
      .map(
        (code, i) => `<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="r${i}" ANNOTATION_REF="a${i + 1}">
          <ANNOTATION_VALUE>${code}</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>`,
      )
      .join('')}</TIER>`;
    const { readExcerpts } = await readLabels(
      {
        'x.eaf': formatEaf(
          {
            segment: [
              [2, 22],
              [24, 30],
            ],
          },
          { header, extraTiers },
        ),
        'audio/my day.wav': DEMO_WAV,
      },
      'x.eaf',
      {
        tierRoles: [['segment', 'annotated']],
        labelRoles: [
          ['f2f & talk', 'conversation'],
          ['tv', 'ambient'],
        ],
      },
    );
    const [first, second, ...rest] = await readExcerpts();
    expect([first.label, second.label, rest]).toEqual(['conversation', 'ambient', []]);
    expect(computeMaxDifference(first.samples, sliceSeconds(demo, 4, 24))).toBe(0);
    expect(computeMaxDifference(second.samples, sliceSeconds(demo, 26, 32))).toBe(0);
  });

  test('yields only the ranges of a UEM file, and takes a recording without lines as silent', async () => {
    const files = { 't.rttm': formatRttm('a', TURNS), 't.uem': 'a 1 10 13\na 1 36 99\nb 1 0 2', 'b.wav': DEMO_WAV };
    const { readExcerpts } = await readLabels(files, 't.rttm', { wearer: 'Zoë', uemPath: 't.uem' });
    const [first, second] = await readExcerpts();
    expect(computeMaxDifference(first.samples, sliceSeconds(demo, 10, 13))).toBe(0);
    expect(first.turns).toEqual([
      { start: 0, end: 2, speaker: 'wearer' },
      { start: 2.25, end: 3, speaker: 'partner' },
    ]);
    expect([second.samples.length, second.turns]).toEqual([32_000, []]);
    expect((await readExcerpts(1)).map(({ samples, turns }) => [samples.length, turns])).toEqual([[32_000, []]]);
  });

  test("takes each file's wearer and columns from a metadata table", async () => {
    const files = {
      't.rttm': formatRttm('a', TURNS) + formatRttm('\u00e9', TURNS),
      'e\u0301.wav': DEMO_WAV,
      'm.csv': 'File;Wearer;Site\na.wav;Zoë;north\n\u00e9;Guest;south',
    };
    const { recordings, readExcerpts } = await readLabels(files, 't.rttm', { metadataPath: 'm.csv' });
    expect(recordings.map((recording) => recording.getColumnValues('site'))).toEqual([['north'], ['south']]);
    const excerpts = [await readExcerpts(0), await readExcerpts(1)];
    expect(excerpts.map(([{ turns }]) => turns[0].speaker)).toEqual(['partner', 'wearer']);
  });

  test('names and leaves out a recording that is absent, too short, or without the wearer', async () => {
    const rttm = [
      formatRttm('a', TURNS),
      formatRttm('absent', TURNS),
      formatRttm('short', { ...TURNS, Late: [[50, 60]] }),
      formatRttm('other', { Guest: TURNS.Guest }),
    ];
    const files = { 't.rttm': rttm.join(''), 'short.wav': DEMO_WAV, 'other.wav': DEMO_WAV };
    const { recordings, messages } = await readLabels(files, 't.rttm', { wearer: 'Zoë' });
    expect(recordings.map(({ file }) => file)).toEqual(['a']);
    expect(messages).toEqual([
      expect.stringMatching(/^absent: left out.* is named "absent"/),
      expect.stringMatching(/^short: left out.*reach 60 s, but .*short.wav ends at 38 s/),
      expect.stringMatching(/^other: left out.*the wearer "Zoë" has no turn/),
    ]);
  });

  test.each([
    ['a.eaf', formatEaf(TURNS), 'no role for tier "Zoë", tier "Guest"; name the wearer'],
    ['a.txt', formatAudacityLabels({ Chat: [[1, 2]] }), 'no role for label "Chat"'],
    ['a.eaf', formatEaf(TURNS).slice(0, -30), /a\.eaf: line \d+: malformed XML/],
    ['a.TextGrid', formatTextGrid(TURNS).slice(0, -4), 'expected text in quotes, but found the end of the file'],
    ['a.TextGrid', 'ooBinaryFile\bTextGrid', 'not a TextGrid text file'],
    ['a.txt', '1\t2\tconversation\n5\t3\tconversation', 'line 2: expected a start, a later end'],
  ])('rejects a mistake in %s with its cause (%#)', async (name, content, message) => {
    await expect(readLabels({ [name]: content }, name)).rejects.toThrow(message);
  });
});

describe('scores', () => {
  const events = [
    ...['conversation', 'other_speech', 'conversation', 'conversation'].map((label, i) => ({
      type: 'window',
      start: 30 * i,
      end: 30 * i + 30,
      label,
    })),
    { type: 'conversation', start: 5, end: 25, turns: 4 },
    { type: 'conversation', start: 65, end: 120, turns: 9 },
  ];

  test('count only annotated time, in two classes if only conversations are marked', () => {
    const reference = { conversations: [{ start: 4, end: 29 }], ranges: [{ start: 0, end: 70 }] };
    const result = compareWithReference('r', events, reference);
    const { overall, conversations } = evaluateResults([result], []);
    expect(overall.confusion).toEqual({
      conversation: { conversation: 1, no_conversation: 0 },
      no_conversation: { conversation: 0, no_conversation: 1 },
    });
    expect(result.detected).toMatchObject([
      { start: 5, end: 25 },
      { start: 65, end: 70 },
    ]);
    expect(conversations).toMatchObject({ count: 1, spurious: 1, durationError: { value: 0, low: NaN, high: NaN } });
  });

  test('split daily minutes at local midnight, with no interval from one recording', async () => {
    const recording = { file: 'x', path: 'P1/20270301_225900Z.wav', getColumnValues: () => [] };
    const result = compareWithReference('x', events, { conversations: [{ start: 30, end: 75 }] });
    const daily = await measureDailyAgreement([{ recording, result }], { timezone: 'Europe/Oslo' }, () => {});
    expect(daily.days).toEqual([
      { participant: 'P1', day: '2027-03-01', scoredMinutes: 1, trueMinutes: 0.5, detectedMinutes: 20 / 60 },
      { participant: 'P1', day: '2027-03-02', scoredMinutes: 1, trueMinutes: 0.25, detectedMinutes: 55 / 60 },
    ]);
    expect([daily.bias.low, daily.limits.low]).toEqual([NaN, NaN]);
  });

  test('give the limits of agreement of a worked example', () => {
    const days = [
      [10, 11],
      [20, 23],
      [30, 35],
    ].map(([trueMinutes, detectedMinutes], i) => ({ participant: `P${i}`, trueMinutes, detectedMinutes }));
    const { bias, limits, correlation } = summarizeDays(days, 3);
    expect([bias, limits.low, limits.high]).toEqual([{ value: 3, low: 1, high: 5 }, 3 - 3.92, 3 + 3.92]);
    expect(correlation.value).toBeCloseTo(1);
  });
});

describe('talkspan evaluate', () => {
  test.each(['eaf', 'TextGrid', 'audacity.txt'])("scores talkspan's own %s export as correct", async (extension) => {
    const cwd = createTemporaryDirectory({ 'a.wav': DEMO_WAV });
    await runCommand(['detect', 'a.wav', '--context', '--out', `a.${extension}`], { cwd });
    const { result, stderr } = await runEvaluate(cwd, `a.${extension}`);
    const { overall, wearerFrames, conversations } = result;
    expect([stderr, overall.count, overall.accuracy.value, wearerFrames.accuracy.value]).toEqual(['', 2, 1, 1]);
    expect(conversations).toMatchObject({ count: 1, durationError: { value: expect.closeTo(0), low: null } });
  });

  test('reads a joined export, and counts a conversation that was deleted from it as spurious', async () => {
    const cwd = createTemporaryDirectory({
      'P1/20270301_090000.wav': encodeWav(sliceSeconds(demo, 0, 15)),
      'P1/20270301_090015.wav': encodeWav(sliceSeconds(demo, 15, 38)),
    });
    await runCommand(['detect', 'P1', '--join', '--out', 'P1.eaf'], { cwd });
    expect((await runEvaluate(cwd, 'P1.eaf')).result.conversations).toMatchObject({ count: 1, spurious: 0 });
    const path = join(cwd, 'P1.eaf');
    writeFileSync(path, readFileSync(path, 'utf8').replace(/.*>conversation 1<.*/, ''));
    const { conversations, windows } = (await runEvaluate(cwd, 'P1.eaf')).result;
    expect([conversations.count, conversations.spurious, windows[0].truth]).toEqual([0, 1, 'other_speech']);
  });

  test('warns of a partial annotation, scores only an annotated tier, and draws the plot', async () => {
    const tiers = { Talk: [[4.2, 24.7]] };
    const cwd = createTemporaryDirectory({
      'audio/a.wav': encodeWav(concat([demo, ...Array(6).fill(sliceSeconds(demo, 26, 38)), demo])),
      'partial/a.eaf': formatEaf(tiers),
      'ranges/a.eaf': formatEaf({ ...tiers, annotated: [[0, 60]] }),
    });
    const options = ['--audio', 'audio', '--tier', 'Talk=conversation'];
    const partial = await runEvaluate(cwd, 'partial', ...options);
    expect(partial.logs()).toEqual([
      expect.stringMatching(/^warn: .*a\.eaf: the annotation covers only \d+ s of 148 s/),
    ]);
    expect(partial.result.conversations.durationError.value).toBeGreaterThan(0.8);
    const { result, stderr } = await runEvaluate(cwd, 'ranges', ...options, '--plot', 'plot.svg');
    expect([stderr, result.overall.count, result.daily.days[0].scoredMinutes]).toEqual(['', 2, 1]);
    expect(Math.abs(result.conversations.durationError.value)).toBeLessThan(0.1);
    expect(readFileSync(join(cwd, 'plot.svg'), 'utf8').match(/<circle/g)).toHaveLength(2);
  });

  test('takes corrections as labels of the reviewed time', async () => {
    const formatRow = (action, file, start, end) =>
      `P1,${action},2027-03-01T09:${start}Z,2027-03-01T09:${end}Z,../${file},${Number(start.slice(3))}`;
    const cwd = createTemporaryDirectory({
      'a.wav': DEMO_WAV,
      'b.wav': DEMO_WAV,
      'results/corrections.csv': [
        'participant,action,start,end,file,offset_seconds',
        formatRow('confirm', 'a.wav', '00:04', '00:25'),
        formatRow('reject', 'b.wav', '10:04', '10:25'),
      ].join('\n'),
    });
    const { result } = await runEvaluate(cwd, 'results/corrections.csv');
    expect(result.conversations).toMatchObject({ count: 1, spurious: 1, shareFound: { value: 1 } });
    expect(result.windows.map(({ truth }) => truth)).toEqual(['conversation', 'no_conversation']);
    const recordings = await readLabelledRecordings(join(cwd, 'results/corrections.csv'));
    const excerpts = await Promise.all(recordings.map((recording) => Array.fromAsync(recording.readExcerpts(30))));
    expect(excerpts.flat().map(({ label, samples }) => [label, samples.length / 16_000])).toEqual([
      ['conversation', 21],
      ['other_speech', 21],
    ]);
  });
});
