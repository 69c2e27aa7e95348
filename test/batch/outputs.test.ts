import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { demo, sliceSeconds } from '../support/audio.ts';
import { createTemporaryDirectory, runCommand } from '../support/command.ts';
import { readCsvRows, readDirectoryContents } from '../support/study.ts';
import { encodeWav } from '../support/wav.ts';

const audio = encodeWav(sliceSeconds(demo, 0, 3));

function createStudy(files) {
  const cwd = createTemporaryDirectory(files);
  return {
    cwd,
    runBatch: (...args) => runCommand(['batch', 'in', '--out', 'out', '--jobs', '1', ...args], { cwd }),
    readText: (name) => readFileSync(join(cwd, 'out', name), 'utf8'),
    listOutputs: () => Object.keys(readDirectoryContents(join(cwd, 'out'))).filter((name) => !name.startsWith('.')),
  };
}

test('edited outputs are kept, whether or not their job runs again, and the summary says so', async () => {
  const { cwd, runBatch, readText, listOutputs } = createStudy({ 'in/a.wav': audio });
  const formats = ['--format', 'textgrid,eaf,rttm'];
  await runBatch(...formats);
  const edited = {
    'a.wav.TextGrid': readText('a.wav.TextGrid').replace('"window"', '"WINDOW"'),
    'a.wav.eaf': `${readText('a.wav.eaf')}<!-- checked -->`,
  };
  for (const [name, text] of Object.entries(edited)) writeFileSync(join(cwd, 'out', name), text);
  const expectKept = () => {
    for (const [name, text] of Object.entries(edited)) {
      expect(readText(name)).toBe(text);
      expect(readCsvRows(cwd, 'out/summary.csv')[0].reasons.split(`${name} was edited, and is kept`)).toHaveLength(2);
    }
  };
  expect((await runBatch(...formats)).stdout).toContain('(1 kept');
  expectKept();

  appendFileSync(join(cwd, 'out/a.wav.jsonl'), '{"note":1}\n');
  expect((await runBatch(...formats, '--hold', '5')).stdout).toContain('(0 kept');
  expectKept();
  expect(readText('a.wav.jsonl.edited')).toContain('"note"');
  expect(readText('a.wav.new.TextGrid')).toContain('"window"');
  await runBatch(...formats, '--hold', '6');
  expectKept();
  expect(listOutputs()).toEqual([
    ...['TextGrid', 'eaf', 'jsonl', 'jsonl.edited', 'new.TextGrid', 'new.eaf', 'rttm'].map((name) => `a.wav.${name}`),
    'summary.csv',
  ]);
});

test('a manifest named summary.csv in the output directory is kept', async () => {
  const manifest = 'file,participant\na.wav,P1\n';
  const cwd = createTemporaryDirectory({ 'summary.csv': manifest, 'a.wav': audio });
  const run = await runCommand(['batch', 'summary.csv', '--out', '.'], { cwd });
  expect([run.code, run.stdout]).toEqual([0, expect.stringContaining('summary.new.csv')]);
  expect(readFileSync(join(cwd, 'summary.csv'), 'utf8')).toBe(manifest);
  expect(readCsvRows(cwd, 'summary.new.csv')).toMatchObject([{ participant: 'P1', source: 'a.wav' }]);
});

test('orphans are listed, and --prune deletes them but no edit or correction', async () => {
  const { cwd, runBatch, listOutputs } = createStudy({
    ...{ 'in/P1/a.wav': audio, 'in/P2/x/b.wav': audio, 'in/P3/c.wav': audio },
    ...{ 'out/corrections.csv': 'mine', 'out/live.jsonl': 'mine' },
  });
  await runBatch('--format', 'textgrid');
  const before = listOutputs();
  for (const name of ['P2', 'P3']) rmSync(join(cwd, 'in', name), { recursive: true });
  appendFileSync(join(cwd, 'out/P3/c.wav.TextGrid'), '!');
  expect((await runBatch('--format', 'textgrid')).stdout).toMatch(/2 orphans.*--prune.*\n +P2\/x\/b.wav\n +P3\/c.wav/);
  expect(listOutputs()).toEqual(before);

  const pruning = await runBatch('--format', 'textgrid', '--prune');
  expect(pruning.logs()).toEqual([`warn: ${join('P3/c.wav.TextGrid')} was edited, and is kept`]);
  const expected = ['P1/a.wav.TextGrid', 'P1/a.wav.jsonl', 'P3/c.wav.TextGrid', 'corrections.csv', 'live.jsonl'];
  expect(listOutputs()).toEqual([...expected.map((name) => join(name)), 'summary.csv']);
  expect(existsSync(join(cwd, 'out/P2'))).toBe(false);
  expect((await runBatch('--format', 'textgrid')).stdout).not.toContain('orphan');
});
