import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Clock } from '../../src/live.ts';
import {
  BROWSERS,
  DESKTOP_VIEWPORT,
  getTexts,
  hasHorizontalOverflow,
  openPage,
  PHONE_VIEWPORT,
  waitForText,
} from '../support/browsers.ts';
import { createTemporaryDirectory, runCommand } from '../support/command.ts';
import { createWindows, formatEventLines } from '../support/study.ts';

const HOSTILE = '</script><img src=x onerror=alert(1)> & #1';
const [HOUR, DAY] = [3_600, 86_400];
const clock = Clock.startingAt('2027-03-01T09:00', 'Europe/Oslo');
const events = [
  ...createWindows(0, HOUR),
  ['turn', 600, 630, { speaker: 'wearer' }],
  ['turn', 630, 660, { speaker: 'partner' }],
  ['conversation', 600, 660, { setting: HOSTILE }],
  ...createWindows(2 * DAY, 2 * DAY + 60),
];
const overMidnight = [
  ...createWindows(DAY + 14 * HOUR, DAY + 16 * HOUR),
  ['conversation', DAY + 15 * HOUR - 300, DAY + 15 * HOUR + 600],
  ['gap', DAY + 16 * HOUR, DAY + 20 * HOUR, { reason: 'gated' }],
];
const cwd = createTemporaryDirectory({
  'a.jsonl': formatEventLines({ participant: HOSTILE }, clock, events),
  'b.jsonl': formatEventLines({ participant: 'P2' }, clock, overMidnight),
});
await runCommand(['report', '.'], { cwd });
const url = pathToFileURL(join(cwd, 'report/diary.html')).href;
const hostileUrl = `${url}#${new URLSearchParams({ participant: HOSTILE })}`;

async function openDiary(browserName, address, viewport = DESKTOP_VIEWPORT) {
  const opened = await openPage(browserName, viewport);
  await opened.page.goto(address);
  await opened.page.waitForSelector(address.includes('participant=') ? '#zoom path' : '#participants tbody .cell');
  return opened;
}
const expectRange = (page, expected) => waitForText(page, '#range', expected);
const clickLink = (page, selector, text) =>
  page.$$eval(selector, (links, text) => links.find((link) => link.textContent === text).click(), text);
const getBox = (page, selector) => page.$eval(selector, (element) => element.getBoundingClientRect().toJSON());

