import { readFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { repeatToLength } from '../../src/dsp/arrays.ts';
import { demo, DEMO, detectEvents, listWindowLabels, filterByType, sliceSeconds } from '../support/audio.ts';
import { createTemporaryDirectory, startCommand, runCommand } from '../support/command.ts';
import { encodePcm, encodeWav } from '../support/wav.ts';

const posixTest = process.platform === 'win32' ? test.skip : test;
const withSource = (events, source) => events.map((event) => ({ ...event, source }));
const expected = await detectEvents(demo);

test("a file, WAV on stdin and raw samples give the library's events", async () => {
  const file = await runCommand(['detect', DEMO]);
  expect([file.code, file.stderr, file.events()]).toEqual([0, '', withSource(expected, DEMO)]);
  expect((await runCommand(['detect', '-'], { input: encodeWav(demo) })).events()).toEqual(withSource(expected, '-'));
  expect((await runCommand(['detect', '-', '--raw', '--rate', '16000'], { input: encodePcm(demo) })).events()).toEqual(
    withSource(expected, '-'),
  );
});

test('one bad file in a directory is named, and the rest still run without ffmpeg', async () => {
  const files = {
    'in/1 "a", é.WAV': encodeWav(sliceSeconds(demo, 0, 2)),
    'in/2 text.wav': 'not audio',
    'in/3 no samples.wav': encodeWav([]),
    'in/4 cut.wav': encodeWav(sliceSeconds(demo, 0, 2)).subarray(0, -3),
    'in/notes.txt': 'stray',
  };
  if (process.platform === 'win32') delete files['in/1 "a", é.WAV'];
  const run = await runCommand(['detect', 'in', 'missing.wav'], {
    cwd: createTemporaryDirectory(files),
    env: { PATH: '' },
  });
  expect(run.code).toBe(1);
  expect(run.logs()).toEqual([
    'warn: in: skipped 1 file: 1 .txt',
    expect.stringMatching(/^error: in.2 text\.wav: .*need ffmpeg/),
    expect.stringMatching(/^warn: in.4 cut\.wav: truncated/),
    'error: missing.wav: no such file or directory',
  ]);
  const listEventTypes = (name) =>
    run
      .events()
      .filter(({ source }) => source === name.replace('/', sep))
      .map(({ type }) => type);
  const outcomes = [['begin', 'window', 'end'], [], ['begin', 'end'], ['begin', 'window', 'end'], []];
  expect(Object.keys(files).map(listEventTypes)).toEqual(outcomes.slice(-Object.keys(files).length));
});

test('--from, --to and --frames apply, and a name may start with a dash', async () => {
  const cwd = createTemporaryDirectory({ '-a.wav': encodeWav(demo) });
  const events = (
    await runCommand(['detect', '--from', '0:04', '--to', '16', '--frames', '--', '-a.wav'], { cwd })
  ).events();
  expect(filterByType(events, 'window')).toMatchObject([{ source: '-a.wav', start: 4, end: 16 }]);
  expect(filterByType(events, 'frame')).toHaveLength(120);
});

test('--out takes its format from its name, and survives a run that fails', async () => {
  const cwd = createTemporaryDirectory();
  expect(await runCommand(['detect', DEMO, '--out', 'events.csv'], { cwd })).toMatchObject({ code: 0, stdout: '' });
  const text = readFileSync(join(cwd, 'events.csv'), 'utf8');
  expect(text.trimEnd().split('\n')).toHaveLength(expected.length + 1);
  expect((await runCommand(['detect', 'missing.wav', '--out', 'events.csv'], { cwd })).code).toBe(1);
  expect(readFileSync(join(cwd, 'events.csv'), 'utf8')).toBe(text);

  const unwritable = await runCommand(['detect', DEMO, '--out', 'no/events.csv'], { cwd });
  expect([unwritable.code, unwritable.logs()]).toEqual([
    1,
    ['error: cannot write to no/events.csv: no such file or directory'],
  ]);
});

test.each([
  [['detect'], 'missing required argument'],
  [['detect', 'a.wav', '--format', 'xml'], 'table, jsonl, csv'],
  [['detect', 'a.wav', '--from', 'noon'], 'Expected seconds'],
  [['detect', 'a.wav', '--from', '9', '--to', '3'], '--to must be later'],
  [['detect', '-', '--raw'], '--raw and --rate go together'],
  [['detect', 'a.wav', '--out', 'b.wav'], 'names a recording'],
  [['detect', 'take1', '--out', './take1'], 'names a recording'],
  [['train', 'take1', '--out', 'run'], 'add --from'],
  [['detect', 'a.wav', '--start', 'monday'], 'is not a date and time'],
  [['detect', 'a.wav', '--quiet-hours', '22:00-07:00'], 'needs --start'],
  [['listen', 'radio'], 'the source is one of'],
  [['listen', 'microphone', '--close-off-body'], 'could never close'],
  [['listen', 'adb', '--quiet-hours', 'night'], 'such as 22:00-07:00'],
  [['listen', 'adb', '--timezone', 'Mars/Base'], 'is not a time zone'],
  [['listen', 'adb', '--sink', 'events.txt'], 'is not a sink'],
  [['listen', 'adb', '--serve', '0', '--host', '0.0.0.0'], 'TALKSPAN_TOKEN'],
  [['detect', 'take1', 'take1', '--format', 'textgrid'], 'holds one timeline'],
  [['detect', 'take1', '--name-pattern', 'yyyymmdd'], 'mm is minutes'],
  [['batch', '.', '--out', 'out', '--shard', '0/2'], 'from 1 to N'],
  [['batch', '.', '--out', 'out', '--timezone', 'Oslo'], 'is not a time zone'],
  [['agent', '--assume', 'disco'], '--assume takes'],
  [['transcribe'], 'unknown command'],
])('%j is a usage error', async (args, message) => {
  expect(await runCommand(args, { cwd: createTemporaryDirectory({ take1: encodeWav([]) }) })).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});

test('--help lists the commands', async () => {
  expect(await runCommand(['--help'])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/detect.*evaluate.*train.*bench/s),
  });
});

