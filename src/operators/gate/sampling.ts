import { parseSeconds } from '../../common/duration.ts';
import { FRAMES_PER_SECOND } from '../../dsp/grid.ts';
import type { ContextGate } from './context.ts';

/** A window with less audio than this is not classified. */
const MIN_SAMPLE_SECONDS = 1;

const toFrames = (seconds: number): number => Math.floor(seconds * FRAMES_PER_SECOND + 1e-6);

function isValidSchedule(sampleSeconds: number, periodSeconds: number): boolean {
  return (
    sampleSeconds >= MIN_SAMPLE_SECONDS && periodSeconds < Infinity && toFrames(sampleSeconds) < toFrames(periodSeconds)
  );
}

/**
 * Parses a sampling schedule such as `30/720` or `0:30/12:00`.
 *
 * @throws RangeError if `schedule` is malformed, or its sample is under 1 s or not shorter than its period.
 */
export function parseSamplingSchedule(schedule: string): [sampleSeconds: number, periodSeconds: number] {
  const [sampleSeconds, periodSeconds, ...rest] = schedule.split('/').map((part) => parseSeconds(part.trim()));
  if (rest.length > 0 || !isValidSchedule(sampleSeconds, periodSeconds)) {
    throw new RangeError(`"${schedule}" is not a sampling schedule, such as 30/720 for 30 s of every 720`);
  }
  return [sampleSeconds, periodSeconds];
}

/**
 * Closes the microphone except for the first `sampleSeconds` of every `periodSeconds`, counted from the start of the
 * timeline. Both are rounded down to 100 ms.
 *
 * @throws RangeError if `sampleSeconds` is under 1 or not less than `periodSeconds`.
 */
export function betweenSamples(sampleSeconds: number, periodSeconds: number): ContextGate {
  if (!isValidSchedule(sampleSeconds, periodSeconds)) {
    throw new RangeError(
      `sampleSeconds must be at least 1 and less than periodSeconds, but they are ${sampleSeconds} and ${periodSeconds}`,
    );
  }
  const [sampleFrames, periodFrames] = [sampleSeconds, periodSeconds].map(toFrames);
  const isClosed: ContextGate = (_, seconds) => toFrames(seconds) % periodFrames >= sampleFrames;
  isClosed.getReopenSeconds = (seconds) =>
    ((Math.floor(toFrames(seconds) / periodFrames) + 1) * periodFrames) / FRAMES_PER_SECOND;
  return isClosed;
}
