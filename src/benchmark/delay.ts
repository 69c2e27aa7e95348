import { EVENT_TYPES, type TalkspanEvent } from '../common/events.ts';
import { round } from '../dsp/arrays.ts';
import { detect, type DetectOptions } from '../operators/detect.ts';
import { replay, type ReplayOptions } from '../recordings/replay.ts';
import { iterate } from '../streams/iterate.ts';
import type { SourceMessage } from '../streams/messages.ts';
import { source } from '../streams/source.ts';
import { computePercentiles, type Percentiles } from './distribution.ts';
import { profilePipeline } from './profiler.ts';

type Delays = Percentiles & { max: number };

/** The delay from the audio to one type of event. The total is the sum of the two parts. */
export interface EventDelay {
  event: TalkspanEvent['type'];
  count: number;
  /** From the event's `end`, or its `start` if it has none, to the end of the block that caused it, in audio time. */
  algorithmicMs: Delays;
  /** From that block's arrival until the event was emitted, in elapsed time. */
  computeMs: Delays;
}

/**
 * Sends a recording through the pipeline as a live source does, and returns the delay of each type of event. Each
 * 100 ms block is sent as soon as the previous one is finished. Events caused by the end of the input are excluded.
 */
export async function measureEventDelays(
  path: string,
  detectOptions: DetectOptions,
  replayOptions: ReplayOptions,
): Promise<EventDelay[]> {
  async function* readLiveBlocks(): AsyncGenerator<SourceMessage> {
    for await (const message of iterate(replay(path, { ...replayOptions, speed: Infinity })))
      yield message.type === 'audio' ? { ...message, live: true } : message;
  }

  const delays = new Map<string, Record<'algorithmicMs' | 'computeMs', number[]>>();
  await profilePipeline(
    source(readLiveBlocks, { isLive: true }),
    (metrics) => detect({ ...detectOptions, frames: true, speech: true, metrics }),
    {
      onEvent(event, block) {
        if (!block || !('start' in event)) return;
        const { algorithmicMs, computeMs } = delays.getOrInsertComputed(event.type, () => ({
          algorithmicMs: [],
          computeMs: [],
        }));
        computeMs.push(performance.now() - block.arrivalMs);
        algorithmicMs.push(round(1000 * (block.end - ('end' in event ? event.end : event.start)), 0));
      },
    },
  );
  return EVENT_TYPES.filter((event) => delays.has(event)).map((event) => {
    const { algorithmicMs, computeMs } = delays.get(event)!;
    return {
      event,
      count: computeMs.length,
      algorithmicMs: summarizeDelays(algorithmicMs),
      computeMs: summarizeDelays(computeMs),
    };
  });
}

function summarizeDelays(delaysMs: readonly number[]): Delays {
  return { ...computePercentiles(delaysMs), max: delaysMs.reduce((max, ms) => Math.max(max, ms)) };
}
