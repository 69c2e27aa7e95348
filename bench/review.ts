import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtempDisposable, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chromium, type Page } from 'playwright-core';
import { COMMAND_PATH } from '../src/benchmark/process.ts';
import { formatColumns } from '../src/cli/output/columns.ts';
import { Clock } from '../src/common/clock.ts';
import { writeSyntheticStudy } from './synthetic-study.ts';

const DAY_COUNT = 14;
const DAY_SECONDS = 86_400;

/** Writes 24 h of faint noise as 8 kHz FLAC, with results that have one conversation at noon. */
async function createLongRecording(directory: string): Promise<string> {
  const source = join(directory, 'day.flac');
  await mkdir(directory);
  const noise = `anoisesrc=r=8000:a=0.0002:n=8000:d=${DAY_SECONDS}:seed=1`;
  execFileSync('ffmpeg', [
    '-v',
    'error',
    '-f',
    'lavfi',
    '-i',
    noise,
    '-sample_fmt',
    's16',
    '-compression_level',
    '0',
    '-frame_size',
    '4096',
    source,
  ]);
  const clock = Clock.startingAt('2027-03-15T00:00', 'Europe/Oslo');
  const [start, statistics] = [DAY_SECONDS / 2, { turns: 2, wearerSeconds: 30, partnerSeconds: 30 }];
  const events = [
    { type: 'begin', schema: 1, timezone: clock.timezone, participant: 'P001' },
    { type: 'window', start: 0, end: DAY_SECONDS, heardSeconds: DAY_SECONDS, at: clock.iso(0) },
    { type: 'conversation', start, end: start + 60, ...statistics, at: clock.iso(start) },
  ];
  await writeFile(
    join(directory, 'day.jsonl'),
    events.map((event) => `${JSON.stringify({ ...event, source })}\n`),
  );
  return source;
}

async function measureSeconds(operation: () => Promise<unknown>): Promise<string> {
  const startMs = performance.now();
  await operation();
  return ((performance.now() - startMs) / 1000).toFixed(2);
}

/** Checks `condition` on every frame. The page's Content-Security-Policy blocks `waitForFunction`. */
const waitInPage = (page: Page, condition: string): Promise<void> =>
  page.evaluate(`(async () => { while (!(${condition})) await new Promise(requestAnimationFrame); })()`);

/** Starts the command and opens its page. `seconds` runs from the start of the process until the list is shown. */
async function openReview(page: Page, directory: string): Promise<Disposable & { seconds: string }> {
  const child = spawn(process.execPath, [COMMAND_PATH, 'review', directory], { stdio: ['ignore', 'pipe', 'inherit'] });
  process.once('exit', () => child.kill());
  const seconds = await measureSeconds(async () => {
    await page.goto(/http\S+/.exec(String(await once(child.stdout, 'data')))![0]);
    await waitInPage(page, 'document.querySelector("#list [aria-selected=true]")');
  });
  return { seconds, [Symbol.dispose]: () => child.kill() };
}

await using temporary = await mkdtempDisposable(join(tmpdir(), 'talkspan-review-'));
await using browser = await chromium.launch({ executablePath: execFileSync('which', ['chromium']).toString().trim() });
const page = await browser.newPage({ viewport: { width: 1360, height: 800 } });
const rows: (string | number)[][] = [];

for (const withContexts of [false, true]) {
  const directory = join(temporary.path, `contexts-${withContexts}`);
  const eventCount = await writeSyntheticStudy(directory, 1, DAY_COUNT, withContexts);
  using review = await openReview(page, directory);
  rows.push([
    `seconds to open ${DAY_COUNT} days${withContexts ? ' with contexts' : ''}, ${eventCount} events`,
    review.seconds,
  ]);
  if (withContexts) continue;
  const saveSeconds = await measureSeconds(async () => {
    await page.keyboard.press('r');
    await waitInPage(page, 'document.querySelector("#list .badge")');
  });
  rows.push([
    `seconds to save a correction, with ${await page.locator('[role=option]').count()} conversations`,
    saveSeconds,
  ]);
}

const { size } = await stat(await createLongRecording(join(temporary.path, 'long')));
using review = await openReview(page, join(temporary.path, 'long'));
const playSeconds = await measureSeconds(async () => {
  const pausedPosition = await page.evaluate<string>('document.querySelector("#playhead").style.translate');
  await page.keyboard.press('Space');
  await waitInPage(page, `document.querySelector("#playhead").style.translate !== "${pausedPosition}"`);
});
rows.push(['seconds to open one conversation', review.seconds]);
rows.push([`seconds to play from the middle of a 24 h FLAC of ${Math.round(size / 1e6)} MB`, playSeconds]);
console.log(formatColumns(rows));
