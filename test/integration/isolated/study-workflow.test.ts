import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatEaf } from '../../support/annotations.ts';
import { DEMO, demo } from '../../support/audio.ts';
import { openPage, waitForText } from '../../support/browsers.ts';
import { createTemporaryDirectory, ROOT, runCommand } from '../../support/command.ts';
import { goToTime, pressAndWait } from '../../support/review-page.ts';
import { startReview } from '../../support/review.ts';
import { readCsvRows } from '../../support/study.ts';

const RECORDINGS = ['P01/20270301_090000', 'P01/20270301_140000', 'P01/20270302_101500', 'P02/20270301_113000'];
const RECORDING_SECONDS = demo.length / 16_000;

const PROMPTS = `participant;time;mood
P01;01.03.2027 08:00:00;1
P01;01.03.2027 09:00:20;2
P01;01.03.2027 14:30:00;3
P01;02.03.2027 11:00:00;4
P02;01.03.2027 12:00:00;5
`;

/** Reads the conversations of a results file without the product's code, in seconds from the full minute. */
function readConversations(cwd, name) {
  const events = readFileSync(join(cwd, `results/${name}.jsonl`), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  return events
    .filter(({ type }) => type === 'conversation')
    .map(({ at, start, end }) => {
      const offset = (Date.parse(at) % 60_000) / 1000;
      return { start: offset, end: offset + end - start, seconds: end - start };
    });
}

const selectNumbers = (rows, column) => rows.map((row) => (row[column] === '' ? undefined : Number(row[column])));
/** Tables round minutes to three decimals. */
const expectMinutes = (seconds) => expect.closeTo(seconds / 60, 2.9);

test('a study is detected, reviewed, detected again, reported by survey prompt and evaluated', async () => {
  const cwd = createTemporaryDirectory({
    ...Object.fromEntries(RECORDINGS.map((name) => [`study/${name}.wav`, readFileSync(DEMO)])),
    'prompts.csv': PROMPTS,
    'elan/20270301_113000.eaf': formatEaf({ Talk: [[6, 22, 'chat']], Coded: [[0, 20]] }),
  });
  async function runSuccessfully(...args) {
    const run = await runCommand([...args, '--timezone', 'Europe/Oslo'], { cwd });
    expect(run).toMatchObject({ code: 0 });
    return run.stdout;
  }

  const batch = ['batch', 'study', '--out', 'results', '--jobs', '1'];
  await runSuccessfully(...batch, '--model', join(ROOT, 'test/fixtures/0.2.0/model'));
  const [reviewed] = readConversations(cwd, `${RECORDINGS[0]}.wav`);

  const { url, child, done } = await startReview(cwd);
  const { page, errors } = await openPage('chromium');
  await page.goto(url);
  await waitForText(page, '#progress-text', '0 of 3 reviewed');
  await goToTime(page, '2027-03-01 09:00:10');
  await pressAndWait(page, '[', 'Saved: trimmed');
  await goToTime(page, '2027-03-02 10:15:30');
  await page.keyboard.press('i');
  await goToTime(page, '2027-03-02 10:15:36');
  await page.keyboard.press('o');
  await pressAndWait(page, 'a', 'Saved: added');
  await goToTime(page, '2027-03-01 14:00:15');
  await pressAndWait(page, 'r', 'Saved: rejected');
  await page.close();
  child.kill('SIGINT');
  expect([(await done).stdout, errors]).toEqual([expect.stringContaining('The study has 3 corrections'), []]);

  // Another model, and one timeline for each participant, so that no conversation keeps its id or its file of events.
  await runSuccessfully(...batch, '--join', '--prune');
  const [firstDay, , secondDay] = readConversations(cwd, 'P01');
  const [untouched] = readConversations(cwd, 'P02');
  const trimmedSeconds = reviewed.end - 10;

  const stdout = await runSuccessfully('report', 'results', '--segments', 'prompts.csv', '--before', '1:00:00');
  expect(stdout).toContain('Applied 3 corrections');
  const daily = readCsvRows(cwd, 'report/daily.csv');
  expect(daily.map(({ participant, date, conversations }) => `${participant} ${date} ${conversations}`)).toEqual([
    'P01 2027-03-01 1',
    'P01 2027-03-02 2',
    'P02 2027-03-01 1',
  ]);
  expect(selectNumbers(daily, 'conversation_minutes')).toEqual(
    [trimmedSeconds, secondDay.seconds + 6, untouched.seconds].map(expectMinutes),
  );
  expect(selectNumbers(daily, 'heard_minutes')).toEqual(
    [2, 1, 1].map((count) => expectMinutes(count * RECORDING_SECONDS)),
  );

  const segments = readCsvRows(cwd, 'report/segments.csv');
  expect(selectNumbers(segments, 'mood')).toEqual([1, 2, 3, 4, 5]);
  expect(selectNumbers(segments, 'conversation_minutes')).toEqual([
    undefined,
    ...[10, 0, secondDay.seconds + 6, untouched.seconds].map(expectMinutes),
  ]);

  const conversations = readCsvRows(cwd, 'report/conversations.csv');
  expect(conversations.map(({ correction, file }) => [correction, file])).toEqual([
    ['trim', expect.stringContaining(RECORDINGS[0])],
    ['', expect.stringContaining(RECORDINGS[2])],
    ['add', expect.stringContaining(RECORDINGS[2])],
    ['', expect.stringContaining(RECORDINGS[3])],
  ]);
  expect(selectNumbers(conversations, 'offset_seconds')).toEqual(
    [10, secondDay.start, 30, untouched.start].map((seconds) => expect.closeTo(seconds)),
  );

  const { page: diary } = await openPage('chromium');
  await diary.goto(`file://${join(cwd, 'report/diary.html')}`);
  await waitForText(diary, 'body', '3 corrections');

  // Only the first 20 s are annotated, of which 14 are conversation.
  const roles = ['--tier', 'Talk=conversation', '--tier', 'Coded=annotated'];
  const elan = JSON.parse(await runSuccessfully('evaluate', 'elan', '--audio', 'study', ...roles, '--format', 'json'));
  expect(elan.conversations.durationError.value).toBeCloseTo((20 - untouched.start) / 14 - 1);
  expect(elan.daily.days).toEqual([
    {
      ...{ participant: 'P02', day: '2027-03-01', scoredMinutes: expectMinutes(20) },
      ...{ trueMinutes: expectMinutes(14), detectedMinutes: expectMinutes(20 - untouched.start) },
    },
  ]);

  // The four recordings are the same audio, so both of the first day's were reviewed over the same range.
  const labels = JSON.parse(await runSuccessfully('evaluate', 'results/corrections.csv', '--format', 'json'));
  const overlapSeconds = Math.min(firstDay.end, reviewed.end) - Math.max(firstDay.start, reviewed.start);
  expect(labels.daily.days).toMatchObject([
    { trueMinutes: expectMinutes(trimmedSeconds), detectedMinutes: expectMinutes(2 * overlapSeconds) },
    { trueMinutes: expectMinutes(6), detectedMinutes: 0 },
  ]);
});
