import { Readable } from 'node:stream';
import { setImmediate as tick } from 'node:timers/promises';
import { jest } from '@jest/globals';
import * as fc from 'fast-check';
import { from, Subject, tap } from 'rxjs';
import { ArrivalClock } from '../../src/devices/arrival-clock.ts';
import { getSoxEnvironment } from '../../src/devices/microphone.ts';
import { loadOmiCodec, OmiFrames } from '../../src/devices/omi.ts';
import { createWatchLink } from '../../src/devices/watch.ts';
import { detect, iterate, source } from '../../src/index.ts';
import { Clock, duringHours, gate, liveDevice, replayDevice, Unavailable } from '../../src/live.ts';
import { dropOldest } from '../../src/streams/drop-oldest.ts';
import {
  collectValues,
  createBlock,
  createBlocks,
  demo,
  detectEvents,
  expectContiguous,
  filterByType,
  splitValues,
  createTone,
  waitUntil,
} from '../support/audio.ts';
import { encodePcm } from '../support/wav.ts';

const WATCH = { changesRate: true, closes: true };
const sound = createTone(300, 0.1);

describe('a live device, on a simulated clock', () => {
  beforeEach(() => jest.useFakeTimers({ doNotFake: ['setImmediate', 'nextTick'] }));
  afterEach(() => jest.useRealTimers());
  const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const waitForAbort = (signal) => new Promise((resolve) => signal.addEventListener('abort', resolve));

  /** Each script is one connection: a generator that gets `send(count, samples)` and the link's signal. */
  async function runDevice(seconds, scripts, prepare) {
    const [stop, statuses, rates, messages] = [new AbortController(), [], [], []];
    const connect = async (signal) => {
      if (scripts.length === 0) throw new Error('out of range');
      async function* send(count, samples = sound) {
        for (let i = 0; i < count && !signal.aborted; i++) {
          await wait(100);
          yield rates.at(-1) === 0 ? { signals: {} } : { samples, rate: 16_000, deviceSample: 16 * performance.now() };
        }
      }
      return { packets: scripts.shift()(send, signal), setRate: (rate) => rate !== rates.at(-1) && rates.push(rate) };
    };
    const device = liveDevice('watch', WATCH, connect, {
      signal: stop.signal,
      onStatus: (status) => statuses.push(status),
    });
    const output = prepare?.(device) ?? device;
    let isDone = false;
    output.subscribe({ next: (message) => messages.push(message), complete: () => (isDone = true) });
    for (let step = 0; !isDone; step++) {
      if (step === 10 * seconds) stop.abort();
      await jest.advanceTimersByTimeAsync(100);
      await tick();
    }
    const gaps = filterByType(messages, 'gap').map(({ reason, start, end }) => [
      reason,
      Math.round(start),
      Math.round(end),
    ]);
    return { messages, statuses, rates, gaps, device };
  }

  test('reconnects, and emits gaps for lost audio and for the outage', async () => {
    const { messages, gaps } = await runDevice(8, [
      async function* (send) {
        yield* send(20);
        await wait(1_000);
        yield* send(10);
      },
      async function* (send) {
        await wait(1_500);
        yield* send(100);
      },
    ]);
    expect(gaps).toEqual([
      ['dropped', 2, 3],
      ['disconnected', 4, 6],
    ]);
    expect(expectContiguous(messages)).toBeCloseTo(8, 0);
  });

  test('times out on an idle link, and retries with backoff', async () => {
    const { statuses, gaps } = await runDevice(130, [
      async function* (send, signal) {
        yield* send(10);
        await waitForAbort(signal);
      },
    ]);
    expect(statuses[1].cause).toBe('waiting for a packet timed out after 5000 ms');
    expect(statuses.slice(1).map(({ retrySeconds }) => retrySeconds)).toEqual([0.5, 1, 2, 4, 8, 16, 30, 30, 30, 30]);
    expect(gaps.map(([reason]) => reason)).toEqual(Array(5).fill('disconnected'));
    expect([gaps[0][1], gaps.at(-1)[2]]).toEqual([1, 130]);
  });

  test('emits a muted gap for a run of exact zeros', async () => {
    const { gaps } = await runDevice(7, [
      async function* (send) {
        yield* send(10);
        yield* send(40, new Float32Array(1_600));
        yield* send(100);
      },
    ]);
    expect(gaps).toEqual([['muted', 2, 5]]);
  });

  test('applies each command at its position', async () => {
    const commands = [
      { atSample: 32_000, rate: 0 },
      { atSample: 80_000, rate: 16_000 },
    ];
    const { rates, gaps, messages } = await runDevice(8, [(send) => send(100)], (device) => device.command(commands));
    expect([rates, gaps]).toEqual([[16_000, 0, 16_000], [['gated', 2, 5]]]);
    expectContiguous(messages);
  });

  test('advances as muted while a link sends signals but no audio', async () => {
    const { gaps, messages } = await runDevice(50, [
      async function* (send) {
        yield* send(10);
        for (let second = 0; second < 40; second++) yield await wait(1_000).then(() => ({ signals: {} }));
        yield* send(1_000);
      },
    ]);
    expect(gaps.map(([reason]) => reason)).toEqual(['muted', 'muted']);
    expect([gaps[0][1], gaps.at(-1)[2]]).toEqual([1, 41]);
    expectContiguous(messages);
  });

  test('copies samples, so that a link may reuse its buffer', async () => {
    const buffer = new Float32Array(1_600);
    const { messages } = await runDevice(1, [
      async function* (send) {
        for (const value of [0.25, 0.5]) yield* send(1, buffer.fill(value));
      },
    ]);
    expect(filterByType(messages, 'audio').map(({ samples }) => samples[0])).toEqual([0.25, 0.5]);
  });

  /** Returns the error in ms of the clock time at which the timeline ends. */
  const getClockErrorMs = ({ device, messages }) => device.startMs() + 1000 * expectContiguous(messages) - Date.now();

  test('emits a suspend as one gap, and keeps clock times right after it', async () => {
    const result = await runDevice(8, [
      async function* (send) {
        yield* send(20);
        jest.setSystemTime(Date.now() + 8 * 3_600_000);
        yield* send(1_000);
      },
      (send) => send(1_000),
    ]);
    expect(result.gaps[0]).toEqual(['disconnected', 2, 2 + 8 * 3_600]);
    expect(result.statuses.map(({ cause }) => cause)).toEqual([undefined, expect.stringMatching('suspend'), undefined]);
    expect(Math.abs(getClockErrorMs(result))).toBeLessThan(400);
  });

  test('does not reopen the microphone after a suspend that ends in quiet hours', async () => {
    jest.setSystemTime(Date.parse('2027-03-01T18:00Z'));
    const passed = [];
    const scripts = [
      async function* (send) {
        yield* send(20);
        jest.setSystemTime(Date.now() + 8 * 3_600_000);
        yield* send(1_000);
      },
      (send) => send(1_000),
    ];
    const { rates } = await runDevice(8, scripts, (device) => {
      const closeWhen = [duringHours('22:00-07:00', Clock.following(device.startMs, 'UTC'))];
      return device.pipe(
        gate(device, { closeWhen }),
        tap((message) => passed.push(message)),
      );
    });
    expect(rates).toEqual([0, 16_000, 0]);
    expect(Math.max(...filterByType(passed, 'audio').map(({ startSample }) => startSample))).toBeLessThan(40_000);
  });

  test('follows a backward step of the wall clock, with no gap', async () => {
    const result = await runDevice(5, [
      async function* (send) {
        yield* send(20);
        jest.setSystemTime(Date.now() - 3_600_000);
        yield* send(1_000);
      },
    ]);
    expect([result.gaps, Math.abs(getClockErrorMs(result)) < 400]).toEqual([[], true]);
  });

  test.each([99, 101])('follows a device whose 100 ms take %d ms, with no gap', async (periodMs) => {
    const result = await runDevice(300, [
      async function* (_, signal) {
        for (let deviceSample = 0; !signal.aborted; deviceSample += 1_600)
          yield await wait(periodMs).then(() => ({ samples: sound, rate: 16_000, deviceSample }));
      },
    ]);
    // Uncorrected, the error would be 3 s.
    expect([result.gaps, Math.abs(getClockErrorMs(result)) < 600]).toEqual([[], true]);
  });

  test('the arrival clock takes a slow sample clock for drift, and a long delay for a loss', () => {
    const clock = new ArrivalClock();
    const origin = clock.assignStart(16_000);
    for (let second = 1; second <= 5_000; second++) {
      jest.advanceTimersByTime(1_000.5);
      expect(clock.assignStart(16_000) - origin).toBe(16_000 * second);
    }
    jest.advanceTimersByTime(4_000);
    expect((clock.assignStart(16_000) - origin) / 16_000).toBeCloseTo(5_004, 1);
  });
});

