import * as fc from 'fast-check';
import { conversations, source, turns } from '../../src/index.ts';
import { collectValues, filterByType } from '../support/audio.ts';

const ROWS = {
  wearer: [0.9, 0, 0],
  partner: [0, 0.9, 0],
  background: [0, 0, 0.9],
  both: [0.9, 0.9, 0],
  doubt: [0.3, 0.35, 0],
};

/**
 * Stands in for fusion, with a prediction for each 0.5 s.
 *
 * `speech` is text such as `wearer 1 2.5, partner 3 4`. `scores` is rows of from, to and the "in conversation" score.
 */
function createPredictions(seconds, speech, scores = []) {
  const values = new Float32Array(seconds * 30);
  for (const [row, from, to] of speech.split(', ').map((item) => item.split(' '))) {
    for (let frame = Math.round(from * 10); frame < Math.round(to * 10); frame++) values.set(ROWS[row], 3 * frame);
  }
  const conversation = new Float32Array(seconds * 10);
  for (const [from, to, score = 1] of scores) conversation.fill(score, Math.round(from * 10), Math.round(to * 10));
  return Array.from({ length: 2 * seconds }, (_, token) => ({
    ...{ type: 'prediction', source: 'test', start: token / 2, end: (token + 1) / 2, gridStart: 0 },
    speakers: { values: values.subarray(15 * token, 15 * token + 15), columns: 3 },
    conversation: conversation.subarray(5 * token, 5 * token + 5),
    settings: Float32Array.of(0.1, 0.7, 0.1, 0.1),
  }));
}

const runStages = (messages, options) => collectValues(source(messages).pipe(turns(options), conversations(options)));
const findConversations = async (messages, options) => filterByType(await runStages(messages, options), 'conversation');
const createWindow = (start, label) => ({ type: 'window', source: 'test', start, end: start + 30, label });

test('turns bridge short pauses, drop short speech, may overlap, and go to the likeliest speaker', async () => {
  const speech = 'wearer 1 2, wearer 2.4 3, both 3 4, partner 4 5, background 8 8.2, doubt 10 11, background 29 31';
  const events = await runStages(createPredictions(31, speech));
  expect(events.map(({ speaker, start, end }) => [speaker, start, end])).toEqual([
    ['wearer', 1, 4],
    ['partner', 3, 5],
    ['partner', 10, 11],
    ['background', 29, 31],
  ]);
});

test('frames are emitted on request', async () => {
  const frames = filterByType(await runStages(createPredictions(2, 'wearer 1 2'), { frames: true }), 'frame');
  expect(frames).toHaveLength(20);
  expect(frames[10]).toEqual({
    type: 'frame',
    source: 'test',
    start: 1,
    end: 1.1,
    scores: { wearer: 0.9, partner: 0, background: 0 },
  });
});

test('one exchange is a conversation, from the start of its first turn to the end of its last', async () => {
  const events = await runStages(createPredictions(120, 'partner 12.3 14, wearer 14.5 17.2', [[13, 16]]));
  expect(events.filter(({ type }) => type !== 'turn')).toEqual([
    { type: 'conversation_start', source: 'test', id: 1, start: 12.3 },
    {
      ...{ type: 'conversation', source: 'test', id: 1, start: 12.3, end: 17.2, turns: 2 },
      ...{ wearerSeconds: 2.7, partnerSeconds: 1.7, setting: 'bar', substantive: false, engagement: 'low' },
    },
  ]);
});

test('a conversation begins with the turn that its first marked turn replies to, and no earlier', async () => {
  const predictions = createPredictions(40, 'wearer 1 4, partner 10 12, wearer 14 18, partner 18 20', [[16, 20]]);
  expect(await findConversations(predictions)).toMatchObject([{ start: 10, end: 20, turns: 3 }]);
});

test('a lone word is no turn, and a late reply is no exchange', async () => {
  const speech =
    'wearer 0 4, partner 4 4.5, wearer 4.5 8, partner 8 12, wearer 13 15, partner 21 24, partner 40 42, wearer 42 44';
  expect(await findConversations(createPredictions(60, speech, [[0, 60]]))).toMatchObject([
    { turns: 5, engagement: 'high', substantive: true, end: 44 },
  ]);
});

test.each([
  ['never reaches 0.8', [[0, 20, 0.7]], []],
  [
    'reaches 0.8 and stays above 0.4',
    [
      [0, 3, 0.85],
      [3, 20, 0.45],
    ],
    [[1, 19]],
  ],
  [
    'falls below 0.4 and does not reach 0.8 again',
    [
      [0, 9, 0.85],
      [9, 10, 0.3],
      [10, 20, 0.7],
    ],
    [[1, 10]],
  ],
  ['is high only where no one speaks', [[25, 30]], []],
])('frames are active by hysteresis: a score that %s', async (_, scores, expected) => {
  const actual = await findConversations(createPredictions(30, 'wearer 1 5, partner 5 10, wearer 12 19', scores));
  expect(actual.map(({ start, end }) => [start, end])).toEqual(expected);
});

