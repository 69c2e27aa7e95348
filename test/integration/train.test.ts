import { once } from 'node:events';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { importModel } from '../../src/training/conversation/import.ts';
import { AMBIENCES } from '../support/ambience.ts';
import { demo, DEMO, listWindowLabels, computeMaxDifference, filterByType, createTone } from '../support/audio.ts';
import { createTemporaryDirectory, ROOT, startCommand, runCommand } from '../support/command.ts';
import { createTinyCorpus } from '../support/corpus.ts';
import { encodeWav } from '../support/wav.ts';

const corpus = createTinyCorpus();
const createTrainArguments = (out, ...more) => [
  'train',
  corpus,
  '--out',
  out,
  '--validation-scenes',
  '4',
  '--cache',
  join(corpus, 'cache'),
  ...more,
];
const readWeightHashes = (directory) => JSON.parse(readFileSync(join(directory, 'manifest.json'), 'utf8')).weights;

test('a run that is killed and resumed gives the weights of one left alone, and they learn', async () => {
  const [uninterrupted, interrupted] = [createTemporaryDirectory(), createTemporaryDirectory()];
  const options = ['--steps', '16', '--checkpoint-steps', '4'];
  const run = await runCommand(createTrainArguments(uninterrupted, ...options));
  const [firstPretraining, lastPretraining, first, , , last] = run.stderr
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).losses);
  expect(Object.keys(firstPretraining)).toEqual(['speech', 'identity']);
  expect(lastPretraining.identity).toBeLessThan(firstPretraining.identity);
  expect(last.speakers).toBeLessThan(first.speakers);

  const { child, done } = startCommand(createTrainArguments(interrupted, ...options));
  await once(child.stderr, 'data');
  child.kill('SIGKILL');
  await done;
  expect(readWeightHashes(interrupted)).not.toEqual(readWeightHashes(uninterrupted));
  const resumed = await runCommand(createTrainArguments(interrupted, ...options, '--keep-scenes'));
  expect(resumed.logs().join()).not.toContain('at step 4,');
  expect(readWeightHashes(interrupted)).toEqual(readWeightHashes(uninterrupted));

  expect((await runCommand(createTrainArguments(uninterrupted, ...options, '--seed', '2'))).logs()).toEqual([
    expect.stringContaining('began with seed 1, not 2'),
  ]);
  expect(listWindowLabels((await runCommand(['detect', DEMO, '--model', uninterrupted])).events())).toHaveLength(2);
});

test("the paper's fusion model trains its FSD first, and runs in the same pipeline", async () => {
  const out = createTemporaryDirectory();
  const run = await runCommand(createTrainArguments(out, '--architecture', 'liang-fusion', '--steps', '2'));
  const phases = run.stderr
    .trim()
    .split('\n')
    .slice(0, 2)
    .map((line) => Object.keys(JSON.parse(line).losses));
  expect(phases).toEqual([['speech'], ['labels', 'settings']]);
  expect(filterByType((await runCommand(['detect', DEMO, '--model', out, '--frames'])).events(), 'frame')).toHaveLength(
    380,
  );
});

test('a corpus with a part missing is named', async () => {
  const run = await runCommand(['train', createTemporaryDirectory(), '--out', createTemporaryDirectory()]);
  expect([run.code, run.logs()]).toEqual([1, [expect.stringMatching(/speech.manifest\.tsv: no such file/)]]);
});

