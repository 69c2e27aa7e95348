import { join } from 'node:path';
import { jest } from '@jest/globals';
import { adapt, loadRules, respond, toSsml } from '../../src/agent/index.ts';
import { concat } from '../../src/dsp/arrays.ts';
import { AMBIENCES, detectSituation, WAKE_SECONDS, addWakeWord } from '../support/ambience.ts';
import { createBlock, createBlocks, demo, sliceSeconds } from '../support/audio.ts';
import { createTemporaryDirectory, startCommand, runCommand } from '../support/command.ts';
import { encodeWav } from '../support/wav.ts';

const rules = await loadRules();
const [MESSAGES, MUSIC] = [{ name: 'read_messages', private: true }, { name: 'play_music' }];

const CASES = [
  ['private-when-unsure', 'fan', MESSAGES, { confirm: expect.stringContaining('cannot tell') }],
  ['private-near-people', 'applause', MESSAGES, { confirm: expect.stringContaining('Other people') }],
  ['at-home', 'silence', MESSAGES, { content: 'home' }],
  ['out-and-about', 'applause', MUSIC, { content: 'out' }],
  ['music-over-television', 'television', MUSIC, { offer: { device: 'television', action: 'turn off' } }],
  ['wait-for-brief-noise', 'applause', MUSIC, { delaySeconds: 1.5 }],
  ['music-in-a-crowd', 'applause', MUSIC, { volume: 'loud', range: 'high' }],
  ['quiet', 'silence', MUSIC, { volume: 'soft', pitch: 'low' }],
  ['noisy', 'fan', MUSIC, { volume: 'loud', rate: 'slow' }],
  ['very-noisy', 'din', MUSIC, { volume: 'x-loud', rate: 'slow', pitch: 'high' }],
];

test.each(CASES)('from a wake word in audio, the rule %s applies in %s', async (rule, ambience, intent, expected) => {
  const plan = adapt(rules, intent, await detectSituation([createBlock(addWakeWord(AMBIENCES[ambience]()))]));
  expect(plan).toMatchObject({ ...expected, rules: expect.arrayContaining([rule]) });
  expect('confirm' in plan).toBe('confirm' in expected);
});

test('from a wake word after a conversation, the rule private-in-conversation applies', async () => {
  const situation = await detectSituation(
    [createBlock(concat([sliceSeconds(demo, 0, 30), addWakeWord(AMBIENCES.silence())]))],
    30 + WAKE_SECONDS,
  );
  expect(adapt(rules, MESSAGES, situation)).toMatchObject({
    context: 'silence',
    confirm: expect.stringContaining('with someone'),
  });
  // at-work is in the integration tests, on a recorded keyboard.
  expect([...CASES.map(([rule]) => rule), 'private-in-conversation', 'at-work'].sort()).toEqual(
    rules.rules.map(({ name }) => name).sort(),
  );
});

test('a conversation that comes after the wake word does not count', async () => {
  expect(
    await detectSituation([
      createBlock(concat([addWakeWord(AMBIENCES.silence()), new Float32Array(22 * 16_000), demo])),
    ]),
  ).toMatchObject({ inConversation: false });
});

test('the pause is found from a wake time that is early or late, and with none the second before is used', async () => {
  const paused = createBlocks(addWakeWord(AMBIENCES.silence()), [1_600]);
  for (const error of [-0.3, 0, 0.3]) {
    const { context } = await detectSituation(paused, WAKE_SECONDS + error);
    expect(context).toMatchObject({ during: 'pause', label: 'silence' });
    expect([context.start >= WAKE_SECONDS, context.end < WAKE_SECONDS + 1.45]).toEqual([true, true]);
  }
  const { context } = await detectSituation([createBlock(addWakeWord(AMBIENCES.silence(), 0))]);
  expect(context).toMatchObject({ during: 'before', label: 'silence', end: expect.closeTo(WAKE_SECONDS - 0.9, 0) });
});

test('missing audio, a low score or an unlisted label gives the context unknown', async () => {
  const inGap = await detectSituation([
    createBlock(sliceSeconds(demo, 0, 1)),
    createBlock(sliceSeconds(demo, 0, 1), 7 * 16_000),
  ]);
  for (const situation of [inGap, { context: { label: 'silence', score: 0.3 } }, { context: { label: 'kettle' } }]) {
    expect(adapt(rules, MESSAGES, situation)).toMatchObject({ context: 'unknown', confirm: expect.any(String) });
  }
});

test.each([
  ['rules:\n  - name: a\n    when:\n      contxt: crowd\n    then: {}', /line 4: .*contxt/],
  [
    'rules:\n  - name: a\n    when:\n      context:\n        - crowd\n        - disco\n    then: {}',
    /line 6: context: .*"applause"/,
  ],
  ['rules:\n  - name: a\n    then: {}\n  - name: b', /line 4: then: /],
  ['{"rules": [\r\n{"name": "a",\r\n"then": {"volume": 11}}]}', /line 3: volume: .*"loud"/],
  ['rules:\n  - name: a\n   then: {}', /line 3: /],
  ['', /line 1: /],
])('the rules %j are refused with their line', (text, cause) =>
  expect(loadRules(join(createTemporaryDirectory({ 'r.yaml': text }), 'r.yaml'))).rejects.toThrow(cause),
);

