import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { findEntries } from '../../src/batch/entries.ts';
import { createTemporaryDirectory } from '../support/command.ts';

describe('a manifest', () => {
  const readEntries = (text, options) =>
    findEntries(
      join(
        createTemporaryDirectory({ 'm.csv': text, 'P1/a.wav': '', 'P1/b.wav': '', 'e\u0301/e\u0301.wav': '' }),
        'm.csv',
      ),
      options ?? {},
    );

  test.each([
    '2027-03-14 21:05:09',
    '2027/3/14 21:05:09',
    '14.03.2027 21:05:09',
    '14/03/2027 21:05:09',
    '3/14/27 9:05:09 PM',
    '14-Mar-2027 21:05:09',
    'March 14, 2027 9:05:09 pm',
    '46460,878576',
  ])('may give a start as %s', async (start) => {
    expect(
      await readEntries(
        `\ufeffOur study\r\nFile;Participant;Start;Time zone\r\nP1\\a.wav;007;${start};Europe/Oslo\r\n`,
      ),
    ).toMatchObject([{ name: 'P1/a.wav', participant: '007', start: '2027-03-14T21:05:09', timezone: 'Europe/Oslo' }]);
  });

  test.each([
    'file,participant_id,start_time,tz',
    'Filename,Subject ID,Started at,Time Zone',
    'path,ParticipantID,StartTime,zone',
  ])('may have the header %s', async (header) => {
    expect(await readEntries(`${header}\nP1/a.wav,007,2027-03-14 9:05 pm,Europe/Oslo`)).toMatchObject([
      { name: 'P1/a.wav', participant: '007', start: '2027-03-14T21:05', timezone: 'Europe/Oslo' },
    ]);
  });

  test('may list two tracks of one file', async () => {
    expect(await readEntries('file,track\nP1/a.wav,1\nP1/a.wav,2')).toMatchObject([{ track: 1 }, { track: 2 }]);
  });

  test('has its unused columns named in a warning', async () => {
    const warnings = [];
    const onWarning = (text) => warnings.push(text);
    await readEntries('file,participant,device_id,end_time\nP1/a.wav,P1,7,', { onWarning });
    expect(warnings).toEqual([expect.stringContaining('m.csv: ignoring device_id, end_time;')]);
  });

  test('finds a file whose name is in another Unicode normalization form', async () => {
    const [{ path }] = await readEntries('file\n\u00e9/\u00e9.wav');
    expect(existsSync(path)).toBe(true);
  });

  test('takes the order of day and month from the column or an option, and never guesses', async () => {
    const first = 'file,start\nP1/a.wav,01/02/2027 09:00\n';
    await expect(readEntries(first)).rejects.toThrow(/line 2: .*day or the month.*--date-order/);
    expect((await readEntries(first, { dateOrder: 'mdy' }))[0].start).toBe('2027-01-02T09:00');
    expect((await readEntries(`${first}P1/b.wav,13/02/2027 09:00`))[0].start).toBe('2027-02-01T09:00');
  });

  test.each([
    ['file,start\nP1/a.wav,2027-03-01', 'line 2: start is "2027-03-01"'],
    ['file,timezone\nP1/a.wav,Oslo', 'line 2: "Oslo" is not a time zone'],
    ['file\nP1\nP1/a.wav', 'line 3: P1/a.wav is also on line 2'.replace('/', join('/'))],
    ['file,start\nP1,2027-03-01 09:00', 'this row names a directory'],
    ['file,start\nP1/a.wav,2027-02-30 09:00', 'line 2: start is "2027-02-30 09:00"'],
    ['file,start\nP1/a.wav,2027-03-01 13:00 AM', 'line 2: start is "2027-03-01 13:00 AM"'],
    ['file,partcipant\nP1/a.wav,P1', 'the column partcipant is not recognized; rename it to participant'],
    ['file,date,time\nP1/a.wav,2027-03-01,09:00', 'the column date is not recognized; rename it to start'],
    ['file,utc_offset\nP1/a.wav,+1', 'the column utc_offset is not recognized; rename it to timezone'],
    ['file,subject,pid\nP1/a.wav,P1,P2', 'participant appears twice, as "subject" and "pid"'],
    ['file,participant\nP1/a.wav,', 'line 2: participant is empty'],
  ])('%j is rejected with its line or column', (text, cause) => expect(readEntries(text)).rejects.toThrow(cause));
});
