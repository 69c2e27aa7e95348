import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { parseNameTime } from '../../src/recordings/start-time/file-name.ts';
import { planTimeline } from '../../src/recordings/timeline.ts';
import { demo, filterByType, sliceSeconds } from '../support/audio.ts';
import { createTemporaryDirectory, runCommand } from '../support/command.ts';
import { encodeChunk, encodeFmtChunk, encodePcm, encodeRiff, encodeWav } from '../support/wav.ts';

test.each([
  ['20270301_093005.WAV', undefined, '2027-03-01T09:30:05'],
  ['P07 2027-03-01 09.30.05.m4a', undefined, '2027-03-01T09:30:05'],
  ['rec_2027-03-01T09-30-05Z.flac', undefined, '2027-03-01T09:30:05Z'],
  ['Recording 2027-03-01 at 09.30.05 PM.m4a', undefined, '2027-03-01T21:30:05'],
  ['202703010930.wav', undefined, '2027-03-01T09:30:00'],
  ['20270301T093000Z_REC.wav', undefined, '2027-03-01T09:30:00Z'],
  ['2027-03-01_09-30-UTC.wav', undefined, '2027-03-01T09:30:00Z'],
  ['20270301T193000.250000+1000.wav', undefined, '2027-03-01T19:30:00.250000+10:00'],
  ['20270301T013000-0800_REC.wav', undefined, '2027-03-01T01:30:00-08:00'],
  ['2027-03-01 01.30.00 -08:00.wav', undefined, '2027-03-01T01:30:00-08:00'],
  ['2027-03-01_15-00-00_GMT+0530.wav', undefined, '2027-03-01T15:00:00+05:30'],
  ['20270301_043000 (UTC-5).wav', undefined, '2027-03-01T04:30:00-05:00'],
  ['20270301_103000+01.wav', undefined, '2027-03-01T10:30:00+01:00'],
  ['20270301_093000_250Z.wav', undefined, '2027-03-01T09:30:00.250Z'],
  ['20270301_093000250.wav', undefined, '2027-03-01T09:30:00.250'],
  ['2027-03-01_09-30pm.wav', undefined, '2027-03-01T21:30:00'],
  ['2027-03-01_12-30-00_a.m..wav', undefined, '2027-03-01T00:30:00'],
  ['2027-03-01 at 9.30.00 AM.wav', undefined, '2027-03-01T09:30:00'],
  ['2027-3-1 9.30.00\u202fPM UTC.wav', undefined, '2027-03-01T21:30:00Z'],
  ['2027-03-01_09h30m05s_pm.wav', undefined, '2027-03-01T21:30:05'],
  ['20270301_093000-0001.wav', undefined, '2027-03-01T09:30:00'],
  ['20270301_093000_AM01_Zoom.wav', undefined, '2027-03-01T09:30:00'],
  ['20270301_093000Zoom test.wav', undefined, '2027-03-01T09:30:00'],
  ['PM_20270301_213000.wav', undefined, '2027-03-01T21:30:00'],
  ['20270301_093000-20270301_103000.wav', undefined, '2027-03-01T09:30:00'],
  ['2027-03-01.wav', undefined, undefined],
  ['01-03-2027 0930.wav', undefined, undefined],
  ['1803893405123.wav', undefined, undefined],
  ['270301_0930_02.MP3', 'yyMMdd_HHmm', '2027-03-01T09:30:00'],
  ['270301_0930pm.MP3', 'yyMMdd_HHmm', '2027-03-01T21:30:00'],
  ['20270301_013000-0800.wav', 'yyyyMMdd_HHmmssZ', '2027-03-01T01:30:00-08:00'],
  ['20270301_013000-0800.wav', 'yyyyMMdd_HHmmss*', '2027-03-01T01:30:00'],
  ['(01.03.2027) h09.wav', '(dd.MM.yyyy) hHH', '2027-03-01T09:00:00'],
  ['p/2027-03-01/take 093005.wav', 'yyyy-MM-dd/*HHmmss', '2027-03-01T09:30:05'],
  ['w_1803893405123.wav', 'unix', '2027-03-01T09:30:05.123Z'],
])('the name %s, with the pattern %s, gives %s', (name, pattern, iso) => {
  expect(parseNameTime(name, pattern)?.iso).toBe(iso);
});

