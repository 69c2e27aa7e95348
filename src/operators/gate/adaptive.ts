import { quantile } from '../../dsp/arrays.ts';
import { FRAMES_PER_SECOND, FRAMES_PER_TOKEN, SAMPLE_RATE, STEP_FRAMES } from '../../dsp/grid.ts';
import { measureDifferenceDbfs } from '../../dsp/level.ts';
import { resolveModel, type ModelOptions } from '../../models/model.ts';
import { CLOSED, PROBE_RATE, type MicrophoneRate } from '../../streams/device.ts';
import type { GateFrame, GatePolicy, GatePolicyFactory, RateSchedule } from './policy.ts';
import type { OpenFrame, SpeechMonitor } from './speech-monitor.ts';

// `npm run bench:power` measures these values on simulated days.

/** The noise floor is a low quantile of this many of the last frames. */
const FLOOR_FRAMES = 100;
/** A sound opens the gate from this far above the floor. */
const TRIGGER_DB = 7;
/** The margin in dB above the last false trigger that is needed to reopen the gate, and how fast it decays. */
const RETRIGGER_DB = 2;
const RETRIGGER_DB_PER_SECOND = 0.05;
/** A sound within this many dB of the wearer's usual level always triggers. */
const NEAR_WEARER_DB = 9;
const WEARER_LEVEL_COUNT = 100;

/** The first analysis after opening comes soon, since most sounds are not speech. */
const FIRST_ANALYSIS_FRAMES = 2 * FRAMES_PER_TOKEN;
/** An analysis finds a speaker who has this many frames in it. */
const MIN_SPEECH_FRAMES = 3;
/** The gate stays open this long after the wearer has spoken, or after a frame that is in a conversation. */
const WEARER_HOLD_SECONDS = 12;
const CONVERSATION_HOLD_SECONDS = 15;
/** For this long after the wearer has spoken, it also stays open through anyone's speech and pauses of this length. */
const PARTNER_HOLD_SECONDS = 60;
const PAUSE_SECONDS = 6;
/** When someone else speaks first, the wearer has this long to reply. */
const REPLY_TIMEOUT_SECONDS = 7;

/** After this long with no trigger, the microphone closes between probes. */
const IDLE_TIMEOUT_SECONDS = 5;
const SLEEP_SECONDS = 0.6;

/**
 * The default gate policy. It probes at 4 kHz for a sound above the noise floor, and sleeps between probes when there
 * is none. Once open it asks the model who speaks, and closes unless the wearer takes part. Every level is relative,
 * so the gain does not matter.
 */
export function adaptivePolicy(options: ModelOptions = {}): GatePolicyFactory {
  return async (services) => new AdaptivePolicy(await services.createSpeechMonitor(await resolveModel(options)));
}

function pushBounded(values: number[], value: number, maxLength: number): void {
  if (values.push(value) > maxLength) values.shift();
}

class AdaptivePolicy implements GatePolicy {
  private readonly monitor: SpeechMonitor;
  private readonly recentLevelsDb: number[] = [];
  private readonly wearerLevelsDb: number[] = [];
  private nearWearerDb = Infinity;
  /** Since the gate opened, or the wearer last spoke. */
  private otherLevelsDb: number[] = [];
  private falseTrigger = { levelDb: -Infinity, time: 0 };
  /** The frames that are not analyzed yet. */
  private frames: (OpenFrame & { levelDb: number })[] = [];
  private analysisFrames = FIRST_ANALYSIS_FRAMES;
  private lastOpenFrameEnd = -Infinity;
  private isOpen = false;
  private switchTime = 0;
  private sleepTime = -Infinity;
  private wearerTime = -Infinity;
  private speechTime = -Infinity;
  private holdEnd = -Infinity;

  constructor(monitor: SpeechMonitor) {
    this.monitor = monitor;
  }

  restart(): MicrophoneRate {
    this.isOpen = false;
    return PROBE_RATE;
  }

