import { SAMPLE_RATE } from '../dsp/grid.ts';

/** A change this large between the wall clock and the monotonic clock is a suspend or a clock step. */
const MIN_STEP_MS = 2_000;
/** Clock times are corrected only when they are further off than this, so that jitter does not move them. */
const TOLERANCE_MS = 100;
/** The largest fraction of elapsed time by which drift is corrected. */
const MAX_SLEW_RATIO = 0.02;
/** The smallest lag of the packets in an interval this long is drift, and the rest is transport delay. */
const DRIFT_INTERVAL_MS = 10_000;

const readWallOffsetMs = (): number => Date.now() - performance.now();

/**
 * Relates a live timeline to the host's clocks. The timeline advances with the device's samples, with the monotonic
 * clock between them, and with the wall clock across a suspend, during which the monotonic clock stops.
 */
export class TimelineClock {
  /** The wall-clock time that position 0 maps to, in ms since 1970. It follows drift and backward clock steps. */
  startMs = Date.now();
  private readonly speed: number;
  /** The monotonic time of position 0. */
  private originMs = performance.now();
  private wallOffsetMs = readWallOffsetMs();
  private hasAudio = false;
  private interval = { startMs: this.originMs, minLagMs: Infinity };

  /** Starts the timeline now. `speed` is the multiple of real time at which a simulated device runs. */
  constructor(speed: number) {
    this.speed = speed;
  }

  /** The current position on the timeline, in samples at 16 kHz. */
  get position(): number {
    return Math.round(((performance.now() - this.originMs) * this.speed * SAMPLE_RATE) / 1000);
  }

  /**
   * Applies any step of the wall clock since the last call. A forward step advances the timeline.
   *
   * @returns Whether the step was forward, which means that the host was suspended.
   */
  applyWallClockStep(): boolean {
    const wallOffsetMs = readWallOffsetMs();
    const stepMs = wallOffsetMs - this.wallOffsetMs;
    this.wallOffsetMs = wallOffsetMs;
    if (stepMs >= MIN_STEP_MS) this.originMs -= stepMs;
    if (stepMs <= -MIN_STEP_MS) this.startMs += stepMs;
    return stepMs >= MIN_STEP_MS;
  }

  /** Follows the device's sample clock, given the position at which a packet that has just arrived ends. */
  followDevice(endPosition: number): void {
    const lagMs = (1000 * (this.position - endPosition)) / SAMPLE_RATE / this.speed;
    if (lagMs < 0 || !this.hasAudio) this.originMs += lagMs;
    if (!this.hasAudio) this.startMs += lagMs * this.speed;
    this.interval.minLagMs = Math.min(this.interval.minLagMs, this.hasAudio ? Math.max(0, lagMs) : 0);
    this.hasAudio = true;

    if (performance.now() - this.interval.startMs < DRIFT_INTERVAL_MS) return;
    this.originMs += Math.min(this.interval.minLagMs, MAX_SLEW_RATIO * DRIFT_INTERVAL_MS);
    this.interval = { startMs: performance.now(), minLagMs: Infinity };
  }

  /** Moves `startMs` toward the wall clock, given the time since the last call. */
  slewToWallClock(elapsedMs: number): void {
    const errorMs = this.originMs + this.wallOffsetMs - this.startMs;
    if (this.speed !== 1 || Math.abs(errorMs) <= TOLERANCE_MS) return;
    this.startMs += Math.sign(errorMs) * Math.min(Math.abs(errorMs), MAX_SLEW_RATIO * elapsedMs);
  }
}
