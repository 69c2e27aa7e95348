import { readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { demo, sliceSeconds } from '../support/audio.ts';
import { createTemporaryDirectory, runCommand } from '../support/command.ts';
import { createReport } from '../support/study.ts';
import { encodeWav } from '../support/wav.ts';

const audio = encodeWav(demo);

function createStudy(files) {
  const cwd = createTemporaryDirectory(files);
  async function runAndReport(study, ...args) {
    await runCommand(['batch', study, '--out', 'out', '--jobs', '1', '--timezone', 'Europe/Oslo', ...args], { cwd });
    return createReport(join(cwd, 'out'));
  }
  return { cwd, runAndReport };
}
const listRows = ({ daily }) => daily.map((row) => `${row.participant} ${row.heard_minutes} ${row.conversations}`);

test('a report has only the study of the last batch, and names the rest', async () => {
  const { cwd, runAndReport } = createStudy({ 'in/P1/20270301_090000.wav': audio, 'in/P2/20270301_090000.wav': audio });
  expect(listRows(await runAndReport('in'))).toEqual(['P1 0.633 1', 'P2 0.633 1']);

  rmSync(join(cwd, 'in/P2'), { recursive: true });
  renameSync(join(cwd, 'in/P1/20270301_090000.wav'), join(cwd, 'in/P1/20270301_100000.wav'));
  const renamed = await runAndReport('in');
  expect([listRows(renamed), renamed.problems]).toEqual([
    ['P1 0.633 1'],
    [expect.stringMatching(/left out 2 results.*P1.*P2/)],
  ]);

  const joined = await runAndReport('in', '--join', '--timezone', 'Asia/Tokyo');
  expect(joined.daily).toMatchObject([{ timezone: 'Asia/Tokyo', heard_minutes: '0.633' }]);
  const inputs = readdirSync(join(cwd, 'out'), { recursive: true }).filter((name) => name.endsWith('.jsonl'));
  expect((await createReport(join(cwd, 'out'), { inputs })).daily).toEqual(joined.daily);
});

test('a participant whose files all failed, or have not run, is listed with no data', async () => {
  const { runAndReport } = createStudy({
    'in/P1/20270301_090000.wav': 'not audio',
    'in/P2/20270301_090000.wav': audio,
  });
  const partial = await runAndReport('in', '--shard', '1/2');
  expect(listRows(partial)).toEqual(['P1 0 ', 'P2 0 ']);
  expect(partial.problems).toEqual([expect.stringMatching(/not run: P2/), expect.stringMatching(/failed.*: P1/)]);
  expect(listRows(await runAndReport('in'))).toEqual(['P1 0 ', 'P2 0.633 1']);
});

test('a joined conversation has its file and offset, also after the study has moved', async () => {
  const { cwd, runAndReport } = createStudy({
    'in/P1/a/20270301_090000.wav': encodeWav(sliceSeconds(demo, 28, 38)),
    'in/P1/b/20270301_110000.wav': audio,
  });
  await runAndReport('in', '--join');
  renameSync(join(cwd, 'in'), join(cwd, 'moved'));
  const [conversation] = (await runAndReport('moved', '--join')).conversations;
  expect(conversation.file).toMatch(/moved.P1.b.20270301_110000.wav$/);
  expect(Math.abs(conversation.offset_seconds - 4.2)).toBeLessThan(1);
  expect(Date.parse(conversation.start) - Date.parse('2027-03-01T10:00Z')).toBeCloseTo(
    1000 * conversation.offset_seconds,
  );
});

test("with --join, a clip on the day before changes none of a day's figures", async () => {
  const { cwd, runAndReport } = createStudy({ 'in/P1/20270302_090000.wav': audio, 'in/P1/20270302_090115.wav': audio });
  const before = await runAndReport('in', '--join');
  writeFileSync(join(cwd, 'in/P1/20270301_170007.wav'), encodeWav(sliceSeconds(demo, 0, 13)));
  const after = await runAndReport('in', '--join');
  expect(after.daily.slice(1)).toEqual(before.daily);
  expect(after.conversations.filter(({ date }) => date === '2027-03-02')).toEqual(before.conversations);
});
