import { FRAME_SAMPLES, FRAMES_PER_SECOND, SAMPLE_RATE } from '../../dsp/grid.ts';
import { decimate } from '../../dsp/level.ts';
import { SampleQueue } from '../../dsp/sample-queue.ts';
import { CLOSED, CommandQueue, PROBE_RATE, type Device, type RateCommand } from '../../streams/device.ts';
import { createGap, getBlockStart, type AudioBlock, type Signals, type SourceMessage } from '../../streams/messages.ts';
import type { Actor } from '../../streams/stage.ts';
import { describeUnavailableSignals, type ContextGate } from './context.ts';
import type { GateOptions } from './options.ts';
import type { OutputBuffer } from './output-buffer.ts';
import type { GatePolicy, RateSchedule } from './policy.ts';

/** A policy's command applies this long after the audio that caused it, which gives it time to reach a device. */
export const COMMAND_DELAY_FRAMES = 2;

/** Applies the context gates and a policy to a device's messages, one 100 ms frame at a time. */
export class GateActor implements Actor<SourceMessage, SourceMessage> {
  private readonly device: Pick<Device, 'command'>;
  private readonly policy: GatePolicy;
  private readonly closeWhen: readonly ContextGate[];
  private readonly onWarning: GateOptions['onWarning'];
  private readonly output: OutputBuffer;
  private readonly commands = new CommandQueue();
  private signals: Signals = {};
  private lastWarning?: string;
  /** Whether a context gate is closed. It is undefined before the first message. */
  private isBlocked?: boolean;
  /** When the device has been commanded to reopen, in seconds on the timeline. */
  private reopenSeconds = Infinity;
  /** The samples so far of the current 100 ms frame. */
  private readonly frame = new SampleQueue();
  /** The block in progress, and the index of its next sample. */
  private block!: AudioBlock;
  private offset = 0;
  /** Resolves when the policy's answer to the last frame has been applied. */
  private decision?: Promise<void>;

  constructor(device: Pick<Device, 'command'>, policy: GatePolicy, output: OutputBuffer, options: GateOptions) {
    this.device = device;
    this.policy = policy;
    this.output = output;
    this.closeWhen = options.closeWhen ?? [];
    this.onWarning = options.onWarning;
  }

  get isSynchronous(): boolean {
    return this.output.isSynchronous;
  }

  get isSuspended(): boolean {
    return this.decision !== undefined;
  }

  get isBuffering(): boolean {
    return this.output.hasAudio;
  }

  receive(message: SourceMessage): SourceMessage[] {
    switch (message.type) {
      case 'recording':
        return [...this.output.flush(), message];
      case 'signals':
        this.updateSignals(message.signals);
        this.applyContextGates(message.start);
        return [...this.output.drain(), message];
      case 'gap':
        this.frame.take();
        this.applyContextGates(message.end);
        this.output.addGap(message);
        return this.output.takeCompleted();
      case 'audio':
        // A source with no audio starts its timeline with an empty block.
        if (message.samples.length === 0) {
          this.applyContextGates(getBlockStart(message));
          return [...this.output.drain(), message];
        }
        [this.block, this.offset] = [message, 0];
        return this.processBlock();
    }
  }

  async resume(): Promise<SourceMessage[]> {
    this.output.confirmDelivery();
    await this.decision;
    this.decision = undefined;
    return this.processBlock();
  }

  drain(): SourceMessage[] {
    return this.output.drain();
  }

  flush(): SourceMessage[] {
    return this.output.flush();
  }

  private updateSignals(signals: Signals): void {
    this.signals = signals;
    const warning = describeUnavailableSignals(this.closeWhen, signals);
    if (warning !== undefined && warning !== this.lastWarning) this.onWarning?.(warning);
    this.lastWarning = warning;
  }

  /** Returns early when the policy has to wait, since it may be waiting for the results of this output. */
  private processBlock(): SourceMessage[] {
    const { block } = this;
    const frameLength = block.rate / FRAMES_PER_SECOND;
    while (this.offset < block.samples.length && !this.decision) {
      const startSample = block.startSample + this.offset;
      const samples = block.samples.subarray(this.offset, this.offset + frameLength - (startSample % frameLength));
      this.offset += samples.length;
      this.processChunk(samples, startSample, frameLength);
    }
    // `resume` reports a failure, unless the subscription ends first.
    this.decision?.catch(() => {});
    return this.decision ? this.output.drain() : this.output.takeCompleted();
  }

