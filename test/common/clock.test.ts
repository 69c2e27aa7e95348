import { Clock, formatTimeZone, parseInstant, parseTimeZone } from '../../src/common/clock.ts';

test.each([
  [' europe/oslo ', 'Europe/Oslo', 'Europe/Oslo'],
  ['utc', 'UTC', 'UTC'],
  ['UTC+0', 'UTC', 'UTC'],
  ['UTC+1', '+01:00', 'UTC+1'],
  ['UTC-10', '-10:00', 'UTC-10'],
  ['UTC+5:30', '+05:30', 'UTC+5:30'],
  ['-0330', '-03:30', 'UTC-3:30'],
])('parses the time zone "%s"', (name, expectedId, expectedName) => {
  expect([parseTimeZone(name), formatTimeZone(parseTimeZone(name))]).toEqual([expectedId, expectedName]);
});

test.each(['Mars/Olympus', '', 'UTC+25'])('rejects the time zone "%s"', (name) => {
  expect(() => parseTimeZone(name)).toThrow(`"${name}" is not a time zone`);
});

test.each([
  ['2027-03-01 09:30', '2027-03-01T08:30:00Z'],
  ['20270301T093000', '2027-03-01T08:30:00Z'],
  ['2027-03-01T09:30:00.25Z', '2027-03-01T09:30:00.25Z'],
  ['2027-03-01T09:30-0500', '2027-03-01T14:30:00Z'],
  ['2027-10-31T02:30+01:00', '2027-10-31T01:30:00Z'],
  ['2027-03-01T24:00:00', '2027-03-01T23:00:00Z'],
  ['2027-03-01T09:30[Asia/Tokyo]', '2027-03-01T00:30:00Z'],
])('parses the time %s', (iso, expected) => {
  expect(parseInstant(iso, 'Europe/Oslo').toInstant().toString()).toBe(expected);
});

test.each(['2027-03-01', '2027-02-30T09:00', '2027-03-01T24:01', '2027-03-01T09:00 PM'])(
  'rejects the time %s',
  (iso) => {
    expect(() => parseInstant(iso, 'UTC')).toThrow('is not a date and time');
  },
);

test('Clock.following reads the start for every conversion', () => {
  let startMs = 0;
  const clock = Clock.following(() => startMs, 'UTC+1');
  expect([clock.timezone, clock.iso(1)]).toEqual(['UTC+1', '1970-01-01T01:00:01.000+01:00']);
  startMs = 8 * 3_600_000;
  expect([clock.iso(1), clock.minuteOfDay(60)]).toEqual(['1970-01-01T09:00:01.000+01:00', 541]);
});
