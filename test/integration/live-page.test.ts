import { repeatToLength } from '../../src/dsp/arrays.ts';
import { Service } from '../../src/live.ts';
import { demo } from '../support/audio.ts';
import {
  BROWSERS,
  getTexts,
  hasHorizontalOverflow,
  openPage,
  PHONE_VIEWPORT,
  waitForText,
} from '../support/browsers.ts';
import { createTemporaryDirectory, startCommand } from '../support/command.ts';
import { encodeWav } from '../support/wav.ts';

const [MARKUP, TOKEN] = ['<img src=x onerror="document.title=1">', 'a token & some more'];
const createEvent = (type, fields) => ({
  type,
  source: MARKUP,
  start: 4,
  at: '2027-01-04T09:30:04.000+01:00',
  ...fields,
});

test.each(BROWSERS)('in %s, a late visitor sees recent events, the speaker and a finished source', async (browser) => {
  const service = await Service.start({ source: MARKUP, port: 0, token: TOKEN });
  const { page, errors } = await openPage(browser, PHONE_VIEWPORT);
  try {
    service.write(createEvent('turn', { end: 6, speaker: 'wearer' }));
    await page.goto(`${service.url}/?${new URLSearchParams({ token: TOKEN })}`);
    await waitForText(page, 'h1', 'Disconnected');

    service.setConnected(true);
    service.observe({ type: 'signals', start: 9, signals: { wifi: MARKUP, battery: 64 } });
    service.write(createEvent('conversation_start', { id: 1 }));
    service.write(createEvent('speech_start', { start: 7, speaker: 'other' }));
    await waitForText(page, '#other', 'speaking');
    await waitForText(page, '#events', 'number 1');
    expect(await getTexts(page, 'td')).toEqual([
      ...['09:30:04', 'conversation start', 'number 1'],
      ...['09:30:04', 'turn', 'wearer, 2.0 s'],
    ]);
    expect(await getTexts(page, 'h1, #details, .active b')).toEqual([
      'In a conversation',
      `since 09:30:04 · battery 64% · on ${MARKUP}`,
      'Someone else',
    ]);
    expect([await getTexts(page, 'img'), await hasHorizontalOverflow(page)]).toEqual([[], false]);
    service.write({ type: 'end', source: MARKUP, duration: 38 });
  } finally {
    await service.close();
  }
  await waitForText(page, 'h1', 'Source finished');
  expect([await getTexts(page, '.active'), errors]).toEqual([[], []]);
  expect(await getTexts(page, '#details')).not.toEqual([expect.stringContaining('since')]);
  await page.close();
});

test('the page tells a suspended server from a stopped one, and follows a restart', async () => {
  const { page, errors } = await openPage('chromium');
  // The replay outlasts the test's timeout.
  const cwd = createTemporaryDirectory({ 'a.wav': encodeWav(repeatToLength(demo, 300 * 16_000)) });
  const first = startCommand(['listen', 'replay:a.wav', '--serve', '0'], { cwd });
  const [url] = await first.logged(/http:[^"]+/);
  await page.goto(url);
  await waitForText(page, '#connection', 'Live');
  first.child.kill('SIGSTOP');
  await waitForText(page, 'h1', 'Connection stale');
  first.child.kill('SIGCONT');
  await waitForText(page, '#connection', 'Live');
  first.child.kill('SIGTERM');
  await waitForText(page, '#events', 'stopped after');
  await waitForText(page, 'h1', 'Server stopped');
  await first.done;

  const second = startCommand(['listen', 'replay:a.wav', '--serve', new URL(url).port], { cwd });
  await waitForText(page, '#events', 'the server restarted');
  second.child.kill('SIGKILL');
  await second.done;
  await waitForText(page, 'h1', 'Server stopped');
  expect(errors).toEqual([]);
});
