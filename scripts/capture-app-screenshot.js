// Writes docs/browser.png: the built browser app after the demo, with the cursor in a turn. It needs Chromium.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chromium } from 'playwright-core';

await using browser = await chromium.launch({
  executablePath: execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
});
using server = spawn(process.execPath, ['dist/cli/main.js', 'web'], { stdio: ['ignore', 'pipe', 'inherit'] });
const [url] = /http\S+/.exec(await once(server.stdout, 'data'));
const page = await browser.newPage({ viewport: { width: 1200, height: 810 }, deviceScaleFactor: 1.5 });
await page.goto(url);
await page.waitForSelector('[data-status=ready]');
await page.setInputFiles('#file', 'demo/conversation.wav');
await page.waitForSelector('[data-status=finished]');
const { width } = await page.locator('#timeline').boundingBox();
await page.click('#timeline', { position: { x: 0.46 * width, y: 20 } });
await page.waitForSelector('#in-conversation[data-active]');
await page.screenshot({ path: 'docs/browser.png', animations: 'disabled' });
