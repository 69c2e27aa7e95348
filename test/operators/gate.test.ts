import * as fc from 'fast-check';
import { tap } from 'rxjs';
import { concat, repeatToLength, sum } from '../../src/dsp/arrays.ts';
import { detect, source } from '../../src/index.ts';
import { adaptivePolicy, fixedPolicy, gate, replayDevice } from '../../src/live.ts';
import {
  collectValues,
  createBlock,
  createBlocks,
  demo,
  detectEvents,
  expectContiguous,
  filterByType,
  sliceSeconds,
  createTone,
} from '../support/audio.ts';
import { createTemporaryDirectory, runCommand } from '../support/command.ts';
import { encodeWav } from '../support/wav.ts';

const quiet = (seconds) => repeatToLength(sliceSeconds(demo, 28, 38), seconds * 16_000);
const day = concat([quiet(60), demo, quiet(100)]);

/** What the device gave, and what the gate made of it. */
async function gated(input, options, signals) {
  const device = replayDevice(source(input), { signals });
  const recorded = [];
  const passed = await collectValues(
    device.pipe(
      tap((message) => recorded.push(message)),
      gate(device, options),
    ),
  );
  const secondsAt = (rate) =>
    sum(filterByType(recorded, 'audio').map((b) => (b.rate === rate ? b.samples.length / rate : 0)));
  return {
    passed,
    secondsAt,
    gaps: filterByType(passed, 'gap').map(({ start, end }) => [start, end].map((time) => Number(time.toFixed(3)))),
  };
}

test.each([38, 30.5, 31, 0.05, 0])(
  'with no gate, %d s through a replay device gives the events of a replay',
  async (seconds) => {
    const samples = sliceSeconds(demo, 0, seconds);
    expect(await collectValues(replayDevice(source([createBlock(samples)])).pipe(detect()))).toEqual(
      await detectEvents(samples),
    );
  },
);

test('a gated recording with no samples still begins and ends', async () => {
  const { passed } = await gated([createBlock(quiet(0))], { policy: adaptivePolicy() });
  expect((await collectValues(source(passed).pipe(detect()))).map(({ type }) => type)).toEqual(['begin', 'end']);
});

test("the paper's policy probes for a second, and then listens for 30", async () => {
  const { gaps, secondsAt } = await gated([createBlock(concat([quiet(5), createTone(300, 1), quiet(44)]))], {
    policy: fixedPolicy(-30),
  });
  expect(gaps).toEqual([
    [0, 6.2],
    [36.2, 50],
  ]);
  expect([secondsAt(16_000), secondsAt(4_000)].map(Math.round)).toEqual([30, 20]);
});

test.each([1, 1 / 16])(
  'the default policy captures the conversation at a gain of %d, and sleeps through most of the rest',
  async (gain) => {
    const { passed, secondsAt } = await gated([createBlock(day.map((x) => x * gain))], { policy: adaptivePolicy() });
    expect(expectContiguous(passed)).toBe(198);
    expect(secondsAt(16_000)).toBeLessThan(55);
    expect(secondsAt(16_000) + secondsAt(4_000)).toBeLessThan(140);
    const [conversation] = filterByType(await collectValues(source(passed).pipe(detect())), 'conversation');
    expect(Math.abs(conversation.start - 64.5)).toBeLessThan(1.5);
    expect(conversation.end).toBeGreaterThan(84);
  },
);

test('the default policy does not keep opening for a noise that goes on', async () => {
  const { secondsAt } = await gated(
    [createBlock(concat([quiet(20), repeatToLength(concat([createTone(700, 0.5), quiet(1)]), 120 * 16_000)]))],
    { policy: adaptivePolicy() },
  );
  expect(secondsAt(16_000)).toBeLessThan(30);
});

test('a gated replay is the same for any block size', async () => {
  const collectGatedEvents = async (input) =>
    collectValues(source((await gated(input, { policy: adaptivePolicy() })).passed).pipe(detect()));
  const short = sliceSeconds(day, 45, 100);
  const expected = await collectGatedEvents([createBlock(short)]);
  await fc.assert(
    fc.asyncProperty(fc.array(fc.integer({ min: 500, max: 300_000 }), { minLength: 1 }), async (sizes) => {
      expect(await collectGatedEvents(createBlocks(short, sizes))).toEqual(expected);
    }),
    { numRuns: 4 },
  );
});

test('detect takes signals from a sidecar, and calibrate gives a level that keeps the conversation', async () => {
  const cwd = createTemporaryDirectory({
    'a.wav': encodeWav(demo),
    'a.signals.csv': 'time_s,wifi\n0,\n0:33,Home\n',
    'b.wav': encodeWav(demo),
  });
  const run = await runCommand(['detect', 'a.wav', 'b.wav', '--close-on-wifi', 'Home'], { cwd });
  expect(filterByType(run.events(), 'gap')).toEqual([
    { type: 'gap', source: 'a.wav', start: 33, end: 38, reason: 'gated' },
  ]);
  expect([run.code, run.logs()]).toEqual([1, ['error: b.signals.csv: no such file or directory']]);

  const level = (await runCommand(['calibrate', 'a.wav', '--percentile', '40'], { cwd })).stdout.trim();
  const events = (
    await runCommand(['detect', 'a.wav', '--gate-threshold', level, '--start', '2027-01-04T09:00Z'], { cwd })
  ).events();
  expect(events[1]).toMatchObject({ type: 'gap', start: 0, at: '2027-01-04T09:00:00.000+00:00' });
  expect(events[1].end).toBeGreaterThan(4);
  expect(filterByType(events, 'conversation')).toHaveLength(1);
});