test('SoX gets the waveaudio driver on Windows, and the default device elsewhere', () => {
  expect(getSoxEnvironment('win32', {})).toEqual({ AUDIODRIVER: 'waveaudio', AUDIODEV: 'default' });
  expect(getSoxEnvironment('win32', { AUDIODEV: '1' })).toEqual({ AUDIODRIVER: 'waveaudio', AUDIODEV: '1' });
  expect(getSoxEnvironment('linux', {})).toEqual({});
});

test('a replayed device passes on recording messages in order, and keeps a jump in position', async () => {
  const recording = (start) => ({ type: 'recording', source: 'test', start, path: `${start}.wav`, offset: 0 });
  const audio = createTone(300, 1.25);
  const input = [recording(0), createBlock(audio), recording(1.25), createBlock(audio, 20_000)];
  const messages = await collectValues(replayDevice(source([...input, createBlock(audio, 160_000)])));
  const index = messages.findLastIndex(({ type }) => type === 'recording');
  expect(filterByType(messages, 'recording')).toEqual([recording(0), recording(1.25)]);
  expect([messages[0].type, expectContiguous(messages.slice(0, index))]).toEqual(['recording', 1.25]);
  expect(messages[index + 1].startSample).toBe(20_000);
  expect(messages.at(-1).startSample + messages.at(-1).samples.length).toBe(180_000);
});

