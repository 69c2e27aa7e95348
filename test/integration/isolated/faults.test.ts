import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openSink } from '../../../src/live.ts';
import { DEMO, waitUntil } from '../../support/audio.ts';
import { createTemporaryDirectory, startCommand, runCommand } from '../../support/command.ts';
import '../../support/devices.ts';
import { readDirectoryContents, readCsvRows, createStudyDirectory } from '../../support/study.ts';

const study = createStudyDirectory(1);

/** A real file system of 2 MiB. It is removed with the tests' mount namespace. */
async function withSmallDisk(work) {
  const disk = createTemporaryDirectory();
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=2m', 'tmpfs', disk]);
  const leaveFreeBytes = (bytes) =>
    writeFileSync(
      join(disk, 'filler'),
      Buffer.alloc(Number(execFileSync('df', ['--output=avail', '-B1', disk]).toString().split('\n')[1]) - bytes),
    );
  try {
    await work(disk, leaveFreeBytes, () => rmSync(join(disk, 'filler')));
  } finally {
    execFileSync('umount', [disk]);
  }
}

test('a batch that fills the disk fails, keeps only complete files, and finishes once there is space', () =>
  withSmallDisk(async (disk, leaveFreeBytes, freeSpace) => {
    const [out, reference] = [join(disk, 'out'), createTemporaryDirectory()];
    await runCommand(['batch', study, '--out', reference]);
    leaveFreeBytes(60_000);
    const run = await runCommand(['batch', study, '--out', out, '--jobs', '1']);
    expect([run.code, run.logs()]).toEqual([1, expect.arrayContaining([expect.stringContaining('no space left')])]);
    const eventFiles = Object.entries(readDirectoryContents(out)).filter(([name]) => name.endsWith('.jsonl'));
    expect(eventFiles.length).toBeGreaterThan(0);
    expect(readDirectoryContents(reference)).toMatchObject(Object.fromEntries(eventFiles));
    freeSpace();
    expect((await runCommand(['batch', study, '--out', out])).code).toBe(0);
    expect(readDirectoryContents(out)).toEqual(readDirectoryContents(reference));

    await runCommand(['report', out, '--out', disk]);
    const diary = readFileSync(join(disk, 'diary.html'), 'utf8');
    leaveFreeBytes(8_192);
    expect(await runCommand(['report', out, '--out', disk])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('no space left'),
    });
    expect([readFileSync(join(disk, 'diary.html'), 'utf8'), readCsvRows(disk, 'daily.csv').length]).toEqual([diary, 6]);
  }));

test.each(['jsonl', 'textgrid', 'rapids'])('detect reports ENOSPC for the format %s', async (format) => {
  const run = await runCommand([
    'detect',
    DEMO,
    '--start',
    '2027-03-01T09:00',
    '--format',
    format,
    '--out',
    '/dev/full',
  ]);
  expect([run.code, run.logs()]).toEqual([1, ['error: cannot write to /dev/full: no space left on device']]);
});

test('a deleted file, or a killed process, fails one job of a batch', async () => {
  const [study, out] = [createStudyDirectory(3), createTemporaryDirectory()];
  const { child, done } = startCommand(['batch', study, '--out', out, '--jobs', '1']);
  // The process is killed as it starts on its first job. Later, the signal could arrive between two jobs.
  const findJobProcess = () => Number(spawnSync('pgrep', ['-P', String(child.pid), '-f', 'job-process']).stdout);
  await waitUntil(findJobProcess);
  rmSync(join(study, 'P3/20270301_100000.wav'));
  process.kill(findJobProcess(), 'SIGKILL');
  expect((await done).code).toBe(1);
  expect(
    readCsvRows(out, 'summary.csv')
      .filter(({ status }) => status === 'failed')
      .map(({ reasons }) => reasons)
      .sort(),
  ).toEqual([expect.stringContaining('no such file'), expect.stringContaining('terminated by SIGKILL')]);
});

test('a JSON Lines sink continues on a new line once a full disk has space again', () =>
  withSmallDisk(async (disk, leaveFreeBytes, freeSpace) => {
    const path = join(disk, 'events.jsonl');
    const sink = await openSink(path);
    leaveFreeBytes(4_096);
    await expect(sink.write({ type: 'begin', source: 'x'.repeat(10_000) })).rejects.toThrow('no space left');
    freeSpace();
    await sink.write({ type: 'end', source: 'watch' });
    await sink.close();
    expect(readFileSync(path, 'utf8').split('\n').slice(1)).toEqual(['{"type":"end","source":"watch"}', '']);
  }));
