import { tap } from 'rxjs';
import { repeatToLength, sum } from '../../src/dsp/arrays.ts';
import { source } from '../../src/index.ts';
import { Clock, duringActivity, duringHours, gate, offBody, onWifi, replayDevice } from '../../src/live.ts';
import { betweenSamples, parseSamplingSchedule } from '../../src/operators/gate/sampling.ts';
import { createGap } from '../../src/streams/messages.ts';
import {
  collectValues,
  createBlock,
  createBlocks,
  demo,
  DEMO,
  expectContiguous,
  filterByType,
  sliceSeconds,
} from '../support/audio.ts';
import { runCommand } from '../support/command.ts';

const createRoomNoise = (seconds) => repeatToLength(sliceSeconds(demo, 28, 38), seconds * 16_000);
const sumAudioSeconds = (messages) => sum(filterByType(messages, 'audio').map((b) => b.samples.length / b.rate));
const listGaps = (messages) =>
  filterByType(messages, 'gap').map(({ start, end }) => [start, end].map((time) => Number(time.toFixed(3))));

/** Returns the gaps after the gate, and how long the device recorded. */
async function runGate(seconds, options, signals) {
  const device = replayDevice(source([createBlock(createRoomNoise(seconds))]), { signals });
  const recorded = [];
  const passed = await collectValues(
    device.pipe(
      tap((message) => recorded.push(message)),
      gate(device, options),
    ),
  );
  return { gaps: listGaps(passed), recordedSeconds: sumAudioSeconds(recorded) };
}

test.each([
  ['a named network', onWifi('Home', 'Gym'), { wifi: 'Gym' }, { wifi: 'Work' }],
  ['a network whose name is withheld', onWifi('Home'), { wifi: '' }, { wifi: null }],
  ['a named network in range', onWifi('Home'), { wifi: null, nearbyWifi: ['Cafe', 'Home'] }, { nearbyWifi: ['Cafe'] }],
  ['being off the body', offBody(), { worn: false }, {}],
  ['a named activity', duringActivity('Running'), { activity: 'running' }, { activity: 'walking' }],
  ['an unavailable Wi-Fi state', onWifi('Home'), { unavailable: { wifi: 'x' } }, { unavailable: { worn: 'x' } }],
  ['an unavailable off-body sensor', offBody(), { unavailable: { worn: 'x' } }, { unavailable: { activity: 'x' } }],
  ['an unavailable activity', duringActivity('still'), { unavailable: { activity: 'x' } }, { unavailable: {} }],
])('%s closes the microphone from the first sample', async (_, contextGate, closingSignals, openingSignals) => {
  const signals = [
    { seconds: 0, signals: closingSignals },
    { seconds: 2, signals: openingSignals },
    { seconds: 5, signals: closingSignals },
  ];
  const { gaps, recordedSeconds } = await runGate(8, { closeWhen: [contextGate] }, signals);
  expect(gaps).toEqual([
    [0, 2],
    [5, 8],
  ]);
  expect(recordedSeconds).toBeCloseTo(3);
});

test('a gate warns once for each reason why its signal is unavailable', async () => {
  const unavailable = { worn: 'BODY_SENSORS is denied', wifi: 'location is off' };
  const signals = [0, 1].map((seconds) => ({ seconds, signals: { unavailable, battery: 90 - seconds } }));
  const warnings = [];
  await runGate(3, { closeWhen: [offBody()], onWarning: (message) => warnings.push(message) }, signals);
  expect(warnings).toEqual(['the off-body gate keeps the microphone closed: BODY_SENSORS is denied']);
});

test.each([
  ['Home Net', 'Home\u00a0Net'],
  ['Home Net', ' Home\u202f\u3000Net\u200b'],
  ['Caf\u00e9', 'Cafe\u0301'],
  ["Ann's Wi-Fi", 'Ann\u2019s Wi\u2011Fi'],
  ['Net 5', '\uff2eet \uff15'],
])('the Wi-Fi names %j and %j match in both directions', (first, second) => {
  expect([onWifi(first)({ wifi: second }, 0), onWifi(second)({ wifi: first }, 0)]).toEqual([true, true]);
  expect(onWifi(first)({ wifi: `${second}2` }, 0)).toBe(false);
});

test('quiet hours follow the local clock across midnight', async () => {
  const clock = Clock.startingAt('2027-01-04T23:58:50', 'Asia/Tokyo');
  const { gaps } = await runGate(140, { closeWhen: [duringHours('23:59-00:01', clock)] });
  expect([gaps[0][0], gaps.at(-1)[1], gaps.length]).toEqual([10, 130, 4]);
});

test.each([320, 64_000])('audio from a device that cannot close is withheld, in blocks of %d', async (blockSize) => {
  const pendant = { abilities: { changesRate: false, closes: false }, command() {} };
  const passed = await collectValues(
    source(createBlocks(createRoomNoise(4), [blockSize])).pipe(
      gate(pendant, { closeWhen: [(_, seconds) => seconds >= 1] }),
    ),
  );
  expect(sumAudioSeconds(passed)).toBeCloseTo(1, 6);
  expect(expectContiguous(passed)).toBe(4);
});

describe('a sampling schedule', () => {
  test('passes the start of each period', async () => {
    const { gaps } = await runGate(25, { closeWhen: [betweenSamples(2.5, 10)] });
    expect(gaps).toEqual([
      [2.5, 10],
      [12.5, 20],
      [22.5, 25],
    ]);
  });

  test('commands the reopening in advance, and cancels it when another gate closes', async () => {
    const commands = [];
    const messages = [
      createGap('test', 0, 30, 'gated'),
      createGap('test', 30, 60, 'gated'),
      { type: 'signals', source: 'test', start: 70, signals: { worn: false } },
    ];
    const device = {
      command: (batch) => commands.push(batch.map(({ atSample, rate }) => `${atSample / 16_000}:${rate}`)),
    };
    await collectValues(source(messages).pipe(gate(device, { closeWhen: [betweenSamples(30, 720), offBody()] })));
    expect(commands).toEqual([['0:0'], ['30:0', '720:16000'], ['70:0']]);
  });

  test('is written in seconds or as clock times', () => {
    expect(['30/720', ' 0:30 / 12:00'].map(parseSamplingSchedule)).toEqual(Array(2).fill([30, 720]));
  });

  test.each(['30', '720/30', '30/30', '0/720', '30/720/2', '/720', 'a/b', '30/Infinity'])('rejects %j', (schedule) => {
    expect(() => parseSamplingSchedule(schedule)).toThrow(`"${schedule}" is not a sampling schedule`);
  });

  test('is set with --sample', async () => {
    const run = await runCommand(['detect', DEMO, '--sample', '10/30']);
    expect(listGaps(run.events())).toEqual([[10, 30]]);
    expect((await runCommand(['listen', 'adb', '--sample', '720/30'])).code).toBe(2);
  });
});