test.each([
  ['20270301_013000-0800.wav', '"-0800" in the name'],
  ['20270301T0930-1030.wav', '"-1030" in the name'],
  ['20270301_093000_CST.wav', '"CST" in the name'],
  ['UTC_20270301_093000.wav', '"UTC" in the name'],
  ['20270301_093000+5.wav', '"+5" in the name'],
  ['20270301_093000_UTC+5-30.wav', '"-30" in the name'],
  ['20270301_093000_kitchen_pm.wav', '"pm" in the name'],
  ['20270305_120000 copy of 20270301_093000.wav', '"20270301_093000" in the name'],
  ['20270301_133000_AM.wav', 'hour 13 is not AM'],
])('the name %s is rejected instead of being parsed in part', (name, message) => {
  expect(() => parseNameTime(name)).toThrow(message);
});

describe('WAV tags', () => {
  const data = encodeChunk('data', Buffer.alloc(20_001));
  const encodeInfo = (id, text) =>
    encodeChunk('LIST', Buffer.concat([Buffer.from('INFO'), encodeChunk(id, Buffer.from(text))]));
  const bext = encodeChunk('bext', Buffer.from(`${'\0'.repeat(320)}2027-03-0109:30:00`.padEnd(602, '\0')));
  const guano = encodeChunk('guan', Buffer.from('GUANO|Version: 1.0\nTimestamp: 2027-03-01T09:30:00-05:00\n'));
  const audioMoth = encodeInfo('ICMT', 'Recorded at 09:30:00 01/03/2027 (UTC) by AudioMoth\0');

  test.each([
    ['bext after the audio', 'a.wav', [data, bext], {}, '09:30'],
    ['a date after the audio', 'a.wav', [data, encodeInfo('ICRD', '2027-03-01 09:30:00\0')], {}, '09:30'],
    ['a tag after a long header', 'a.wav', [encodeChunk('JUNK', Buffer.alloc(20_000)), bext, data], {}, '09:30'],
    ['GUANO', 'a.wav', [data, guano], {}, '15:30'],
    ['the offset of a tag for the time in the name', '20270301_093000.WAV', [audioMoth, data], {}, '10:30'],
    ['the name, if the tag has another time', '20270301_120000.WAV', [audioMoth, data], {}, '12:00'],
    ['recorderZone before a tag', '20270301_093000.WAV', [audioMoth, data], { recorderZone: 'UTC+2' }, '08:30'],
  ])('the start comes from %s', async (_, name, chunks, options, time) => {
    const path = join(createTemporaryDirectory({ [name]: encodeRiff(encodeFmtChunk(), ...chunks) }), name);
    const { clock } = await planTimeline([{ path }], { timezone: 'Europe/Oslo', ...options }, () => {});
    expect(clock.iso(0)).toBe(`2027-03-01T${time}:00.000+01:00`);
  });
});

test('clock time comes from --start, then the name, then the tags, and never from the modification time', async () => {
  const bext = Buffer.alloc(602);
  bext.write('2027-03-0208:00:00', 320);
  const tagged = encodeRiff(
    encodeFmtChunk(),
    encodeChunk('bext', bext),
    encodeChunk('data', encodePcm(sliceSeconds(demo, 0, 2))),
  );
  const comment = encodeChunk('ICMT', Buffer.from('Recorded at 07:00:00 03/04/2027 (UTC-5) by AudioMoth\0'));
  const moth = encodeRiff(
    encodeFmtChunk(),
    encodeChunk('LIST', Buffer.concat([Buffer.from('INFO'), comment])),
    encodeChunk('data', encodePcm(sliceSeconds(demo, 0, 2))),
  );
  const cwd = createTemporaryDirectory({
    '20270301_093000.wav': tagged,
    'moth.wav': moth,
    'plain.wav': encodeWav(sliceSeconds(demo, 0, 2)),
    'tagged.wav': tagged,
  });
  utimesSync(join(cwd, 'plain.wav'), new Date('2027-03-05'), new Date('2027-03-05'));
  const listTimes = async (...args) =>
    filterByType((await runCommand(['detect', ...args, '--timezone', 'Europe/Oslo'], { cwd })).events(), 'window').map(
      ({ at }) => at,
    );
  expect(await listTimes('.')).toEqual([
    '2027-03-01T09:30:00.000+01:00',
    '2027-04-03T14:00:00.000+02:00',
    undefined,
    '2027-03-02T08:00:00.000+01:00',
  ]);
  expect(await listTimes('20270301_093000.wav', '--start', '2027-07-01 12:00')).toEqual([
    '2027-07-01T12:00:00.000+02:00',
  ]);
  expect(await listTimes('20270301_093000.wav', '--recorder-zone', 'UTC')).toEqual(['2027-03-01T10:30:00.000+01:00']);
});
