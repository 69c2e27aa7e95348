import { waitForText } from './browsers.ts';

/** Moves the review page's playhead to a local time such as `2027-03-01 09:30:00`. Playback must be paused. */
export async function goToTime(page, dateTime) {
  await page.keyboard.press('g');
  await page.keyboard.type(`${dateTime}\n`);
  await waitForText(page, '#position', dateTime.slice(11));
}

/** Presses a key, and waits for a new status that contains `status`. */
export async function pressAndWait(page, key, status) {
  await page.$eval('#status', (element) => (element.textContent = ''));
  await page.keyboard.press(key);
  await waitForText(page, '#status', status);
}
