// Page tests that run in both Chromium and Firefox. The driver is Puppeteer, because Playwright sends a stock Firefox
// WebDriver BiDi commands that the ESR release does not implement.
//
//   test.each(BROWSERS)('the page works in %s', async (browserName) => {
//     const { page, errors } = await openPage(browserName, PHONE_VIEWPORT);
//     await page.goto(url);
//     await page.locator('button::-p-text(Start)').click();
//     await waitForText(page, 'h1', 'Ready');
//     expect([await getTexts(page, 'li'), await hasHorizontalOverflow(page), errors]).toEqual([['a'], false, []]);
//   });
import { execFileSync } from 'node:child_process';
import { launch } from 'puppeteer-core';

export const BROWSERS = ['chromium', 'firefox'];
export const DESKTOP_VIEWPORT = { width: 1280, height: 800 };
export const PHONE_VIEWPORT = { width: 360, height: 740 };

/** Long enough for a loaded machine. */
const TIMEOUT_MS = 90_000;

const findExecutable = (name) => execFileSync('which', [name], { encoding: 'utf8' }).trim();

/** Puppeteer's defaults already turn off most background requests; these options turn off the rest. */
const getLaunchOptions = {
  chromium: () => ({
    browser: 'chrome',
    executablePath: findExecutable('chromium'),
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--disable-component-update',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1',
      ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
    ],
  }),
  firefox: () => ({
    browser: 'firefox',
    executablePath: findExecutable('firefox-esr'),
    extraPrefsFirefox: {
      'network.dns.disabled': true,
      'network.trr.mode': 5,
      'network.captive-portal-service.enabled': false,
      'dom.push.connection.enabled': false,
      // Without an audio device, Firefox fails to play any sound.
      'media.cubeb.force_mock_context': true,
    },
  }),
};

const browsers = new Map();
afterAll(() => Promise.all([...browsers.values()].map(async (browser) => (await browser).close())));

/**
 * Opens a Puppeteer page with its own cookies and storage. `errors` collects its uncaught exceptions, and `requests`
 * the URLs that it asks for. `args` are extra command-line arguments; pages with the same ones share a browser.
 */
export async function openPage(browserName, viewport = DESKTOP_VIEWPORT, args = []) {
  const browser = await browsers.getOrInsertComputed([browserName, ...args].join(' '), () => {
    const options = getLaunchOptions[browserName]();
    return launch({ ...options, args: [...(options.args ?? []), ...args], timeout: TIMEOUT_MS });
  });
  const page = await (await browser.createBrowserContext()).newPage();
  page.setDefaultTimeout(TIMEOUT_MS);
  await page.setViewport(viewport);
  const [errors, requests] = [[], []];
  page.on('pageerror', (error) => errors.push(error));
  page.on('request', (request) => requests.push(request.url()));
  return { page, errors, requests };
}

/** Returns the rendered text of each element that matches `selector`. */
export const getTexts = (page, selector) =>
  page.$$eval(selector, (elements) => elements.map((element) => element.innerText ?? element.textContent));

/** Waits until a visible element that matches `selector` contains `text`. A timeout reports the actual texts. */
export async function waitForText(page, selector, text) {
  try {
    await page.waitForFunction(
      (selector, text) =>
        [...document.querySelectorAll(selector)].some(
          (element) => element.checkVisibility() && (element.innerText ?? element.textContent).includes(text),
        ),
      { polling: 50 },
      selector,
      text,
    );
  } catch (cause) {
    throw new Error(`expected "${text}" in ${selector}, got ${JSON.stringify(await getTexts(page, selector))}`, {
      cause,
    });
  }
}

export const hasHorizontalOverflow = (page) => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
