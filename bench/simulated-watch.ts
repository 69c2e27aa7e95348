import { setTimeout as sleep } from 'node:timers/promises';
import { DEMO_PATH } from '../src/benchmark/benchmark.ts';
import { FRAME_SAMPLES, SAMPLE_RATE } from '../src/dsp/grid.ts';
import { decimate } from '../src/dsp/level.ts';
import type { Connect, Packet } from '../src/live.ts';
import type { Random } from '../src/simulation/random.ts';
import { readRecording } from '../src/recordings/samples.ts';

const demo = await readRecording(DEMO_PATH);

export interface Faults {
  random: Random;
  /** The mean time between faults: lost packets, a stall, or a dropped link. */
  meanIntervalSeconds: number;
}

/** Simulates a watch that records the demo in a loop, at `speed` times real time. */
export function createSimulatedWatch(speed: number, faults?: Faults, onSend?: (endSample: number) => void): Connect {
  let startMs: number | undefined;
  const getPosition = (): number => ((performance.now() - startMs!) * speed * SAMPLE_RATE) / 1000;
  return (signal) => {
    startMs ??= performance.now();
    let rate = SAMPLE_RATE;
    async function* generatePackets(): AsyncGenerator<Packet> {
      for (
        let position = FRAME_SAMPLES * Math.floor(getPosition() / FRAME_SAMPLES);
        !signal.aborted;
        position += FRAME_SAMPLES
      ) {
        const earlyMs = (1000 * (position + FRAME_SAMPLES - getPosition())) / SAMPLE_RATE / speed;
        if (earlyMs > 0) await sleep(earlyMs);
        if (faults?.random.bernoulli(FRAME_SAMPLES / SAMPLE_RATE / faults.meanIntervalSeconds)) {
          const kind = faults.random.choice(['lose', 'stall', 'drop']);
          if (kind === 'drop') return;
          if (kind === 'stall') await sleep((1000 * faults.random.uniform(1, 20)) / speed);
          else position += FRAME_SAMPLES * faults.random.integer(1, 30);
        }
        const samples = demo.subarray(position % demo.length).subarray(0, FRAME_SAMPLES);
        onSend?.(position + FRAME_SAMPLES);
        yield rate === 0
          ? { signals: {} }
          : { samples: decimate(samples, SAMPLE_RATE / rate), rate, deviceSample: position };
      }
    }
    return Promise.resolve({ packets: generatePackets(), setRate: (commandedRate) => void (rate = commandedRate) });
  };
}