describe('fine-tuning', () => {
  const rows = ['a', 'b'].flatMap((name) => [
    `${name}.wav,0,30,conversation,${name}`,
    `${name}.wav,30,38,other_speech,${name}`,
  ]);
  const cwd = createTemporaryDirectory({
    'a.wav': encodeWav(demo),
    'b.wav': encodeWav(demo),
    'labels.csv': ['file,start_s,end_s,label,person', ...rows].join('\n'),
    'turns.rttm':
      'SPEAKER a 1 4.2 20.4 <NA> <NA> background <NA> <NA>\nSPEAKER b 1 37.9 0.1 <NA> <NA> wearer <NA> <NA>\n',
  });
  const tune = (labels, out, ...more) =>
    runCommand(['train', labels, '--from', '--out', out, '--precision', 'float32', ...more], { cwd });

  test('on a table changes the classes and nothing else', async () => {
    await tune('labels.csv', 'table', '--steps', '30', '--learning-rate', '0.05');
    const { overall } = JSON.parse(
      (await runCommand(['evaluate', 'labels.csv', '--model', 'table', '--loop', '--format', 'json'], { cwd })).stdout,
    );
    expect(overall.accuracy.value).toBe(1);
    const [before, after] = [await importModel(), await importModel(join(cwd, 'table'))];
    const changed = [...after.weights].filter(
      ([name, { values }]) => computeMaxDifference(values, before.weights.get(name).values) > 0,
    );
    expect(changed.map(([name]) => name.split('.')[1])).toEqual(Array(6).fill('labels'));
  });

  test('on RTTM changes the turns, and can prune', async () => {
    await tune('turns.rttm', 'rttm', '--steps', '25', '--learning-rate', '0.005', '--sparsity', '0.25');
    const turns = filterByType((await runCommand(['detect', 'a.wav', '--model', 'rttm'], { cwd })).events(), 'turn');
    expect([...new Set(turns.map(({ speaker }) => speaker))]).toEqual(['background']);
    const { values } = (await importModel(join(cwd, 'rttm'))).weights.get('fsd.fine.kernel');
    expect(values.filter((value) => value === 0).length / values.length).toBeCloseTo(0.25);
  });

  test.each([
    ['eaf', 'talkspan', 'test/fixtures/0.2.0/model'],
    ['TextGrid', 'streaming', 'models'],
  ])('on an exported %s file trains the FSD of a %s model', async (extension, architecture, directory) => {
    const from = join(ROOT, directory);
    await runCommand(['detect', 'a.wav', '--out', `a.${extension}`], { cwd });
    const run = await runCommand(['train', `a.${extension}`, '--from', from, '--out', extension, '--steps', '2'], {
      cwd,
    });
    expect(run.code).toBe(0);
    expect((await importModel(join(cwd, extension))).architecture.name).toBe(architecture);
    expect(readWeightHashes(join(cwd, extension)).fsd).not.toBe(readWeightHashes(from).fsd);
  });

  test('never overwrites a model that it did not make', async () => {
    const out = createTemporaryDirectory({ 'manifest.json': '{}' });
    expect((await tune('labels.csv', out)).logs()).toEqual([expect.stringContaining('training would overwrite')]);
  });

  test('leaving one group out scores every window once', async () => {
    const run = await runCommand(
      ['evaluate', 'labels.csv', '--leave-one-out', 'person', '--steps', '2', '--format', 'json'],
      { cwd },
    );
    expect(JSON.parse(run.stdout).windows.map(({ recording }) => recording)).toEqual([
      'a.wav',
      'a.wav',
      'b.wav',
      'b.wav',
    ]);
    expect((await runCommand(['evaluate', 'labels.csv', '--leave-one-out', 'label'], { cwd })).logs()).toEqual([
      expect.stringContaining('a.wav is in more than one label'),
    ]);
  });
});

test.each(['0.1.0', '0.2.0'])('a run that release %s began resumes from its checkpoint', async (release) => {
  const cwd = createTemporaryDirectory({
    'a.wav': readFileSync(DEMO),
    'labels.csv': 'file,start_s,end_s,label\na.wav,0,30,conversation\na.wav,30,38,ambient\n',
  });
  cpSync(join(ROOT, 'test/fixtures', release, 'training-run'), join(cwd, 'run'), { recursive: true });
  const run = await runCommand(
    ['train', 'labels.csv', '--from', '--out', 'run', '--steps', '8', '--checkpoint-steps', '4'],
    { cwd },
  );
  expect([run.code, run.logs().filter((line) => line.includes('checkpoint at'))]).toEqual([
    0,
    ['info: checkpoint at step 8'],
  ]);
  const events = (await runCommand(['detect', 'a.wav', '--model', 'run'], { cwd })).events();
  expect(listWindowLabels(events)).toEqual(['conversation', 'ambient']);
});

test("contexts of the user's own are learnt from a table, and detect and evaluate use them", async () => {
  const cwd = createTemporaryDirectory({
    'low.wav': encodeWav(createTone(200, 4)),
    'fan.wav': encodeWav(AMBIENCES.fan()),
    'clips.csv': 'file,start_s,end_s,label\nlow.wav,0,4,Fridge hum\nfan.wav,0,8,fan\n',
  });
  expect((await runCommand(['train', 'clips.csv', '--context', '--out', 'own', '--steps', '40'], { cwd })).code).toBe(
    0,
  );
  const run = await runCommand(['evaluate', 'clips.csv', '--context-model', 'own', '--format', 'json'], { cwd });
  expect(JSON.parse(run.stdout).overall).toMatchObject({ count: 12, accuracy: { value: 1 } });
  const labels = filterByType(
    (await runCommand(['detect', DEMO, 'low.wav', '--context-model', 'own'], { cwd })).events(),
    'context',
  ).map(({ label }) => label);
  expect([labels[5], labels.at(-1)]).toEqual(['speech', 'fridge_hum']);
});
