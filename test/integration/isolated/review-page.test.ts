import { join } from 'node:path';
import { readCorrections } from '../../../src/results/corrections-table.ts';
import {
  BROWSERS,
  getTexts,
  hasHorizontalOverflow,
  openPage,
  PHONE_VIEWPORT,
  waitForText,
} from '../../support/browsers.ts';
import { createReviewDirectory, MARKUP_NAME, START_MS, startReview } from '../../support/review.ts';
import { goToTime, pressAndWait } from '../../support/review-page.ts';

/** Each correction as its action and whole seconds on P1's timeline. */
async function readSavedEdits(cwd) {
  return (await readCorrections(join(cwd, 'results/corrections.csv'))).map(({ action, startMs, splitMs, endMs }) =>
    [action, ...[startMs, splitMs, endMs].filter(Boolean).map((ms) => Math.round((ms - START_MS) / 1000))].join(' '),
  );
}

async function pressKeys(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

describe.each(BROWSERS)('in %s', (browserName) => {
  test('every correction can be made and undone by keyboard', async () => {
    const cwd = createReviewDirectory();
    const { url } = await startReview(cwd);
    const { page, errors, requests } = await openPage(browserName);
    await page.goto(url);
    await waitForText(page, '#title', '09:01:10 – 09:01:50');
    expect(await getTexts(page, '#list .certainty')).toEqual(['0.60', '0.70', '0.80', '0.90']);

    await pressAndWait(page, 'r', 'Saved: rejected');
    await waitForText(page, '#title', '09:04:10');
    await page.waitForFunction(() => /b\.wav at 0:0(0:[45]|1)/.test(document.querySelector('#file').textContent));
    await pressKeys(page, ' ');
    await goToTime(page, '2027-03-01 09:04:20');
    await pressAndWait(page, '[', 'Saved: trimmed');
    await pressKeys(page, 'ArrowRight', 'ArrowRight');
    await pressAndWait(page, 's', 'Saved: split');
    await waitForText(page, '#progress-text', '3 of 5 reviewed');
    await goToTime(page, '2027-03-01 09:00:20');
    await pressAndWait(page, 'm', 'Saved: merged');
    await pressAndWait(page, 'u', 'Undone: merge');
    await pressAndWait(page, 'c', 'Saved: confirmed');
    await waitForText(page, '#title', '09:02:10');
    await pressKeys(page, 'l');
    await waitForText(page, '#state', 'Possible miss');
    await goToTime(page, '2027-03-01 09:05:48');
    await pressKeys(page, 'i');
    await goToTime(page, '2027-03-01 09:06:05');
    await pressKeys(page, 'o');
    await pressAndWait(page, 'a', 'Saved: added');
    await goToTime(page, '2027-03-01 09:02:20');
    await pressAndWait(page, 'e', 'Saved: excluded');
    const expected = ['reject 70 110', 'trim 260 290', 'split 260 264 290', 'confirm 10 50', 'add 348 365'];
    expect(await readSavedEdits(cwd)).toEqual([...expected, 'exclude 130 170']);

    await page.reload();
    await waitForText(page, '#progress-text', '5 of 5 reviewed');
    await pressAndWait(page, 'u', 'Undone: exclude');
    await waitForText(page, '#progress-text', '5 of 6 reviewed');
    expect(await readSavedEdits(cwd)).toEqual(expected);

    await pressKeys(page, 'n');
    await waitForText(page, '#audio-error', 'deleted.wav');
    expect([await page.$eval('#participant', ({ value }) => value), await page.$('img')]).toEqual([MARKUP_NAME, null]);
    const foreignRequests = requests.filter(
      (other) => !other.startsWith(new URL(url).origin) && !other.startsWith('data:'),
    );
    expect([errors, foreignRequests]).toEqual([[], []]);
  });

  test('on a phone, a drag trims, a double tap decides one item, and a restart loses nothing', async () => {
    const cwd = createReviewDirectory();
    const { url, child, done } = await startReview(cwd);
    const { page, errors } = await openPage(browserName, PHONE_VIEWPORT);
    await page.goto(url);
    await waitForText(page, '#title', '09:01:10');
    // The viewport shows the 40 s conversation with 4.8 s on either side.
    const box = await (await page.$('#timeline')).boundingBox();
    const getX = (seconds) => box.x + (box.width * (seconds - 65.2)) / 49.6;
    await page.mouse.move(getX(110), box.y + 100);
    await page.mouse.down();
    await page.mouse.move(getX(100), box.y + 100, { steps: 2 });
    await page.mouse.up();
    await waitForText(page, '#state', 'Trimmed');

    // The second tap lands after the page has gone on to the next item, but is stamped as a double tap would be.
    await page.evaluate(() => {
      const [first, second] = [new MouseEvent('click'), new MouseEvent('click')];
      const tapConfirm = (event) => document.querySelector('[data-key=c]').dispatchEvent(event);
      tapConfirm(first);
      return new Promise((resolve) => setTimeout(() => resolve(tapConfirm(second)), 100));
    });
    await waitForText(page, '#title', '09:04:10');

    child.kill('SIGKILL');
    await done;
    await page.click('[data-key=r]');
    await waitForText(page, '#status', 'Not saved yet. The talkspan server is not running.');
    expect(await hasHorizontalOverflow(page)).toBe(false);
    await startReview(cwd);
    await waitForText(page, '#progress-text', '2 of 4 reviewed');
    expect([await readSavedEdits(cwd), errors]).toEqual([['trim 70 100', 'reject 250 290'], []]);
  });
});