describe.each(BROWSERS)('in %s', (browserName) => {
  test('the diary opens offline on a phone, zooms down to turns, and keeps names as text', async () => {
    const { page, errors, requests } = await openDiary(browserName, url, PHONE_VIEWPORT);
    expect([await getTexts(page, 'h1'), await hasHorizontalOverflow(page)]).toEqual([['2 participants'], false]);
    expect(await getTexts(page, '.heat .cell:not(.none) title')).toEqual([
      'Mon 9:00: 1 min of conversation in 1 h analyzed',
      'Tue 23:00: 5 min of conversation in 1 h analyzed',
      'Wed 0:00: 10 min of conversation in 1 h analyzed',
      'Wed 9:00: 0 s of conversation in 1 min analyzed',
    ]);
    const getCellLefts = (row) =>
      page.$$eval(`#participants tbody tr:nth-child(${row}) .cell`, (cells) =>
        cells.map((cell) => cell.getBoundingClientRect().left),
      );
    expect(await getCellLefts(2)).toEqual((await getCellLefts(1)).slice(1));

    await clickLink(page, '#participants th a', HOSTILE);
    await page.locator('#conversations a').click();
    await expectRange(page, '09:09:55 to 09:11:05');
    expect(await getTexts(page, 'h1')).toEqual([HOSTILE]);
    expect(await getTexts(page, '#days tr > :nth-child(3)')).toEqual([
      'Conversation minutes',
      '1.00',
      'no data',
      '0.0',
    ]);
    expect(await getTexts(page, '#days tr > :nth-child(4)')).toEqual(['Analyzed minutes', '60.0', '0.0', '1.00']);
    // One minute on a day of 60 analyzed minutes, and none on a day of 1.
    expect((await getTexts(page, 'dd')).slice(1, 3)).toEqual(['1.0', '59 s']);

    await page.$eval('#zoom', (svg) => svg.scrollIntoView({ block: 'center' }));
    const { left, top, width } = await getBox(page, '#zoom');
    const getColor = ([fraction, y]) =>
      page.evaluate((x, y) => getComputedStyle(document.elementFromPoint(x, y)).fill, left + fraction * width, top + y);
    const [orange, green, gray] = ['rgb(230, 159, 0)', 'rgb(0, 158, 115)', 'rgb(205, 212, 220)'];
    const points = [
      [0.3, 88],
      [0.7, 88],
      [0.3, 140],
      [0.7, 140],
    ];
    expect(await Promise.all(points.map(getColor))).toEqual([orange, gray, gray, green]);
    expect([await hasHorizontalOverflow(page), await page.$('img'), errors]).toEqual([false, null, []]);
    expect(requests.filter((other) => !/^(blob|data):/.test(other) && !other.startsWith(url))).toEqual([]);
  });

  test('Back, reload and links restore the participant, day and zoom', async () => {
    const { page, errors } = await openDiary(browserName, hostileUrl);
    await page.locator('#conversations a').click();
    await expectRange(page, '09:09:55 to 09:11:05');
    await page.locator('[aria-label="Zoom out"]').click();
    await expectRange(page, '09:08:45 to 09:12:15');
    await clickLink(page, '#days a', 'Wed 3 Mar');
    await waitForText(page, 'h2', 'Wed 3 Mar');
    await page.evaluate(() => history.back());
    await expectRange(page, '09:08:45 to 09:12:15');
    await page.reload();
    await expectRange(page, '09:08:45 to 09:12:15');
    expect(await getTexts(page, 'h1, [aria-current]')).toEqual([HOSTILE, 'Mon 1 Mar']);

    await page.evaluate(() => (location.hash = 'participant=P1'));
    await waitForText(page, '[role=alert]', 'no participant named P1');
    await page.evaluate(() => (location.hash = '1'));
    await waitForText(page, 'h1', '2 participants');
    expect(errors).toEqual([]);
  });

  test('a conversation over midnight is whole on both days, and gated time and a short recording are visible', async () => {
    const { page } = await openDiary(browserName, `${url}#participant=P2&day=2027-03-02`);
    expect((await getTexts(page, '#conversations tbody tr > *')).slice(0, 3)).toEqual([
      '23:55:00',
      '00:10:00 (next day)',
      '15 min',
    ]);
    await page.locator('#conversations a').click();
    await expectRange(page, '23:54:13 to 00:10:47');
    expect((await getBox(page, '#zoom .conversation')).width / (await getBox(page, '#zoom')).width).toBeCloseTo(
      900 / 994,
      2,
    );
    await clickLink(page, '#days a', 'Wed 3 Mar');
    await waitForText(page, '#conversations a', '23:55:00 (day before)');
    const getStripWidth = async (row, track) =>
      (await getBox(page, `#days tbody tr:nth-child(${row}) td ${track}`)).width;
    expect((await getStripWidth(2, '.gated')) / (await getStripWidth(2, 'svg'))).toBeCloseTo(4 / 24, 2);

    await page.evaluate((address) => (location.href = address), hostileUrl);
    await page.waitForSelector('#days tbody tr:nth-child(3) .analyzed');
    expect(await getStripWidth(3, '.analyzed')).toBeGreaterThan(2);
  });

  test('a click, a drag and the keyboard move through a day', async () => {
    const { page, errors } = await openDiary(browserName, hostileUrl);
    await page.locator('#zoom .conversation').click();
    await expectRange(page, '09:09:55 to 09:11:05');
    for (const [key, expected] of [
      ['ArrowRight', '09:10:09 to 09:11:19'],
      ['-', '09:09:34 to 09:11:54'],
      ['0', '08:59:24 to 10:00:36'],
      ['n', '09:09:55 to 09:11:05'],
    ]) {
      await page.keyboard.press(key);
      await expectRange(page, expected);
    }
    const { left, top, width } = await getBox(page, '#zoom');
    await page.mouse.move(left + 0.75 * width, top + 40);
    await page.mouse.down();
    await page.mouse.move(left + 0.24 * width, top + 40, { steps: 3 });
    await page.mouse.up();
    await expectRange(page, '09:10:30 to 09:11:40');
    expect(errors).toEqual([]);
  });

  test('each figure exports as a self-contained SVG', async () => {
    const { page, errors } = await openDiary(browserName, hostileUrl);
    const figures = await page.evaluate(async () => {
      const results = [];
      for (const button of document.querySelectorAll('button.export')) {
        const { promise, resolve } = Promise.withResolvers();
        URL.createObjectURL = (blob) => (resolve(blob.text()), '');
        HTMLAnchorElement.prototype.click = () => {};
        button.click();
        const text = await promise;
        const svg = new DOMParser().parseFromString(text, 'image/svg+xml');
        results.push([
          svg.querySelector('text').textContent,
          text.includes('#0072b2'),
          text.includes('var('),
          svg.querySelector('parsererror, img'),
        ]);
      }
      return results;
    });
    const titles = ['days', '2027-03-01, 08:59:24 to 10:00:36', 'time in conversation, by hour of the week'];
    expect([figures, errors]).toEqual([titles.map((title) => [`${HOSTILE}: ${title}`, true, false, null]), []]);
  });
});

test('a pinch zooms about the fingers', async () => {
  const address = `${hostileUrl}&day=2027-03-01&from=32400&to=36000`;
  const { page } = await openDiary('chromium', address, { ...PHONE_VIEWPORT, hasTouch: true });
  await expectRange(page, '09:00:00 to 10:00:00');
  const { left, top, width } = await getBox(page, '#zoom');
  const anchor = await page.touchscreen.touchStart(left + width / 2, top + 90);
  const finger = await page.touchscreen.touchStart(left + width / 2 + 60, top + 90);
  await finger.move(left + width / 2 + 120, top + 90);
  await page.waitForFunction(() => /^09:1[45]:\d\d to 09:4[45]/.test(document.querySelector('#range').textContent));
  await Promise.all([anchor.end(), finger.end()]);
  expect(await page.evaluate(() => visualViewport.scale)).toBe(1);
});