test('a threshold above 0.8 applies to frames too', async () => {
  const predictions = createPredictions(30, 'wearer 1 5, partner 5 10', [[0, 10, 0.85]]);
  expect(await findConversations(predictions, { threshold: 0.9 })).toEqual([]);
});

test.each([
  [60, [[1, 1, 70]]],
  [
    45,
    [
      [1, 1, 10],
      [2, 62, 70],
    ],
  ],
])('a hold of %i s decides what one conversation is', async (holdSeconds, expected) => {
  const predictions = createPredictions(150, 'wearer 1 5, partner 5 10, wearer 62 65, partner 65 70', [
    [1, 10],
    [62, 70],
  ]);
  const actual = await findConversations(predictions, { holdSeconds });
  expect(actual.map(({ id, start, end }) => [id, start, end])).toEqual(expected);
});

test('a hold shorter than a window splits inside it', async () => {
  const predictions = createPredictions(30, 'wearer 1 3, partner 3 5, wearer 20 22, partner 22 24', [[0, 30]]);
  expect(await findConversations(predictions, { holdSeconds: 10 })).toMatchObject([{ end: 5 }, { start: 20 }]);
});

test('a conversation closes at the prediction that completes its hold', async () => {
  const predictions = createPredictions(100, 'wearer 1 5, partner 5 10', [[1, 10]]);
  const withMarkers = predictions.flatMap((prediction) => [prediction, { type: 'context', end: prediction.end }]);
  const events = await runStages(withMarkers);
  expect(events[events.findIndex(({ type }) => type === 'conversation') + 1].end).toBe(70);
});

test('a phone call before or after does not lengthen a conversation', async () => {
  const calls = Array.from({ length: 15 }, (_, i) => `wearer ${26 + 8 * i} ${30 + 8 * i}`).join(', ');
  const events = await runStages(
    createPredictions(150, `wearer 0 3, partner 10 14, wearer 14 18, ${calls}`, [[11, 19]]),
  );
  expect(filterByType(events, 'conversation')).toMatchObject([{ start: 10, end: 18, wearerSeconds: 4 }]);
  expect(events.at(-1).type).toBe('turn');
});

test('a turn in progress is announced at once, and counts in full when the input ends', async () => {
  const events = await runStages(createPredictions(45, 'wearer 20 25, partner 25 45', [[23, 30]]));
  expect(events.map(({ type }) => type)).toEqual(['conversation_start', 'turn', 'turn', 'conversation']);
  expect(events.at(-1)).toMatchObject({ start: 20, end: 45, partnerSeconds: 20 });
});

test('a gap ends a conversation too', async () => {
  const gap = { type: 'gap', source: 'test', start: 30, end: 100, reason: 'disconnected' };
  const events = await runStages([
    ...createPredictions(30, 'wearer 20 25, partner 25 30', [[20, 30]]),
    gap,
    createWindow(90, 'ambient'),
  ]);
  expect(events.slice(-3).map(({ type }) => type)).toEqual(['gap', 'conversation', 'window']);
});

test('a conversation window with no active frame opens a conversation from its turns', async () => {
  const predictions = createPredictions(30, 'wearer 3 8, partner 9 12');
  expect(await findConversations([...predictions, createWindow(0, 'conversation')])).toMatchObject([
    { start: 3, end: 12, turns: 2 },
  ]);
});

test('every conversation window overlaps a conversation, and conversations do not overlap each other', async () => {
  const span = fc
    .tuple(fc.integer({ min: 0, max: 170 }), fc.integer({ min: 1, max: 10 }))
    .map(([start, length]) => [start, start + length]);
  const speech = fc.array(fc.tuple(fc.constantFrom('wearer', 'partner', 'background'), span), {
    minLength: 1,
    maxLength: 20,
  });
  const labels = fc.array(fc.constantFrom('conversation', 'ambient'), { minLength: 6, maxLength: 6 });
  const property = fc.asyncProperty(
    speech,
    fc.array(span),
    labels,
    fc.integer({ min: 1, max: 90 }),
    async (rows, scores, windowLabels, holdSeconds) => {
      const predictions = createPredictions(180, rows.map((row) => row.flat().join(' ')).join(', '), scores);
      const messages = windowLabels.flatMap((label, index) => [
        ...predictions.slice(60 * index, 60 * index + 60),
        createWindow(30 * index, label),
      ]);
      const events = await runStages(messages, { holdSeconds });
      const actual = filterByType(events, 'conversation');
      for (const window of events.filter(({ label }) => label === 'conversation')) {
        expect(actual.some(({ start, end }) => start < window.end && end > window.start)).toBe(true);
      }
      actual.forEach(({ start, end }, index) =>
        expect([end > start, start >= (actual[index - 1]?.end ?? 0)]).toEqual([true, true]),
      );
      expect(filterByType(events, 'conversation_start').map(({ id, start }) => [id, start])).toEqual(
        actual.map(({ id, start }) => [id, start]),
      );
    },
  );
  await fc.assert(property, { numRuns: 100 });
});
