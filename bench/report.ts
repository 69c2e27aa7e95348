import { execFileSync } from 'node:child_process';
import { mkdtempDisposable, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Command } from 'commander';
import { chromium } from 'playwright-core';
import { COMMAND_PATH, measureNode } from '../src/benchmark/process.ts';
import { createIntegerParser } from '../src/cli/options/parsers.ts';
import { formatColumns } from '../src/cli/output/columns.ts';
import { writeSyntheticStudy } from './synthetic-study.ts';

const { participants, days, distinct, contexts, picture } = new Command()
  .description('Builds the report of a synthetic study, and opens its diary in Chromium.')
  .option('--participants <n>', 'the number of participants', createIntegerParser(2), 100)
  .option('--days <n>', 'the number of days of each', createIntegerParser(1), 14)
  .option(
    '--distinct <n>',
    'generate only this many participants, and read them again under other names',
    createIntegerParser(1),
  )
  .option('--contexts', 'add a context event for every second, which takes about 8 MB of disk a day')
  .option('--picture <png>', "save a screenshot of the first participant's page")
  .parse()
  .opts<{ participants: number; days: number; distinct?: number; contexts?: true; picture?: string }>();

await using directory = await mkdtempDisposable(join(tmpdir(), 'talkspan-report-'));
const [eventsPath, diaryPath] = ['events', 'diary.html'].map((name) => join(directory.path, name));
const fileCount = Math.min(participants, distinct ?? participants);
const eventCount = await writeSyntheticStudy(eventsPath, fileCount, days, contexts ?? false);
const getName = (index: number): string => `P${String(index + 1).padStart(3, '0')}`;
const inputs = Array.from(
  { length: participants },
  (_, i) => `${getName(i)}=${join(eventsPath, getName(i % fileCount))}.jsonl`,
);
const cost = await measureNode([COMMAND_PATH, 'report', ...inputs, '--out', directory.path]);

await using browser = await chromium.launch({ executablePath: execFileSync('which', ['chromium']).toString().trim() });
const page = await browser.newPage({ viewport: { width: 1100, height: 1200 } });
const startMs = performance.now();
await page.goto(pathToFileURL(diaryPath).href);
await page.getByRole('link', { name: 'P001' }).waitFor();
const openedMs = performance.now();
await page.getByRole('link', { name: 'P001' }).click();
await page.locator('#range', { hasText: 'to' }).waitFor();
console.log(
  formatColumns([
    ['events', Math.round((eventCount * participants) / fileCount)],
    ['CPU seconds to build', cost.cpuSeconds.toFixed(1)],
    ['wall seconds to build', cost.wallSeconds.toFixed(1)],
    ['peak MB', Math.round(cost.peakMegabytes)],
    ['MB of diary', ((await stat(diaryPath)).size / 1e6).toFixed(1)],
    ['seconds to open', ((openedMs - startMs) / 1000).toFixed(2)],
    ["seconds more to a participant's day", ((performance.now() - openedMs) / 1000).toFixed(2)],
  ]),
);
if (picture) {
  await page.locator('#conversations a').nth(1).click();
  await page.waitForFunction('location.hash.includes("from=")');
  await page.mouse.move(0, 0);
  await page.evaluate('scrollTo(0, 0)');
  await page.screenshot({ path: picture });
}