  processFrame({ end, probe, samples }: GateFrame): RateSchedule | undefined | Promise<RateSchedule | undefined> {
    const levelDb = measureDifferenceDbfs(probe);
    pushBounded(this.recentLevelsDb, levelDb, FLOOR_FRAMES);
    if (!this.isOpen) return this.checkTrigger(end, levelDb);
    if (!samples) return undefined;
    if (end - this.lastOpenFrameEnd > 1.5 / FRAMES_PER_SECOND) this.frames = [];
    this.lastOpenFrameEnd = end;
    const isDue = this.frames.push({ end, samples, levelDb }) >= this.analysisFrames;
    return isDue && this.monitor.isAnalysisComplete(end) ? this.analyzeFrames(end) : undefined;
  }

  private checkTrigger(now: number, levelDb: number): RateSchedule | undefined {
    const retriggerDb = this.falseTrigger.levelDb - RETRIGGER_DB_PER_SECOND * (now - this.falseTrigger.time);
    const isLoudEnough =
      levelDb > Math.min(retriggerDb, this.nearWearerDb) && levelDb > quantile(this.recentLevelsDb, 0.3) + TRIGGER_DB;
    // With no floor to compare with yet, the gate opens.
    if (isLoudEnough || this.recentLevelsDb.length === 1) {
      [this.isOpen, this.switchTime, this.otherLevelsDb, this.analysisFrames] = [true, now, [], FIRST_ANALYSIS_FRAMES];
      return [[SAMPLE_RATE]];
    }
    if (now - this.switchTime < IDLE_TIMEOUT_SECONDS || now - this.sleepTime < SLEEP_SECONDS) return undefined;
    this.sleepTime = now;
    return [[CLOSED, SLEEP_SECONDS], [PROBE_RATE]];
  }

  private async analyzeFrames(now: number): Promise<RateSchedule | undefined> {
    const { wearer, anyone, conversationScore } = await this.monitor.analyze(this.frames);
    const frames = this.frames.splice(0, wearer.length);
    const findLastTime = (flags: boolean[], previous: number): number =>
      flags.filter(Boolean).length < MIN_SPEECH_FRAMES ? previous : frames[flags.lastIndexOf(true)].end;

    this.speechTime = findLastTime(anyone, this.speechTime);
    const wearerTime = findLastTime(wearer, this.wearerTime);
    const levelsDb = frames.map(({ levelDb }) => levelDb);
    if (wearerTime > this.wearerTime) {
      pushBounded(
        this.wearerLevelsDb,
        quantile(
          levelsDb.filter((_, frame) => wearer[frame]),
          0.8,
        ),
        WEARER_LEVEL_COUNT,
      );
      this.nearWearerDb = quantile(this.wearerLevelsDb, 0.6) - NEAR_WEARER_DB;
      [this.wearerTime, this.otherLevelsDb] = [wearerTime, levelsDb.slice(wearer.lastIndexOf(true) + 1)];
    } else this.otherLevelsDb.push(...levelsDb);

    this.holdEnd = Math.max(
      this.holdEnd,
      this.wearerTime + WEARER_HOLD_SECONDS,
      conversationScore > 0.5 ? this.speechTime + CONVERSATION_HOLD_SECONDS : -Infinity,
      Math.min(this.wearerTime + PARTNER_HOLD_SECONDS, this.speechTime + PAUSE_SECONDS),
      this.speechTime > this.switchTime
        ? Math.min(this.switchTime + REPLY_TIMEOUT_SECONDS, this.speechTime + PAUSE_SECONDS)
        : -Infinity,
    );
    // Nothing can close the gate before the hold ends, so the audio until then is analyzed in one call.
    this.analysisFrames =
      Math.max(1, Math.ceil(((this.holdEnd - now) * FRAMES_PER_SECOND) / STEP_FRAMES)) * STEP_FRAMES;
    if (now < this.holdEnd) return undefined;
    this.falseTrigger = { levelDb: (quantile(this.otherLevelsDb, 0.97) ?? -Infinity) + RETRIGGER_DB, time: now };
    [this.isOpen, this.switchTime] = [false, now];
    return [[PROBE_RATE]];
  }
}