  /** `samples` lies within one frame of `frameLength` samples. */
  private processChunk(samples: Float32Array, startSample: number, frameLength: number): void {
    const { source, rate, live } = this.block;
    const endSample = startSample + samples.length;
    const [start, end] = [startSample / rate, endSample / rate];
    this.applyContextGates(start);
    const commandedRate = this.isBlocked ? CLOSED : this.commands.getRateAt(Math.round(start * SAMPLE_RATE));
    const isOpen = commandedRate === SAMPLE_RATE && rate !== PROBE_RATE;
    if (isOpen) this.output.addAudio({ type: 'audio', source, samples, rate, startSample, live });
    else this.output.addGap(createGap(source, start, end, 'gated'));

    // An incomplete frame is copied, since detection may free its block.
    const isComplete = endSample % frameLength === 0;
    this.frame.push(isComplete ? samples : samples.slice());
    if (!isComplete) return;
    const frame = this.frame.take();
    if (commandedRate === CLOSED || frame.length !== frameLength) return;
    const applySchedule = (schedule?: RateSchedule): void =>
      schedule && this.sendCommands(Math.round(end * FRAMES_PER_SECOND) + COMMAND_DELAY_FRAMES, schedule);
    const schedule = this.policy.processFrame({
      end,
      probe: decimate(frame, rate / PROBE_RATE),
      samples: isOpen ? upsampleFrame(frame, rate) : undefined,
    });
    if (schedule instanceof Promise) this.decision = schedule.then(applySchedule);
    else applySchedule(schedule);
  }

  /** Context gates protect privacy, so their commands apply without `COMMAND_DELAY_FRAMES`. */
  private applyContextGates(seconds: number): void {
    const isBlocked = this.isClosedAt(seconds);
    const reopenSeconds = isBlocked ? this.findReopenSeconds(seconds) : Infinity;
    if (isBlocked === this.isBlocked && reopenSeconds === this.reopenSeconds) return;
    [this.isBlocked, this.reopenSeconds] = [isBlocked, reopenSeconds];

    const frameIndex = Math.floor(seconds * FRAMES_PER_SECOND + 1e-6);
    const closedSeconds = reopenSeconds - frameIndex / FRAMES_PER_SECOND;
    if (!isBlocked) this.sendCommands(frameIndex, [[this.policy.restart()]]);
    else if (closedSeconds === Infinity) this.sendCommands(frameIndex, [[CLOSED]]);
    else this.sendCommands(frameIndex, [[CLOSED, closedSeconds], [this.policy.restart()]]);
  }

  private isClosedAt(seconds: number): boolean {
    return this.closeWhen.some((isClosed) => isClosed(this.signals, seconds));
  }

  /** A closed device may report only every 30 s, so a reopening that is known in advance is commanded in advance. */
  private findReopenSeconds(seconds: number): number {
    const closedGates = this.closeWhen.filter((isClosed) => isClosed(this.signals, seconds));
    const reopenSeconds = Math.max(...closedGates.map((closed) => closed.getReopenSeconds?.(seconds) ?? Infinity));
    return reopenSeconds < Infinity && !this.isClosedAt(reopenSeconds) ? reopenSeconds : Infinity;
  }

  private sendCommands(firstFrameIndex: number, schedule: RateSchedule): void {
    let frameIndex = firstFrameIndex;
    const commands = schedule.map(([rate, seconds = 0]): RateCommand => {
      const atSample = frameIndex * FRAME_SAMPLES;
      frameIndex += Math.round(seconds * FRAMES_PER_SECOND);
      return { atSample, rate };
    });
    this.commands.command(commands);
    this.device.command(commands);
  }
}

/** Brings a frame from an 8 kHz device to 16 kHz by sample-and-hold, which is enough for speech detection. */
function upsampleFrame(samples: Float32Array, rate: number): Float32Array {
  if (rate === SAMPLE_RATE) return samples;
  return Float32Array.from({ length: FRAME_SAMPLES }, (_, i) => samples[Math.floor((i * rate) / SAMPLE_RATE)]);
}
