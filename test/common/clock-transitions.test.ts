import { Clock } from '../../src/live.ts';

describe('Clock across daylight saving transitions', () => {
  test('follows a change of offset', () => {
    const clock = Clock.startingAt('2027-03-28 01:30', 'Europe/Oslo');
    expect([clock.iso(0), clock.iso(3_600.5)]).toEqual([
      '2027-03-28T01:30:00.000+01:00',
      '2027-03-28T03:30:00.500+02:00',
    ]);
    expect(Clock.startingAt('2027-01-04T10:00-05:00').iso(60)).toBe('2027-01-04T10:01:00.000-05:00');
  });

  test.each([
    ['2027-03-28T02:30', 'does not exist'],
    ['2027-10-31T02:30', 'happens twice'],
    ['09:30', 'is not a date and time'],
  ])('rejects %s', (start, cause) => {
    expect(() => Clock.startingAt(start, 'Europe/Oslo')).toThrow(cause);
  });
});
