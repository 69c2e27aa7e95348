import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { demo } from '../../support/audio.ts';
import {
  BROWSERS,
  getTexts,
  hasHorizontalOverflow,
  openPage,
  PHONE_VIEWPORT,
  waitForText,
} from '../../support/browsers.ts';
import { createTemporaryDirectory, runCommand, startCommand } from '../../support/command.ts';
import { readCsvRows } from '../../support/study.ts';
import { encodeWav } from '../../support/wav.ts';

const MARKUP = '<img src=x onerror="document.title=1"><script>';

async function startLabelling(cwd, ...args) {
  const command = startCommand(['label', '--out', 'task', ...args], { cwd });
  return { ...command, url: /http\S+/.exec(await command.printed('Ctrl-C'))[0] };
}

const readLabels = (cwd) => readCsvRows(cwd, 'task/labels.csv').map(({ label }) => label);

async function waitForItem(page, heading) {
  await waitForText(page, 'h1', heading);
  await page.waitForSelector('#choices:enabled');
}

describe.each(BROWSERS)('in %s', (browserName) => {
  test('a rater labels by keyboard and reloads halfway, and evaluate reads the result', async () => {
    const cwd = createTemporaryDirectory({ 'secret-name.wav': encodeWav(demo) });
    const { child, done, url } = await startLabelling(cwd, '.', '--count', '4');
    const { page, errors } = await openPage(browserName);
    await page.goto(url);
    await page.type('[name=rater]', MARKUP);
    await page.keyboard.press('Enter');
    async function answerItem(number, key) {
      await waitForItem(page, `Clip ${number} of 4`);
      await page.keyboard.press(key);
      await waitForText(page, '#status', `Saved ${number}`);
    }

    // The second press of a double press, at the moment when the next item starts to play.
    await waitForItem(page, 'Clip 1 of 4');
    await page.evaluate(() => {
      const { play } = HTMLMediaElement.prototype;
      HTMLMediaElement.prototype.play = function () {
        HTMLMediaElement.prototype.play = play;
        setTimeout(() => dispatchEvent(new KeyboardEvent('keydown', { key: '1' })));
        return play.call(this);
      };
    });
    await answerItem(1, '1');
    await answerItem(2, '7');
    expect(readLabels(cwd)).toEqual(['speech', 'silence']);

    await page.reload();
    await answerItem(3, '0');
    await waitForItem(page, 'Clip 4 of 4');
    await page.keyboard.press('ArrowLeft');
    await waitForText(page, '[aria-pressed=true]', 'none of these');
    await waitForItem(page, 'Clip 3 of 4');
    await page.keyboard.press('5');
    await answerItem(4, '0');
    await waitForText(page, 'h1', 'All done');
    await page.keyboard.press('2');
    expect(await getTexts(page, '#rater, #status')).toEqual(['Saved 4: none', `${MARKUP} · 4 of 4 saved`]);
    expect(await page.content()).not.toContain('secret-name');
    expect([await page.$('img'), errors]).toEqual([null, []]);

    child.kill('SIGINT');
    expect((await done).stdout).toMatch(/answered, of 4 +4/);
    expect(readLabels(cwd)).toEqual(['speech', 'silence', 'typing', 'other']);
    const run = await runCommand(['evaluate', 'task/labels.csv', '--context', '--format', 'json'], { cwd });
    expect(JSON.parse(run.stdout).overall.count).toBe(4);
  });

  test('on a phone a window can be sought, and an answer given during a restart is saved after it', async () => {
    const cwd = createTemporaryDirectory({ 'a.wav': encodeWav(demo) });
    const { child, done, url } = await startLabelling(cwd, '.', '--windows');
    const { page, errors } = await openPage(browserName, { ...PHONE_VIEWPORT, height: 400 });
    const isStatusInView = async () => (await page.$('#status')).isIntersectingViewport({ threshold: 0.99 });
    await page.goto(`${url}&rater=Ann`);
    await waitForItem(page, 'Window 1 of 1');
    const { x, y, width, height } = await (await page.$('#playhead')).boundingBox();
    await page.mouse.click(x + 0.8 * width, y + height / 2);
    expect(await page.$eval('#playhead', (playhead) => playhead.valueAsNumber)).toBeGreaterThan(24);

    child.kill('SIGKILL');
    await done;
    await page.click('#choices [value=ambient]');
    await waitForText(page, '#status', 'Not saved yet. The talkspan server is not running.');
    expect([await isStatusInView(), await hasHorizontalOverflow(page)]).toEqual([true, false]);
    await startLabelling(cwd);
    await waitForText(page, '#status', 'Saved 1: ambient');
    await waitForText(page, 'h1', 'All done');
    expect([await isStatusInView(), readLabels(cwd), errors]).toEqual([true, ['ambient'], []]);

    rmSync(join(cwd, 'a.wav'));
    await page.click('#finished button');
    await waitForText(page, '#status', 'This item cannot be played');
    expect(await page.content()).not.toContain('a.wav');
  });
});
