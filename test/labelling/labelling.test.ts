import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { computeAgreement } from '../../src/labelling/agreement.ts';
import { DEMO, demo, computeMaxDifference, sliceSeconds, readAudio } from '../support/audio.ts';
import { createTemporaryDirectory, ROOT, startCommand, runCommand } from '../support/command.ts';
import { readCsvRows } from '../support/study.ts';
import { encodeWav } from '../support/wav.ts';

async function startLabelling(cwd, ...args) {
  const command = startCommand(['label', ...args], { cwd });
  const url = new URL(/http\S+/.exec(await command.printed('Ctrl-C'))[0]);
  const call = (path, options) =>
    fetch(`${url.origin}${path}${path.includes('?') ? '&' : '?'}${url.searchParams}`, options);
  const post = async (rater, item, label, headers) =>
    (await call('/answers', { method: 'POST', headers, body: JSON.stringify({ rater, item, label }) })).status;
  return { ...command, url, call, post };
}

/** A copy of a task that release 0.2.0 stored, in `task`, with its recording. */
function copyStoredTask() {
  const cwd = createTemporaryDirectory({ 'conversation.wav': readFileSync(DEMO) });
  cpSync(join(ROOT, 'test/fixtures/0.2.0/label-task'), join(cwd, 'task'), { recursive: true });
  return cwd;
}

const runMerge = (cwd, ...args) => runCommand(['label', '--out', 'task', '--merge', ...args], { cwd });
const readLabelsText = (cwd) => readFileSync(join(cwd, 'task/labels.csv'), 'utf8');
const formatAnswers = (...answers) => answers.map((answer) => JSON.stringify(answer)).join('\n');

test("alpha matches the worked example in Krippendorff's 2011 note, which has missing answers", () => {
  const table = ['123321412...', '1233224125.3', '.3332342251.', '12332441251.'];
  const answers = new Map(
    table.map((row, rater) => [
      rater,
      { labels: new Map([...row].flatMap((label, item) => (label === '.' ? [] : [[item, label]]))) },
    ]),
  );
  expect(computeAgreement({ items: Array(12).fill({}) }, answers)).toMatchObject({
    alpha: expect.closeTo(0.743, 3),
    sharedCount: 11,
    disputedCount: 1,
  });
});

test('answers survive SIGKILL, raters are merged by majority, and invalid requests are rejected', async () => {
  const cwd = createTemporaryDirectory({
    '=a.wav': encodeWav(demo),
    'own.csv': 'Label;Definition\nDog bark;A dog\nkettle;It boils\n',
  });
  const { child, done, url, call, post } = await startLabelling(
    cwd,
    '=a.wav',
    '--out',
    '.',
    '--labels',
    'own.csv',
    '--count',
    '3',
  );
  const { items } = JSON.parse(readFileSync(join(cwd, 'task.json')));
  expect(await (await call('/task')).text()).not.toContain('a.wav');
  const clip = await readAudio(Buffer.from(await (await call('/audio?item=0')).arrayBuffer()));
  expect(
    computeMaxDifference(clip.samples, sliceSeconds(demo, Math.max(0, items[0].start - 0.5), items[0].end + 0.5)),
  ).toBe(0);
  const votes = {
    ann: ['dog_bark', 'kettle', 'none'],
    '../bo': ['dog_bark', 'none', 'none'],
    cy: ['kettle', 'dog_bark'],
  };
  await Promise.all(
    Object.entries(votes).flatMap(([rater, labels]) => labels.map((label, item) => post(rater, item, label))),
  );
  const rejected = [
    post('ann', 3, 'none'),
    post('ann', 0, 'cat'),
    post('ann', 0, 'none', { origin: 'http://other.example' }),
  ];
  expect([...(await Promise.all(rejected)), (await fetch(`${url.origin}/audio?item=0`)).status]).toEqual([
    400, 400, 403, 401,
  ]);
  child.kill('SIGKILL');
  await done;

  appendFileSync(join(cwd, 'answers', readdirSync(join(cwd, 'answers'))[0]), '\n{"rater":"an');
  expect((await runCommand(['label', '--out', '.', '--merge'], { cwd })).stdout).toMatch(/raters +3.*no majority +1/s);
  expect(readCsvRows(cwd, 'labels.csv')).toMatchObject([
    { file: './=a.wav', start_s: String(items[0].start), label: 'dog_bark', raters: '3', agreeing: '2' },
    { label: 'other', raters: '2' },
  ]);
  expect((await runCommand(['label', '=a.wav', '--out', '.', '--windows'], { cwd })).logs()).toEqual([
    expect.stringContaining('holds another task'),
  ]);
});