test('train says how to get TensorFlow', async () => {
  const cwd = createTemporaryDirectory({
    'labels.csv': 'file,start_s,end_s,label\na.wav,0,2,ambient',
    'a.wav': encodeWav(sliceSeconds(demo, 0, 2)),
  });
  const run = await runCommand(['train', 'labels.csv', '--from', '--out', 'run'], { cwd, env: {} });
  expect([run.code, run.logs()]).toEqual([1, [expect.stringContaining('npm install @tensorflow/tfjs-node')]]);
});

test('exits 0 on EPIPE, although the input is still open', async () => {
  const { child, done, printed } = startCommand(['detect', '-', '--raw', '--rate', '16000']);
  child.stdin.write(encodePcm(demo));
  await printed('"begin"');
  child.stdout.destroy();
  child.stdin.write(encodePcm(repeatToLength(demo, 120 * 16_000)));
  expect(await done).toMatchObject({ code: 0, stderr: '' });
});

posixTest('Ctrl-C flushes what was analyzed, and skips the other inputs', async () => {
  const { child, done, printed } = startCommand(['detect', '-', DEMO]);
  child.stdin.write(encodeWav(demo).subarray(0, 44 + 2 * 16_000 * 33));
  await printed('"window"');
  child.kill('SIGINT');
  const run = await done;
  expect(run).toMatchObject({ code: 130, stderr: '' });
  expect(listWindowLabels(run.events())[0]).toBe('conversation');
  expect(run.events().slice(-2)).toMatchObject([
    { type: 'conversation' },
    { type: 'end', source: '-', interrupted: true },
  ]);
});
