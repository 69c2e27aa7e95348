import type { Model } from '../../models/model.ts';
import type { MicrophoneRate } from '../../streams/device.ts';
import type { SpeechMonitor } from './speech-monitor.ts';

/** 100 ms of audio. */
export interface GateFrame {
  /** When it ends, in seconds on the timeline. */
  end: number;
  /** At 4 kHz, whatever the microphone's rate, so that levels compare across a switch. */
  probe: Float32Array;
  /** At 16 kHz, while the gate is open. */
  samples?: Float32Array;
}

/** A sequence of rates, each with its duration in seconds. The last applies indefinitely. */
export type RateSchedule = readonly (readonly [rate: MicrophoneRate, seconds?: number])[];

/** Selects a microphone's rate from the frames so far. */
export interface GatePolicy {
  /**
   * Resets the policy, and returns its initial rate. It is also called after the microphone was closed for another
   * reason.
   */
  restart(): MicrophoneRate;
  processFrame(frame: GateFrame): RateSchedule | undefined | Promise<RateSchedule | undefined>;
}

/** What a gate offers its policy. A factory that wraps another passes it on. */
export interface GateServices {
  /** @internal Starts to detect speech in the gate's output. */
  createSpeechMonitor(model: Model): Promise<SpeechMonitor>;
}

/** Creates the policy for one subscription. */
export type GatePolicyFactory = (services: GateServices) => GatePolicy | Promise<GatePolicy>;
