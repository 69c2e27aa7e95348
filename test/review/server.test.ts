import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { computeMaxDifference, readAudio, sliceSeconds } from '../support/audio.ts';
import { createTemporaryDirectory, runCommand } from '../support/command.ts';
import {
  createRange,
  createReviewDirectory,
  MARKUP_NAME,
  reviewAudio,
  START_MS,
  startReview,
} from '../support/review.ts';
import { readCsvRows } from '../support/study.ts';

async function connectClient(cwd, ...args) {
  const server = await startReview(cwd, ...args);
  const url = new URL(server.url);
  const call = (path, parameters, options) =>
    fetch(`${url.origin}${path}${url.search}&${new URLSearchParams({ participant: 'P1', ...parameters })}`, options);
  const postEdit = (action, start, end, operation = 'add') =>
    call(
      '/corrections',
      {},
      { method: 'POST', body: JSON.stringify({ operation, edit: { action, ...createRange(start, end) } }) },
    );
  const listItems = async () =>
    (await (await call('/participant')).json()).items.map(
      ({ state, startMs }) => `${state} ${(startMs - START_MS) / 1000}`,
    );
  return { ...server, origin: url.origin, call, postEdit, listItems };
}

const readBytes = async (response) => Buffer.from(await (await response).arrayBuffer());
const readActions = (cwd) => readCsvRows(cwd, 'results/corrections.csv').map(({ action }) => action);

describe('with no corrections', () => {
  let [cwd, client] = [];
  beforeAll(async () => {
    cwd = createReviewDirectory();
    client = await connectClient(cwd);
  });

  test('certainty is the lowest of the window and turn scores, and speech outside conversations is a possible miss', async () => {
    const { items } = await (await client.call('/participant')).json();
    expect(items.map(({ certainty }) => certainty)).toEqual([0.9, 0.6, 0.8, 0.7, undefined]);
    expect(items[4]).toEqual({
      state: 'missed',
      ...createRange(350, 362),
      statistics: { turns: 3, wearerSeconds: 7, partnerSeconds: 3 },
    });
  });

  test('audio is exact across two files, with silence between them', async () => {
    const { samples } = await readAudio(await readBytes(client.call('/audio', createRange(195, 215))));
    const expected = sliceSeconds(reviewAudio, 195, 215).fill(0, 5 * 16_000, 15 * 16_000);
    expect(computeMaxDifference(samples, expected)).toBe(0);
  });

  test.each([
    [0, 1],
    [40, 99],
    [160_001, 480_100],
    [640_000, ''],
  ])('bytes %s-%s of the audio equal those of the whole', async (first, last) => {
    const whole = await readBytes(client.call('/audio', createRange(195, 215)));
    const response = await client.call('/audio', createRange(195, 215), {
      headers: { range: `bytes=${first}-${last}` },
    });
    expect(response.status).toBe(206);
    expect((await readBytes(response)).equals(whole.subarray(first, last ? last + 1 : undefined))).toBe(true);
  });

  test('peaks follow the audio', async () => {
    const peaks = await readBytes(client.call('/peaks', createRange(199, 201)));
    const peak = Math.max(...reviewAudio.subarray(199 * 16_000, 199 * 16_000 + 320).map(Math.abs));
    expect([peaks.length, peaks[0], peaks[50]]).toEqual([100, Math.round(255 * Math.sqrt(peak)), 0]);
  });

  test('invalid requests are rejected, and save nothing', async () => {
    const { call, postEdit, origin } = client;
    const responses = await Promise.all([
      fetch(`${origin}/participants`),
      call('/participants', {}, { headers: { origin: 'http://other.example' } }),
      call('/audio/a.wav'),
      call('/audio', { participant: '../audio/a.wav', ...createRange(0, 1) }),
      call('/audio', createRange(0, 301)),
      call('/audio', createRange(0, 1), { headers: { range: 'bytes=99999-' } }),
      postEdit('delete', 10, 50),
      postEdit('add', 50, 10),
      postEdit('add', 202, 208),
    ]);
    expect(responses.map(({ status }) => status)).toEqual([401, 403, 404, 404, 400, 416, 400, 400, 400]);
    expect(origin).toMatch(/^http:\/\/127\.0\.0\.1:/);
    expect(existsSync(join(cwd, 'results/corrections.csv'))).toBe(false);
  });

  test('a missing recording is named', async () => {
    const response = await client.call('/audio', { participant: MARKUP_NAME, ...createRange(0, 10) });
    expect([response.status, (await response.json()).error]).toEqual([500, expect.stringContaining('deleted.wav')]);
  });
});

test('corrections name their recording, are idempotent, and survive SIGKILL', async () => {
  const cwd = createReviewDirectory();
  const { child, done, postEdit } = await connectClient(cwd);
  await postEdit('reject', 250, 290);
  await postEdit('reject', 250, 290);
  await Promise.all([postEdit('confirm', 10, 50), postEdit('add', 350, 362)]);
  await postEdit('confirm', 10, 50, 'remove');
  await postEdit('exclude', 205, 220);
  child.kill('SIGKILL');
  await done;

  expect(readCsvRows(cwd, 'results/corrections.csv')).toMatchObject([
    { action: 'reject', start: '2027-03-01T09:04:10.000+01:00', file: '../audio/b.wav', offset_seconds: '40' },
    { action: 'add', participant: 'P1', timezone: 'Europe/Oslo' },
    { action: 'exclude', start: '2027-03-01T09:03:30.000+01:00', offset_seconds: '0' },
  ]);
  expect(await (await connectClient(cwd)).listItems()).toEqual([
    ...['detected 10', 'detected 70', 'detected 130'],
    ...['exclude 210', 'reject 250', 'add 350'],
  ]);
});

test('an edit of the table during a review is kept, and an invalid table is never overwritten', async () => {
  const cwd = createReviewDirectory();
  const path = join(cwd, 'results/corrections.csv');
  const { postEdit } = await connectClient(cwd);
  await postEdit('confirm', 10, 50);
  writeFileSync(path, readFileSync(path, 'utf8').replace('confirm', 'reject'));
  await postEdit('confirm', 70, 110);
  expect(readActions(cwd)).toEqual(['reject', 'confirm']);

  writeFileSync(path, readFileSync(path, 'utf8').replace('reject', 'rejct'));
  expect((await (await postEdit('confirm', 130, 170)).json()).error).toMatch(/line 2: action is "rejct"/);
  expect(readActions(cwd)).toEqual(['rejct', 'confirm']);
  expect(await runCommand(['review', 'results'], { cwd })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('line 2'),
  });
});

test('--recordings resolves relative paths', async () => {
  const [cwd, otherDirectory] = [createReviewDirectory(), createTemporaryDirectory()];
  renameSync(join(cwd, 'audio'), join(otherDirectory, 'audio'));
  const { call } = await connectClient(cwd, '--recordings', otherDirectory);
  expect((await call('/audio', createRange(0, 1))).status).toBe(200);
});

test('results with no events are an error', async () => {
  const { code, stderr } = await runCommand(['review', '.'], { cwd: createTemporaryDirectory() });
  expect([code, stderr]).toEqual([1, expect.stringContaining('no events with clock times to review')]);
});
