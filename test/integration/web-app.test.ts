import { execFileSync } from 'node:child_process';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { chromium } from 'playwright-core';
import { DEMO, demo, filterByType } from '../support/audio.ts';
import { getTexts, openPage, waitForText } from '../support/browsers.ts';
import { createTemporaryDirectory, runCommand, startCommand } from '../support/command.ts';
import { serveDirectory } from '../support/static-server.ts';
import { encodePcm, encodeWav } from '../support/wav.ts';

/** The length of the long recording. docs/browser.md gives the result for 120. */
const LONG_MINUTES = Number(process.env.TALKSPAN_LONG_MINUTES ?? 40);

const directory = createTemporaryDirectory();
const nodeEvents = (await runCommand(['detect', DEMO, '--context'])).events();
const browser = await chromium.launch({
  executablePath: execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
  args: ['--use-fake-device-for-media-stream', `--use-file-for-fake-audio-capture=${DEMO}%noloop`],
});
afterAll(() => browser.close());

/** Loads the app. `problems` collects script errors, and every network request after the load. */
async function openUrl(url, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1000, height: 800 }, ...options });
  const page = await context.newPage();
  page.setDefaultTimeout(250_000);
  const problems = [];
  page.on('pageerror', (error) => problems.push(error.message));
  await page.goto(url);
  await page.waitForSelector('[data-status=ready], #message:not(:empty)');
  expect(await page.textContent('#message')).toBe('');
  context.on('request', (request) => request.url().startsWith('blob:') || problems.push(request.url()));
  return { page, problems, [Symbol.asyncDispose]: () => context.close() };
}

/** Loads the app from `talkspan web`, and then stops the server. */
async function openApp(options) {
  const { child, printed, done } = startCommand(['web']);
  const app = await openUrl(/http:\/\/127\.0\.0\.1:\d+\//.exec(await printed('Ctrl-C'))[0], options);
  child.kill('SIGINT');
  expect(await done).toMatchObject({ code: 0, stderr: '' });
  return app;
}

async function waitForResult(page, name) {
  await page.waitForSelector(`body:not([data-status=running]) #source-name:text-is(${JSON.stringify(name)})`);
}

async function analyzeFile(page, path) {
  await page.setInputFiles('#file', path);
  await waitForResult(page, basename(path));
}

async function downloadEvents(page) {
  const [download] = await Promise.all([page.waitForEvent('download'), page.click('#download')]);
  return readFileSync(await download.path(), 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
}

function expectNodeSpans(events, type, toleranceSeconds) {
  const [actual, expected] = [events, nodeEvents].map((list) => filterByType(list, type));
  expect(actual.map(({ label, speaker }) => label ?? speaker)).toEqual(
    expected.map(({ label, speaker }) => label ?? speaker),
  );
  const errors = expected.flatMap(({ start, end }, index) => [start - actual[index].start, end - actual[index].end]);
  expect(errors).not.toEqual([]);
  expect(Math.max(...errors.map(Math.abs))).toBeLessThanOrEqual(toleranceSeconds);
}

function transcodeDemo(name, ...args) {
  execFileSync('ffmpeg', ['-v', 'error', '-i', DEMO, ...args, join(directory, name)]);
  return join(directory, name);
}

test('a dropped file gives the events that Node gives, and plays back, with no request after load', async () => {
  await using app = await openApp();
  const { page } = app;
  const dataTransfer = await page.evaluateHandle(
    (base64) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.fromBase64(base64)], '<b>monday.wav'));
      return transfer;
    },
    readFileSync(DEMO, 'base64'),
  );
  await page.dispatchEvent('body', 'drop', { dataTransfer });
  await waitForResult(page, '<b>monday.wav');
  const events = await downloadEvents(page);
  expect(events[0].model).toBe(nodeEvents[0].model);
  expect(events.at(-1)).toEqual({ ...nodeEvents.at(-1), source: '<b>monday.wav' });
  for (const type of ['window', 'turn', 'conversation', 'context']) expectNodeSpans(events, type, 0.11);
  expect(await page.textContent('#conversation-count')).toBe('1');

  const { start, end } = filterByType(events, 'turn').findLast(({ speaker }) => speaker === 'wearer');
  const { width } = await page.locator('#timeline').boundingBox();
  await page.click('#timeline', { position: { x: (width * (start + end)) / 2 / events.at(-1).duration, y: 20 } });
  await page.waitForSelector('#wearer[data-active]');
  await page.waitForSelector('#in-conversation[data-active]');
  await page.keyboard.press('Space');
  await page.waitForSelector('#in-conversation:not([data-active])');
  await page.click('#conversations button');
  await page.waitForSelector('#zoom-fit:enabled');
  await page.waitForSelector('#in-conversation[data-active]');
  expect(app.problems).toEqual([]);
});

test('a microphone gives the conversation that Node gives, with no request after load', async () => {
  await using app = await openApp({ permissions: ['microphone'] });
  const { page } = app;
  await page.click('#listen');
  await page.waitForSelector('#status:text-is("Listening")');
  await page.waitForSelector('#level:has-text("dBFS")');
  await Promise.all(['#wearer', '#partner'].map((selector) => page.waitForSelector(`${selector}[data-active]`)));
  await page.waitForSelector('#in-conversation[data-active]');
  await page.waitForFunction(() => Number(document.getElementById('timeline').ariaValueNow) > 29, null, {
    polling: 250,
  });
  await page.click('#stop');
  await waitForResult(page, 'Microphone');
  const events = await downloadEvents(page);
  expectNodeSpans(events, 'conversation', 1.5);
  expect(filterByType(events, 'conversation')[0]).toMatchObject({ source: 'microphone', at: expect.any(String) });
  expect(app.problems).toEqual([]);
});

