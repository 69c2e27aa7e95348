import type { GapEvent, TalkspanEvent } from '../../../src/common/events.ts';
import { FRAMES_PER_SECOND, WINDOW_SECONDS } from '../../../src/dsp/grid.ts';
import { createGap } from '../../../src/streams/messages.ts';
import { OffsetClock } from './offset-clock.ts';

/** The audio clock can run ahead of the wall clock by this much. Beyond it, the wall clock was set back. */
const MAX_CLOCK_LEAD_MS = 5_000;
/** A longer interval since the previous run is more likely a wrong clock than an outage, and is left out. */
const MAX_GAP_MS = 28 * 86_400_000;

/** How a new run joins the stored events. */
export interface RunPlan {
  /** Completes the previous run, if that was cut short. */
  closingEvents: TalkspanEvent[];
  /** The Unix time, in ms, at which the new run starts. */
  originMs: number;
  /** From the start of the new run until now. */
  leadingGap: GapEvent;
}

/**
 * Starts a run where the previous one ended, so that all the time between them is in a gap. A run that has no `end`
 * event died with its last window open: the time since its last complete window becomes `dropped` gaps.
 *
 * @param history - The newest stored events, reaching back past the last window or over a minute of gaps.
 */
export function planRun(history: TalkspanEvent[], source: string, nowMs: number, utcOffsetMs: number): RunPlan {
  const beginIndex = history.findLastIndex(({ type }) => type === 'begin');
  const run = history.slice(Math.max(0, beginIndex));
  const last = run.at(-1);
  const isCutShort = last !== undefined && last.type !== 'end';
  const closingEvents = isCutShort ? closeRun(run, utcOffsetMs) : [];

  const endMs = findEndMs([...history, ...closingEvents]) ?? nowMs;
  const originMs = endMs - nowMs > MAX_CLOCK_LEAD_MS || nowMs - endMs > MAX_GAP_MS ? nowMs : endMs;
  const gapFrames = Math.max(0, Math.round(((nowMs - originMs) / 1000) * FRAMES_PER_SECOND));
  const leadingGap = createGap(source, 0, gapFrames / FRAMES_PER_SECOND, isCutShort ? 'dropped' : 'gated');
  return { closingEvents, originMs, leadingGap };
}

/** Returns gaps for the time between the stored gaps that no window covers, and an `end` event. */
function closeRun(run: TalkspanEvent[], utcOffsetMs: number): TalkspanEvent[] {
  const { source } = run[0];
  const gaps = run.filter((event) => event.type === 'gap');
  // With no window in the history, a first gap that starts late was preceded by others that the history omits.
  const firstGapStart = gaps.at(0)?.start ?? 0;
  const historyStart = firstGapStart < WINDOW_SECONDS ? 0 : firstGapStart;
  let coveredSeconds = run.findLast((event) => event.type === 'window')?.end ?? historyStart;

  const clock = new OffsetClock(findOriginMs(run) ?? 0, () => utcOffsetMs);
  const events: TalkspanEvent[] = [];
  for (const { start, end } of gaps) {
    if (start > coveredSeconds) {
      events.push({ ...createGap(source, coveredSeconds, start, 'dropped'), at: clock.iso(coveredSeconds) });
    }
    coveredSeconds = Math.max(coveredSeconds, end);
  }
  return [...events, { type: 'end', source, duration: coveredSeconds, interrupted: true }];
}

function findOriginMs(run: TalkspanEvent[]): number | undefined {
  const timed = run.findLast((event) => 'start' in event);
  return timed && Math.round(Date.parse(timed.at!) - 1000 * timed.start);
}

/** Returns the Unix time, in ms, at which the last run that has a clock time ended. */
function findEndMs(events: TalkspanEvent[]): number | undefined {
  const timedIndex = events.findLastIndex((event) => 'start' in event);
  const end = events.slice(timedIndex + 1).find((event) => event.type === 'end');
  const originMs = findOriginMs(events);
  return end && originMs !== undefined ? originMs + Math.round(1000 * end.duration) : undefined;
}