test('an overflowing backlog keeps recording messages and the reasons of gaps', async () => {
  const recording = { type: 'recording', source: 'test', start: 40, path: 'b.wav', offset: 0 };
  const gated = { type: 'gap', source: 'test', start: 10, end: 40, reason: 'gated' };
  const input = [...createBlocks(createTone(300, 10), [16_000]), gated, recording];
  input.push(...createBlocks(createTone(300, 10), [16_000], 16_000, 640_000));
  const output = await collectValues(from(input).pipe(dropOldest()));
  expect(output.slice(0, 4)).toEqual([
    { ...gated, start: 0, end: 10, reason: 'dropped' },
    gated,
    recording,
    { ...gated, start: 40, end: 45, reason: 'dropped' },
  ]);
  expect(expectContiguous(output)).toBe(50);
});

test('an unavailable source fails without a retry', async () => {
  await expect(
    collectValues(liveDevice('mic', WATCH, () => Promise.reject(new Unavailable('no sox')))),
  ).rejects.toThrow('mic: no sox');
});

test('lossless live audio gives the events of its replay, and a window 4 s after its last sample', async () => {
  const [stop, events] = [new AbortController(), []];
  async function* packets() {
    for (const { samples, startSample } of createBlocks(demo, [1_600])) {
      yield { samples, rate: 16_000, deviceSample: 5_000 + startSample };
      await tick();
      if (startSample + 1_600 === 34 * 16_000) await waitUntil(() => filterByType(events, 'window').length > 0);
    }
    stop.abort();
  }
  const expected = await detectEvents(demo);
  const device = liveDevice('test', WATCH, async () => ({ packets: packets(), setRate() {} }), { signal: stop.signal });
  await device.pipe(detect()).forEach((event) => events.push(event));
  expect(events).toEqual(expected);
});