test('a task and answers stored by 0.2.0 open whole', async () => {
  const cwd = copyStoredTask();
  const storedLabels = readLabelsText(cwd);
  const { child, done, call } = await startLabelling(cwd, 'conversation.wav', '--out', 'task', '--count', '4');
  expect((await (await call('/task?rater=Ann')).json()).answers).toEqual({ 0: 'speech', 1: 'silence', 2: 'none' });
  expect((await call('/audio?item=3')).status).toBe(200);
  child.kill('SIGINT');
  const { stdout, stderr } = await done;
  expect(stdout).toMatch(/Ann +3\nBo Li +4\n.*of 4 +4.*0\.667.*0\.615/s);
  expect([readLabelsText(cwd), stderr]).toEqual([storedLabels, '']);
});

test('names that differ only in case are one rater, whose latest answer counts', async () => {
  const cwd = copyStoredTask();
  const answer = { rater: 'ANN', item: 2, label: 'walk', at: '2027-03-01T09:00:00Z' };
  writeFileSync(join(cwd, 'task/answers/ANN.jsonl'), formatAnswers(answer));
  expect((await runMerge(cwd)).stdout).toMatch(/Ann = ANN +3\n.*raters +2/s);
  expect(readCsvRows(cwd, 'task/labels.csv')[2]).toMatchObject({ label: 'walk', raters: '2', agreeing: '2' });
});

test('answers from another task are refused, although their items and labels are valid', async () => {
  const cwd = copyStoredTask();
  const storedLabels = readLabelsText(cwd);
  const other = await startLabelling(cwd, 'conversation.wav', '--out', 'other', '--count', '4', '--seed', '2');
  await other.post('Cy', 0, 'door');
  cpSync(join(cwd, 'other/answers'), join(cwd, 'task/answers'), { recursive: true });
  const { code, stderr } = await runMerge(cwd);
  expect(stderr).toMatch(/Cy-\w+\.jsonl: line 2: the answer belongs to another task/);
  expect([code, readLabelsText(cwd)]).toEqual([1, storedLabels]);
});

test('a running server keeps the answers that were merged meanwhile', async () => {
  const cwd = copyStoredTask();
  const { post } = await startLabelling(cwd, '--out', 'task');
  writeFileSync(join(cwd, 'task/answers/cy.jsonl'), formatAnswers({ rater: 'Cy', item: 0, label: 'speech' }));
  await runMerge(cwd);
  await post('Di', 0, 'speech');
  expect(readCsvRows(cwd, 'task/labels.csv')[0]).toMatchObject({ raters: '4', agreeing: '4' });
});

test('a restart keeps the link, a second server gets another port, and every file is private', async () => {
  const cwd = createTemporaryDirectory();
  const first = await startLabelling(cwd, DEMO, '--out', 'task');
  await first.post('Ann', 0, 'speech');
  first.child.kill('SIGKILL');
  await first.done;
  expect((await startLabelling(cwd, '--out', 'task')).url.href).toBe(first.url.href);
  await (await startLabelling(cwd, '--out', 'task')).logged(/address already in use; links from earlier runs/);

  const paths = readdirSync(cwd, { recursive: true });
  expect(paths).toHaveLength(7);
  expect(paths.filter((path) => statSync(join(cwd, path)).mode & 0o077)).toEqual([]);
});

describe('labels.csv', () => {
  test("a user's own file is left as it is, and no task is created beside it", async () => {
    const content = 'file,start_s,end_s,label,raters,agreeing\na.wav,0,30,ambient,1,1\n';
    const cwd = createTemporaryDirectory({ 'task/labels.csv': content });
    const { code, stderr } = await runMerge(cwd, DEMO);
    expect(stderr).toContain('labels.csv: the file was edited or was not written by talkspan');
    expect([code, readLabelsText(cwd), existsSync(join(cwd, 'task/task.json'))]).toEqual([1, content, false]);
  });

  test('an edit is kept by --merge and by a running server, which still saves answers', async () => {
    const cwd = copyStoredTask();
    const { post, call } = await startLabelling(cwd, '--out', 'task');
    const edited = readLabelsText(cwd).replace('silence', 'door');
    writeFileSync(join(cwd, 'task/labels.csv'), edited);
    expect([await post('Cy', 0, 'door'), (await runMerge(cwd)).code, readLabelsText(cwd)]).toEqual([200, 1, edited]);
    expect((await (await call('/task?rater=cy')).json()).answers).toEqual({ 0: 'door' });
  });

  test('an edited file of 0.2.0, which stored no hash, is backed up', async () => {
    const cwd = copyStoredTask();
    const edited = readLabelsText(cwd).replace('silence', 'door');
    writeFileSync(join(cwd, 'task/labels.csv'), edited);
    const [backupPath] = /task\/labels-\w+\.csv/.exec((await runMerge(cwd)).stderr);
    expect(readFileSync(join(cwd, backupPath), 'utf8')).toBe(edited);
  });
});
