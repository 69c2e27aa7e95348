import { existsSync, readdirSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { demo, sliceSeconds, waitUntil } from '../support/audio.ts';
import { createTemporaryDirectory, startCommand, runCommand } from '../support/command.ts';
import { readDirectoryContents, readCsvRows, createStudyDirectory } from '../support/study.ts';
import { encodeFmtChunk, encodeRiff, encodeWav } from '../support/wav.ts';

const posixTest = process.platform === 'win32' ? test.skip : test;
const study = createStudyDirectory();
const createArguments = (out, ...more) => [
  'batch',
  study,
  '--out',
  out,
  '--format',
  'rttm,textgrid',
  '--timezone',
  'Europe/Oslo',
  '--jobs',
  '2',
  ...more,
];
const reference = createTemporaryDirectory();
const first = await runCommand(createArguments(reference));

test("a batch gives each file detect's events, its exports and a row of the summary", async () => {
  expect([first.code, first.stderr, first.stdout]).toEqual([
    0,
    '',
    expect.stringContaining('12 timelines: 9 done, 3 empty, 0 failed'),
  ]);
  const name = 'P2/20270301_090000.wav';
  const [begin, ...rest] = (await runCommand(['detect', name, '--timezone', 'Europe/Oslo'], { cwd: study })).events();
  const contents = readDirectoryContents(reference);
  expect(contents[join(`${name}.jsonl`)].trim().split('\n').map(JSON.parse)).toEqual([
    { ...begin, participant: 'P2' },
    ...rest,
  ]);
  expect(contents[join(`${name}.rttm`)]).toMatch(/^SPEAKER 20270301_090000 1 /);
  expect(readCsvRows(reference, 'summary.csv').slice(0, 2)).toMatchObject([
    { participant: 'P1', status: 'done', start: '2027-03-01T09:00:00.000+01:00', seconds: '38', conversations: '1' },
    { participant: 'P1', status: 'empty', reasons: 'no conversation' },
  ]);
});

posixTest.each([1, 5])('a batch that is killed after %i jobs and run again gives the same bytes', async (count) => {
  const out = createTemporaryDirectory();
  const { child, done } = startCommand(createArguments(out), { detached: true });
  const stateDirectory = join(out, '.talkspan');
  await waitUntil(() => existsSync(stateDirectory) && readdirSync(stateDirectory).length > count + 1);
  process.kill(-child.pid, 'SIGKILL');
  await done;
  expect(existsSync(join(out, 'summary.csv'))).toBe(false);
  await runCommand(createArguments(out));
  expect(readDirectoryContents(out)).toEqual(readDirectoryContents(reference));
});

test('shards that run at once give the same bytes', async () => {
  const out = createTemporaryDirectory();
  await runCommand(createArguments(out, '--shard', '3/3'));
  expect(readCsvRows(out, 'summary.csv').filter(({ status }) => status === 'pending')).toHaveLength(8);
  await Promise.all(['1/3', '2/3'].map((shard) => runCommand(createArguments(out, '--shard', shard))));
  expect(readDirectoryContents(out)).toEqual(readDirectoryContents(reference));
});

test('a second run repeats only what is missing, damaged, failed or changed', async () => {
  const short = encodeWav(sliceSeconds(demo, 0, 2));
  const cwd = createTemporaryDirectory({
    'in/a.wav': short,
    'in/b.wav': short,
    'in/c.wav': short,
    'in/d.wav': short,
    'in/e.wav': encodeRiff(encodeFmtChunk()),
    'in/f.wav': encodeWav([]),
    'in/notes.txt': '',
  });
  const runBatch = (...more) => runCommand(['batch', 'in', '--out', 'out', ...more], { cwd });
  expect(await runBatch()).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('0 done, 5 empty, 1 failed (0 kept'),
  });
  expect(readCsvRows(cwd, 'out/summary.csv').slice(4)).toMatchObject([
    { status: 'failed', reasons: expect.stringMatching(/e\.wav: .*WAV header/) },
    { status: 'empty', reasons: 'no audio' },
  ]);
  const untouched = statSync(join(cwd, 'out/a.wav.jsonl')).mtimeMs;
  rmSync(join(cwd, 'out/b.wav.jsonl'));
  truncateSync(join(cwd, 'out/c.wav.jsonl'), 10);
  writeFileSync(join(cwd, 'in/d.wav'), encodeWav(demo));
  writeFileSync(join(cwd, 'in/e.wav'), short);
  expect(await runBatch()).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('1 done, 5 empty, 0 failed (2 kept'),
  });
  expect(statSync(join(cwd, 'out/a.wav.jsonl')).mtimeMs).toBe(untouched);
  expect(readdirSync(join(cwd, 'out')).filter((name) => name.includes('edited'))).toEqual([]);
  expect((await runBatch('--hold', '5')).stdout).toContain('(0 kept');
});

posixTest(
  'a manifest joins by participant, hostile names stay harmless, and a vanished file keeps its earlier results',
  async () => {
    const manifest =
      'file,participant,start\n=a.wav,../=cmd(),2027-03-01 09:00\nb.wav,../=cmd(),2027-03-01 09:05\n-c.wav,=1+1,\n';
    const cwd = createTemporaryDirectory({
      'm.csv': manifest,
      '=a.wav': encodeWav(demo),
      'b.wav': encodeWav(demo),
      '-c.wav': encodeWav(demo),
    });
    const runBatch = () => runCommand(['batch', 'm.csv', '--out', 'out', '--join'], { cwd });
    await runBatch();
    expect(readdirSync(join(cwd, 'out')).sort()).toEqual([
      '%2e.%2f=cmd().jsonl',
      '.talkspan',
      '=1+1.jsonl',
      'summary.csv',
    ]);
    expect(readCsvRows(cwd, 'out/summary.csv')).toMatchObject([
      { files: '2', seconds: '338', conversations: '2' },
      { participant: "'=1+1", status: 'done' },
    ]);
    const before = readDirectoryContents(join(cwd, 'out'))['=1+1.jsonl'];
    rmSync(join(cwd, '-c.wav'));
    expect([(await runBatch()).logs(), readDirectoryContents(join(cwd, 'out'))['=1+1.jsonl']]).toEqual([
      [expect.stringContaining('-c.wav: no such file')],
      before,
    ]);
  },
);

posixTest('Ctrl-C keeps what is finished, and says what is not', async () => {
  const out = createTemporaryDirectory();
  const { child, done } = startCommand(createArguments(out), { detached: true });
  await waitUntil(() => existsSync(join(out, 'P1')));
  process.kill(-child.pid, 'SIGINT');
  expect(await done).toMatchObject({ code: 130, stderr: '', stdout: expect.stringContaining('not run') });
  await runCommand(createArguments(out));
  expect(readDirectoryContents(out)).toEqual(readDirectoryContents(reference));
});

posixTest('only the owner can read the results', () => {
  const getMode = (name) => statSync(join(reference, name)).mode & 0o777;
  expect(new Set(Object.keys(readDirectoryContents(reference)).map(getMode))).toEqual(new Set([0o600]));
  expect(['P1', 'P1/more', '.talkspan'].map(getMode)).toEqual([0o700, 0o700, 0o700]);
});