test('behind a slow reader, delay stays bounded and the loss is counted', async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.nat(200), { minLength: 1, maxLength: 12 }), async (bursts) => {
      const [input, output] = [new Subject(), []];
      const reader = iterate(input.pipe(dropOldest()));
      let [sent, next] = [0, reader.next()];
      await tick();
      for (const burst of bursts) {
        for (let i = 0; i <= burst; i++)
          input.next({ type: 'audio', source: 'test', samples: sound, rate: 16_000, startSample: 1_600 * sent++ });
        output.push((await next).value);
        next = reader.next();
      }
      input.complete();
      const before = output.length;
      for (let item = await next; !item.done; item = await reader.next()) output.push(item.value);
      expect(expectContiguous(output)).toBeCloseTo(sent / 10);
      // Five seconds, a gap, and what the reader's own mailbox holds.
      expect(output.length - before).toBeLessThanOrEqual(50 + 1 + 6);
      expect(filterByType(output, 'gap').every(({ reason }) => reason === 'dropped')).toBe(true);
    }),
  );
});

describe("the watch's frames", () => {
  const frame = (type, body) =>
    Buffer.concat([Buffer.of(type, body.length & 255, body.length >> 8), Buffer.from(body)]);
  const audio = frame(3, Buffer.concat([Buffer.of(0xa0, 0x0f, 1, 0, 0, 0, 1, 0), encodePcm([0.5, -0.25])]));
  const readPackets = (bytes, lengths = [9]) =>
    collectValues(from(createWatchLink(Readable.from(splitValues(bytes, lengths)), () => {}).packets));

  test('read the same however they are split', async () => {
    const bytes = Buffer.concat([
      frame(2, '{"version":1,"worn":false,"wifi":null,"battery":"full"}'),
      audio,
      audio.subarray(0, 9),
    ]);
    await fc.assert(
      fc.asyncProperty(fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1 }), async (lengths) => {
        expect(await readPackets(bytes, lengths)).toEqual([
          { signals: { worn: false, wifi: null, unavailable: { activity: 'the watch does not report "activity"' } } },
          { rate: 4_000, deviceSample: 2 ** 32 + 1, samples: Float32Array.of(0.5, -0.25) },
        ]);
      }),
    );
  });

  test.each([
    [frame(2, '{"version":2}'), 'speaks protocol 2'],
    [frame(9, ''), 'unknown type 9'],
    [frame(3, Buffer.alloc(12)), 'damaged audio frame'],
  ])('are refused when they are wrong (%#)', (bytes, cause) => expect(readPackets(bytes)).rejects.toThrow(cause));
});

test("a pendant's fragments are joined, and a lost one costs only its frame", async () => {
  const frames = new OmiFrames(await loadOmiCodec(0));
  const notifications = Array.from({ length: 12 }, (_, i) => {
    const counter = (65_532 + i) % 65_536;
    return Buffer.concat([Buffer.of(counter & 255, counter >> 8, i % 2), encodePcm(Array(80).fill(i / 16))]);
  });
  const packets = notifications.filter((_, i) => i !== 4 && i !== 7).flatMap((bytes) => frames.take(bytes));
  const summaries = packets.map(({ samples, deviceSample }) => [
    16 * samples[0],
    16 * samples[159],
    deviceSample - packets[0].deviceSample,
  ]);
  expect(summaries).toEqual([
    [0, 1, 0],
    [2, 3, 160],
    [8, 9, 640],
  ]);
  expect(packets[2].after).toBe('dropped');
});
