import { OffsetClock } from '../../devices/wear/runtime/offset-clock.ts';
import { planRun } from '../../devices/wear/runtime/recovery.ts';

const ORIGIN_MS = Date.parse('2027-03-01T08:00:00Z');
const source = 'watch:test';
const clock = new OffsetClock(ORIGIN_MS, () => 0);
const begin = { type: 'begin', source };
const createSpan = (type, start, end, fields) => ({ type, source, start, end, ...fields, at: clock.iso(start) });
const createGap = (start, end, reason = 'gated') => createSpan('gap', start, end, { reason });
const createEnd = (duration, fields) => ({ type: 'end', source, duration, ...fields });

/** Returns the closing events, the new origin in seconds from the old one, and the leading gap. */
function summarizePlan(history, nowSeconds) {
  const { closingEvents, originMs, leadingGap } = planRun(history, source, ORIGIN_MS + 1000 * nowSeconds, 0);
  return [closingEvents, (originMs - ORIGIN_MS) / 1000, leadingGap.end, leadingGap.reason];
}

test('the first run starts now', () => {
  expect(summarizePlan([], 50)).toEqual([[], 50, 0, 'gated']);
});

test('a run starts where a complete one ended', () => {
  expect(summarizePlan([begin, createSpan('window', 0, 30), createEnd(30)], 100)).toEqual([[], 30, 70, 'gated']);
});

test('the audio of a window that a crash left open becomes dropped gaps', () => {
  const history = [
    begin,
    createSpan('window', 0, 30),
    createGap(25, 33),
    createGap(40, 45),
    createSpan('turn', 46, 48),
  ];
  const closingEvents = [createGap(33, 40, 'dropped'), createEnd(45, { interrupted: true })];
  expect(summarizePlan(history, 60)).toEqual([closingEvents, 45, 15, 'dropped']);
});

test('gaps that the history omits are not covered again', () => {
  const [closingEvents, originSeconds] = summarizePlan([begin, createGap(900, 930), createGap(930, 960)], 970);
  expect([closingEvents, originSeconds]).toEqual([[createEnd(960, { interrupted: true })], 960]);
});

test('a run that died before its first timed event leaves no time out', () => {
  const history = [begin, createSpan('window', 0, 30), createEnd(30), begin];
  expect(summarizePlan(history, 40)).toEqual([[createEnd(0, { interrupted: true })], 30, 10, 'dropped']);
});

test.each([-3_600, 30 * 86_400])('a run at %d s from the previous one starts now', (nowSeconds) => {
  expect(summarizePlan([begin, createGap(0, 30), createEnd(30)], nowSeconds)).toEqual([[], nowSeconds, 0, 'gated']);
});

test('the clock formats negative and fractional offsets', () => {
  const newfoundland = new OffsetClock(ORIGIN_MS, () => -3.5 * 3_600_000, 'GMT-03:30');
  expect([newfoundland.iso(1.5), newfoundland.minuteOfDay(60), newfoundland.timezone]).toEqual([
    '2027-03-01T04:30:01.500-03:30',
    271,
    'UTC-03:30',
  ]);
});
