import { Clock } from '../../src/live.ts';
import { createReport, formatEventLines } from '../support/study.ts';

const clock = Clock.startingAt('2027-03-01T09:00', 'Europe/Oslo');

/** Joined clips of 30 s. Every fourth, from the first, holds conversation. */
function formatClips(starts) {
  const events = starts.flatMap((start, i) => [
    ['gap', i > 0 ? starts[i - 1] + 30 : start, start, { reason: 'missing' }],
    ['window', start, start + 30],
    ...(i % 4 === 0 ? [['conversation', start + 3, start + 27]] : []),
  ]);
  return { 'a.jsonl': formatEventLines({ participant: 'P1' }, clock, events) };
}
const createSchedule = (count, firstStart = 0) => Array.from({ length: count }, (_, i) => firstStart + 720 * i);

test('30 s every 12 min gives the fraction of samples with conversation, and no counts or durations', async () => {
  const { daily, hourly, conversations, methods } = await createReport(
    formatClips([...createSchedule(6), ...createSchedule(2, 30_000)]),
  );
  expect(daily).toMatchObject([
    {
      ...{ samples: '8', conversation_samples: '2', conversation_sample_fraction: '0.25', conversation_minutes: '0.8' },
      ...{ conversations: '', duration_mean_minutes: '', duration_max_minutes: '' },
    },
  ]);
  expect(hourly[9]).toMatchObject({ samples: '5', conversation_sample_fraction: '0.4' });
  expect(conversations).toMatchObject(Array(2).fill({ sampled: 'true', duration_seconds: '' }));
  expect(methods).toContain('Sampled recordings (8 clips)');
});

test('three clips are whole recordings, and isSampled overrides the detection', async () => {
  const getCells = async (count, isSampled) => {
    const [day] = (await createReport(formatClips(createSchedule(count)), { isSampled })).daily;
    return [day.samples, day.conversations];
  };
  expect([await getCells(3), await getCells(3, true), await getCells(8, false)]).toEqual([
    ['', '1'],
    ['3', ''],
    ['', '2'],
  ]);
});

test('a gate that opens for 30 s at a time, with no schedule, is not a sampled recording', async () => {
  const { 'a.jsonl': lines } = formatClips(createSchedule(8));
  const { daily } = await createReport({ 'a.jsonl': lines.replaceAll('missing', 'gated') });
  expect(daily).toMatchObject([{ samples: '', conversations: '2', duration_mean_minutes: '0.4' }]);
});

test('a run that records a sampling schedule in its options is sampled', async () => {
  const lines = formatClips(createSchedule(3))['a.jsonl'].replaceAll('missing', 'gated');
  const { daily } = await createReport({ 'a.jsonl': lines.replace('"schema":1', '"options":{"sample":"0:30/12:00"}') });
  expect(daily).toMatchObject([{ samples: '3', conversation_sample_fraction: '0.333', conversations: '' }]);
});
