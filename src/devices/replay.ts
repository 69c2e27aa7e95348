import type { Observable } from 'rxjs';
import { FRAME_SAMPLES, SAMPLE_RATE } from '../dsp/grid.ts';
import { decimate } from '../dsp/level.ts';
import { SampleQueue } from '../dsp/sample-queue.ts';
import { resample } from '../operators/resample.ts';
import { CLOSED, CommandQueue, type Device, type MicrophoneRate } from '../streams/device.ts';
import { dropOldest } from '../streams/drop-oldest.ts';
import { iterate } from '../streams/iterate.ts';
import { createGap, getBlockEnd, getBlockStart, type AudioBlock, type SourceMessage } from '../streams/messages.ts';
import { Pacer } from '../streams/pace.ts';
import { markImmutable } from '../streams/sample-ownership.ts';
import { source } from '../streams/source.ts';
import type { TimedSignals } from './signals.ts';

/** Positions converted from another rate can be off by this many samples. */
const ROUNDING_SAMPLES = 16;

/** Options of {@link replayDevice}. */
export interface ReplayDeviceOptions {
  /**
   * A multiple of real time. With a speed, the device cannot be made to wait, and drops audio like a live one. By
   * default it runs as fast as the pipeline reads it, and drops nothing.
   */
  speed?: number;
  /**
   * Ignores commands, as a microphone with one rate does, and keeps the recording's long blocks. `gate` gives the same
   * output from them, and sooner. The default is false.
   */
  fixedRate?: boolean;
  /** What the device reports of its wearer, in order of time. */
  signals?: readonly TimedSignals[];
  /** Ends a paced replay early, with a flush of the pipeline. */
  signal?: AbortSignal;
}

/**
 * Replays a recording as a watch would deliver it: in 100 ms blocks, at the commanded rate, and as `gated` gaps while
 * the microphone is closed. The recording's own `gap` and `recording` messages pass through in order.
 */
export function replayDevice(recording: Observable<SourceMessage>, options: ReplayDeviceOptions = {}): Device {
  const { speed, fixedRate = false } = options;
  const commands = new CommandQueue();
  const messages = source((unsubscribed) => replayFrames(recording, commands, options, unsubscribed));
  return Object.assign(speed === undefined ? messages : messages.pipe(dropOldest()), {
    abilities: { changesRate: !fixedRate, closes: !fixedRate },
    command: fixedRate ? () => {} : commands.command.bind(commands),
  });
}

async function* replayFrames(
  recording: Observable<SourceMessage>,
  commands: CommandQueue,
  { speed, fixedRate, signals = [], signal: stopped }: ReplayDeviceOptions,
  unsubscribed: AbortSignal,
): AsyncGenerator<SourceMessage> {
  const signal = stopped ? AbortSignal.any([unsubscribed, stopped]) : unsubscribed;
  const pacer = speed === undefined ? undefined : new Pacer(speed, signal);
  let reportedCount = -1;
  const getBlockLength = (startSample: number, contiguousLength: number): number => {
    const frameEnd = roundDownToFrame(startSample) + FRAME_SAMPLES;
    if (!fixedRate || pacer || reportedCount < 0) return frameEnd - startSample;
    const signalSample = roundDownToFrame((signals.at(reportedCount)?.seconds ?? Infinity) * SAMPLE_RATE);
    return Math.min(contiguousLength, Math.max(frameEnd, signalSample) - startSample);
  };

  for await (const frames of splitIntoBlocks(recording, new BlockCutter(getBlockLength))) {
    for (const frame of frames) {
      if (frame.type !== 'audio') {
        yield frame;
        continue;
      }
      if (pacer) await pacer.waitForBlock(frame.samples.length, frame.rate);
      if (pacer && signal.aborted) return;
      const start = getBlockStart(frame);
      let dueCount = Math.max(0, reportedCount);
      while (dueCount < signals.length && signals[dueCount].seconds <= start) dueCount++;
      if (dueCount !== reportedCount)
        yield { type: 'signals', source: frame.source, start, signals: signals[dueCount - 1]?.signals ?? {} };
      reportedCount = dueCount;
      yield applyRate(frame, commands.getRateAt(frame.startSample));
    }
  }
}

function applyRate(frame: AudioBlock, rate: MicrophoneRate): SourceMessage {
  if (rate === SAMPLE_RATE) return frame;
  const factor = SAMPLE_RATE / rate;
  if (rate === CLOSED || frame.samples.length % factor !== 0)
    return createGap(frame.source, getBlockStart(frame), getBlockEnd(frame), 'gated');
  const startSample = Math.round(frame.startSample / factor);
  return { ...frame, rate, samples: markImmutable(decimate(frame.samples, factor)), startSample };
}

const roundDownToFrame = (sample: number): number => Math.floor(sample / FRAME_SAMPLES) * FRAME_SAMPLES;

/**
 * Reads 1 s ahead and marks the last second as not live, so that a short tail joins its window as in a replay. Each
 * result must be read to its end before the next is requested.
 */
async function* splitIntoBlocks(
  recording: Observable<SourceMessage>,
  cutter: BlockCutter,
): AsyncGenerator<Iterable<SourceMessage>> {
  let lastBlock: AudioBlock | undefined;
  try {
    for await (const message of iterate(recording.pipe(resample()))) {
      if (message.type === 'signals') continue;
      const isContiguous =
        lastBlock && message.type === 'audio' && Math.abs(message.startSample - cutter.endSample) <= ROUNDING_SAMPLES;
      if (!isContiguous) yield cutter.takeBlocks(cutter.endSample, true);
      lastBlock = message.type === 'audio' ? message : undefined;
      if (!lastBlock) {
        yield [message];
        continue;
      }
      if (!isContiguous) cutter.moveTo(lastBlock);
      cutter.queue.push(lastBlock.samples);
      yield cutter.takeBlocks(roundDownToFrame(cutter.endSample - SAMPLE_RATE), true);
    }
  } catch (error) {
    yield cutter.takeBlocks(cutter.endSample, false);
    throw error;
  }
  // An empty recording still yields its one empty block, which starts the timeline.
  yield lastBlock && cutter.queue.length === 0 ? [lastBlock] : cutter.takeBlocks(cutter.endSample, false);
}

/** Cuts contiguous audio into blocks, and chooses the length of each only when it is read. */
class BlockCutter {
  readonly queue = new SampleQueue();
  private readonly getBlockLength: (startSample: number, contiguousLength: number) => number;
  private source = '';
  private startSample = 0;

  constructor(getBlockLength: BlockCutter['getBlockLength']) {
    this.getBlockLength = getBlockLength;
  }

  get endSample(): number {
    return this.startSample + this.queue.length;
  }

  /** Moves the empty queue to the start of a block. */
  moveTo({ source, startSample }: AudioBlock): void {
    [this.source, this.startSample] = [source, startSample];
  }

  *takeBlocks(endSample: number, live: boolean): Generator<AudioBlock> {
    while (this.startSample < endSample) {
      const { source, startSample, queue } = this;
      const length = Math.min(endSample - startSample, this.getBlockLength(startSample, queue.contiguousLength));
      this.startSample += length;
      yield { type: 'audio', source, samples: markImmutable(queue.take(length)), rate: SAMPLE_RATE, startSample, live };
    }
  }
}