test('private content is fetched, and a device is commanded, only after a yes', async () => {
  async function recordResponse(intent, label, agrees) {
    const log = [];
    const dialogue = { understand: () => intent, answer: () => log.push('fetched') && 'answer' };
    const [voice, devices] = [{ say: ({ text }) => log.push(text) }, { command: (...words) => log.push(words.join()) }];
    await respond({ rules, dialogue, voice, devices, agrees: () => agrees }, 'query', { context: { label } });
    return log.slice(1);
  }
  expect([await recordResponse(MESSAGES, 'crowd', false), await recordResponse(MESSAGES, 'crowd', true)]).toEqual([
    ['All right.'],
    ['fetched', 'answer'],
  ]);
  expect([await recordResponse(MUSIC, 'television', false), await recordResponse(MUSIC, 'television', true)]).toEqual([
    ['fetched', 'answer'],
    ['television,turn off', 'fetched', 'answer'],
  ]);
  expect(toSsml('<a> & b', { volume: 'loud' })).toContain(
    '<prosody volume="loud" rate="medium" pitch="medium">&lt;a&gt; &amp; b</prosody>',
  );
});

test('the command analyzes a recording, asks, and treats the end of input as a no', async () => {
  const cwd = createTemporaryDirectory({ 'a.wav': encodeWav(addWakeWord(AMBIENCES.applause())) });
  const ask = async (input) =>
    (await runCommand(['agent', 'a.wav', '--wake', '3.8', '--query', 'Any messages?', '--silent'], { cwd, input }))
      .stdout;
  expect(await ask('yes\n')).toMatch(
    /context: applause; rules: private-near-people.*\n> Other people.*\n> One message/,
  );
  expect(await ask('')).toMatch(/> All right.\n$/);
  const live = await runCommand(['agent', 'replay:a.wav', '--json'], { cwd, input: 'a joke\n', env: { PATH: '' } });
  expect([live.code, live.events().map(({ type }) => type), live.logs()]).toEqual([
    0,
    ['plan', 'say'],
    [expect.stringContaining('espeak-ng is not on the PATH')],
  ]);
});

test('/context waits for the pause after a wake word, and returns its context', async () => {
  const cwd = createTemporaryDirectory({ 'a.wav': encodeWav(addWakeWord(AMBIENCES.silence())) });
  const { child, logged } = startCommand(['listen', 'replay:a.wav', '--serve', '0', '--context'], { cwd });
  const [url] = await logged(/http:[^"]+/);
  expect(await (await fetch(`${url}/context?wake=${WAKE_SECONDS}`)).json()).toMatchObject({
    context: { label: 'silence', during: 'pause' },
    inConversation: false,
  });
  expect((await fetch(`${url}/context?ago=soon`)).status).toBe(400);
  expect((await (await fetch(`${url}/state`)).json()).lastContext).toMatchObject({ type: 'context' });
  child.kill();
});

describe('adaptations', () => {
  function startResponse(overrides, label) {
    const log = [];
    const assistant = {
      rules,
      dialogue: { understand: () => MUSIC, answer: () => 'answer' },
      voice: { say: ({ text }) => log.push(text) },
      devices: { command: (...words) => log.push(words.join()) },
      agrees: () => true,
      ...overrides,
    };
    return { log, done: respond(assistant, 'query', { context: { label } }) };
  }
  afterEach(() => jest.useRealTimers());

  test('delaySeconds postpones the first utterance', async () => {
    jest.useFakeTimers();
    const { log } = startResponse({}, 'laughter');
    await jest.advanceTimersByTimeAsync(1_499);
    expect(log).toEqual([]);
    await jest.advanceTimersByTimeAsync(1);
    expect(log).toEqual(['answer']);
  });

  test('without device control, the user is asked to turn off the television', async () => {
    const { log, done } = startResponse({ devices: undefined }, 'television');
    await done;
    expect(log).toEqual([expect.stringContaining('You may want to turn it off'), 'answer']);
  });

  test.each([
    ['', true, ['tv,off', 'answer']],
    ['confirm: Sure?,', true, ['Sure?', 'tv,off', 'answer']],
    ['confirm: Sure?,', false, ['Sure?', 'All right.']],
  ])('a command with %j and the reply %s', async (confirm, reply, expected) => {
    const text = `rules: [{ name: a, then: { ${confirm} command: { device: tv, action: 'off' } } }]`;
    const customRules = await loadRules(join(createTemporaryDirectory({ 'r.yaml': text }), 'r.yaml'));
    const { log, done } = startResponse({ rules: customRules, agrees: () => reply }, 'television');
    await done;
    expect(log).toEqual(expected);
  });

  test('range is in the SSML only if a rule sets it', () => {
    expect([toSsml('a', { range: 'high' }), toSsml('a', {})].map((ssml) => ssml.includes('range="high"'))).toEqual([
      true,
      false,
    ]);
  });
});
