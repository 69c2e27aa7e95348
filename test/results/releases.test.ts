// The fixtures were written by their releases, from copies of the demo.
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { demo } from '../support/audio.ts';
import { createTemporaryDirectory, ROOT, runCommand } from '../support/command.ts';
import { createReport, readCsvRows } from '../support/study.ts';
import { encodeWav } from '../support/wav.ts';

function copyFixtures(...names) {
  const directory = createTemporaryDirectory();
  for (const name of names) cpSync(join(ROOT, 'test/fixtures', name), join(directory, name), { recursive: true });
  return directory;
}

test.each([
  ['0.1.0/events.jsonl', '08:00:04.200', '7.9', ''],
  ['0.1.0/events.db', '08:30:04.200', '7.9', ''],
  ['0.2.0/events.jsonl', '12:00:04.300', '6.7', '0.333'],
  ['0.2.0/events.db', '12:30:04.300', '6.7', ''],
])('%s opens whole', async (name, time, partnerSeconds, speechMinutes) => {
  const { daily, conversations, problems } = await createReport(copyFixtures(name));
  expect([problems, daily]).toMatchObject([
    [],
    [{ participant: 'P01', heard_minutes: '0.633', context_speech_minutes: speechMinutes }],
  ]);
  expect(conversations).toMatchObject([
    { start: `2027-03-01T${time}+01:00`, turns: '6', partner_seconds: partnerSeconds, file: 'P01/a.wav' },
  ]);
});

test('a day with events of 0.1.0 and 0.2.0 is one row', async () => {
  const { daily, problems } = await createReport(copyFixtures('0.1.0/events.jsonl', '0.2.0/events.jsonl'));
  expect(daily).toMatchObject([{ timezone: 'Europe/Oslo', heard_minutes: '1.267', conversations: '2' }]);
  expect(problems).toEqual([expect.stringContaining('mixes 2 models')]);
});

test("a joined batch of 0.2.0 gives the figures of that release's report", async () => {
  const { daily, problems } = await createReport(copyFixtures('0.2.0/batch-joined'));
  expect([daily, problems]).toMatchObject([readCsvRows(ROOT, 'test/fixtures/0.2.0/batch-joined-daily.csv'), []]);
});

test('a batch of 0.2.0 is reported without the participant who had left it', async () => {
  const { conversations, problems } = await createReport(copyFixtures('0.2.0/batch'));
  expect(conversations.map(({ file, offset_seconds }) => `${file} ${offset_seconds}`)).toEqual([
    'P01/20270301_090000.wav 4.3',
    'P01/20270301_100000.wav 4.3',
    'P02/20270301_090000.wav 4.3',
  ]);
  expect(problems).toEqual([expect.stringMatching(/left out 1 result .*P03/)]);
});

test('a new batch in results of 0.2.0 keeps their edits, and prunes their orphans', async () => {
  const out = join(copyFixtures('0.2.0/batch'), '0.2.0/batch');
  const audio = encodeWav(demo);
  const study = createTemporaryDirectory({ 'P01/20270301_090000.wav': audio, 'P01/20270301_100000.wav': audio });
  const editedPath = join(out, 'P01/20270301_090000.wav.TextGrid');
  writeFileSync(editedPath, 'edited');
  const run = await runCommand(['batch', study, '--out', out, '--format', 'textgrid', '--prune', '--jobs', '1']);
  expect(run.logs()).toEqual([expect.stringContaining('P01/20270301_090000.wav.TextGrid was edited, and is kept')]);
  expect(readFileSync(editedPath, 'utf8')).toBe('edited');
  expect(['P02', 'P03'].map((name) => existsSync(join(out, name)))).toEqual([false, false]);
  expect((await createReport(out)).daily).toMatchObject([{ participant: 'P01', conversations: '2' }]);
});