test('decodes other rates and formats, and reports a jump in timestamps and a muted minute as gaps', async () => {
  await using app = await openApp();
  for (const name of ['a.wav', 'a.m4a', 'a.mp3', 'a.flac', 'a.opus', 'a.ogg']) {
    await analyzeFile(app.page, transcodeDemo(name, '-ar', '48000', '-ac', '2'));
    expect([name, await app.page.textContent('#message')]).toEqual([name, '']);
    const events = await downloadEvents(app.page);
    expectNodeSpans(events, 'conversation', 1);
    expect([name, filterByType(events, 'gap')]).toEqual([name, []]);
  }
  await analyzeFile(app.page, transcodeDemo('gap.webm', '-af', "asetpts='PTS+gte(T,30)*100/TB'"));
  const events = await downloadEvents(app.page);
  expect(filterByType(events, 'gap').map(({ start, end }) => [start, end].map(Math.round))).toEqual([[30, 130]]);
  await analyzeFile(app.page, transcodeDemo('muted.wav', '-af', 'apad=pad_dur=70'));
  expect(filterByType(await downloadEvents(app.page), 'gap')).toMatchObject([{ reason: 'muted', end: 108 }]);
  expect(app.problems).toEqual([]);
});

test('names the cause of a bad file or a blocked microphone, and stays usable', async () => {
  await using app = await openApp({ viewport: { width: 360, height: 700 } });
  const { page } = app;
  for (const [name, content, message] of [
    ['empty.wav', '', /^empty.wav: the file is empty/],
    ['notes.txt', 'This is not audio.', /^notes.txt: the format is not supported/],
    ['header.wav', readFileSync(DEMO).subarray(0, 30), /^header.wav: .*inside its WAV header/],
    ['cut.wav', readFileSync(DEMO).subarray(0, 100_044), /^cut.wav: truncated/],
  ]) {
    writeFileSync(join(directory, name), content);
    await analyzeFile(page, join(directory, name));
    expect(await page.textContent('#message')).toMatch(message);
  }
  await page.click('#listen');
  await page.waitForSelector('#message:has-text("Microphone access is blocked")');
  await page.click('#demo');
  await waitForResult(page, 'conversation.wav');
  await page.waitForSelector('#play[aria-label=Pause]');
  expect([await page.textContent('#conversation-count'), await page.textContent('#message')]).toEqual(['1', '']);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  expect(app.problems).toEqual([]);
});

test('the memory of the page does not grow with the length of a WAV file', async () => {
  function writeRecording(minutes) {
    const path = join(directory, `${minutes}.wav`);
    // A declared size of 0 is what a recorder leaves when it crashes. The reader continues to the end of the file.
    writeFileSync(path, encodeWav(new Float32Array(0)));
    const minute = Buffer.alloc(60 * 32_000, encodePcm(demo));
    for (let index = 0; index < minutes; index++) appendFileSync(path, minute);
    return path;
  }
  await using app = await openApp();
  const session = await browser.newBrowserCDPSession();
  const { processInfo } = await session.send('SystemInfo.getProcessInfo');
  const readMegabytes = ({ id }) => /VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${id}/status`, 'utf8'))[1] / 1024;
  const [renderer] = processInfo.filter(({ type }) => type === 'renderer').sort((a, b) => b.cpuTime - a.cpuTime);
  // Sampled, because the kernel's own peak is that of the load, which would hide growth.
  async function measurePeakMegabytes(minutes) {
    const [path, samples] = [writeRecording(minutes), []];
    using resources = new DisposableStack();
    resources.use(setInterval(() => samples.push(readMegabytes(renderer)), 50));
    await analyzeFile(app.page, path);
    expect(await app.page.getAttribute('#timeline', 'aria-valuemax')).toBe(`${60 * minutes}.0`);
    return Math.max(...samples.slice(samples.length / 2));
  }
  const [shortPeak, longPeak] = [await measurePeakMegabytes(10), await measurePeakMegabytes(LONG_MINUTES)];
  if (process.env.TALKSPAN_LONG_MINUTES) console.log({ shortPeak, longPeak });
  // Holding 30 more minutes would take 58 MB as bytes, and 115 MB as samples.
  expect(longPeak - shortPeak).toBeLessThan(40);
  expect(app.problems).toEqual([]);
});

test('--out writes a site that runs from a subdirectory of a static server, and overwrites nothing', async () => {
  const site = join(directory, 'site');
  expect(await runCommand(['web', '--out', site])).toMatchObject({ code: 0 });
  expect(await runCommand(['web', '--out', site])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('expected an empty directory'),
  });
  await using server = await serveDirectory(directory);
  await using app = await openUrl(`${server.url}/site/index.html`);
  await app.page.click('#demo');
  await waitForResult(app.page, 'conversation.wav');
  expectNodeSpans(await downloadEvents(app.page), 'conversation', 0.11);
  expect(app.problems).toEqual([]);
});

test('in Firefox, a WAV and an Opus file give the conversation', async () => {
  const { printed } = startCommand(['web']);
  const { page, errors } = await openPage('firefox');
  await page.goto(/http\S+/.exec(await printed('Ctrl-C'))[0]);
  await waitForText(page, '#status', 'Ready');
  for (const path of [DEMO, transcodeDemo('firefox.opus')]) {
    await (await page.$('#file')).uploadFile(path);
    await waitForText(page, '#source-name', basename(path));
    await waitForText(page, '#status', 'Analyzed');
    expect([await getTexts(page, '#message, #conversation-count'), errors]).toEqual([['', '1'], []]);
  }
});
