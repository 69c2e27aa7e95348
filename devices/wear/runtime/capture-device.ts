import type { GapEvent } from '../../../src/common/events.ts';
import { MuteDetector } from '../../../src/devices/mute-detector.ts';
import { FRAME_SAMPLES, FRAMES_PER_SECOND, SAMPLE_RATE } from '../../../src/dsp/grid.ts';
import type { ContextGate } from '../../../src/operators/gate/context.ts';
import { COMMAND_DELAY_FRAMES } from '../../../src/operators/gate/actor.ts';
import { CLOSED, CommandQueue, PROBE_RATE, type Device, type MicrophoneRate } from '../../../src/streams/device.ts';
import { createEmptyBlock, createGap, type Signals, type SourceMessage } from '../../../src/streams/messages.ts';
import { markImmutable } from '../../../src/streams/sample-ownership.ts';
import { source } from '../../../src/streams/source.ts';
import type { AppConnection, CaptureRequest } from './app-connection.ts';

/**
 * The most frames in one request, by rate. Waking up costs more than a frame's work, so each is as long as it can be.
 * No command that a probe causes applies before the probe's end. At the full rate one can, and the gate then uses
 * the remaining frames as probes.
 */
const MAX_FRAME_COUNTS: Record<MicrophoneRate, number> = {
  [CLOSED]: FRAMES_PER_SECOND,
  [PROBE_RATE]: COMMAND_DELAY_FRAMES + 1,
  [SAMPLE_RATE]: FRAMES_PER_SECOND,
};

/**
 * Creates a device that requests its audio from the app, and gives the events that `replayDevice` gives for the same
 * audio. No request extends into a time at which one of `gates` is closed.
 *
 * @param leadingGap - The time from the start of the run until the app began to count. It may be empty.
 */
export function createCaptureDevice(app: AppConnection, leadingGap: GapEvent, gates: readonly ContextGate[]): Device {
  const name = leadingGap.source;
  const commands = new CommandQueue();
  const needsWifi = gates.some(({ signalName }) => signalName === 'wifi');
  const deviceOffset = Math.round(leadingGap.end * SAMPLE_RATE);
  let position = 0;

  function advanceTo(endSample: number, reason: GapEvent['reason']): GapEvent {
    const start = position / SAMPLE_RATE;
    position = endSample;
    return createGap(name, start, endSample / SAMPLE_RATE, reason);
  }

  function planRequest(signals: Signals): CaptureRequest {
    const isClosedAt = (frameIndex: number): boolean =>
      gates.some((isClosed) => isClosed(signals, (position + frameIndex * FRAME_SAMPLES) / SAMPLE_RATE));
    const isContextClosed = isClosedAt(0);
    const commandedRate = commands.getRateAt(position);
    const rate = isContextClosed ? CLOSED : commandedRate;
    const framesToNextCommand = Math.ceil((commands.nextSample - position) / FRAME_SAMPLES);
    const maxFrameCount = rate === commandedRate ? Math.min(MAX_FRAME_COUNTS[rate], framesToNextCommand) : 1;
    let frameCount = 1;
    while (frameCount < maxFrameCount && (rate === CLOSED || !isClosedAt(frameCount))) frameCount++;
    return { rate, frameCount, isContextClosed, needsWifi };
  }

  async function* captureMessages(): AsyncGenerator<SourceMessage> {
    const muteDetector = new MuteDetector();
    let signals: Signals = app.signals;
    let previousRate: number = CLOSED;
    yield { type: 'signals', source: name, start: 0, signals };
    yield deviceOffset > 0 ? advanceTo(deviceOffset, leadingGap.reason) : createEmptyBlock(name);

    for (let reply; (reply = await app.capture(planRequest(signals)));) {
      if ('reason' in reply) {
        yield advanceTo(reply.endSample + deviceOffset, reply.reason);
      } else {
        const { rate, samples } = reply;
        const start = reply.deviceSample + deviceOffset;
        // The recorder takes time to open at a new rate. At an unchanged rate, a jump is an overrun.
        if (start > position) yield advanceTo(start, rate === previousRate ? 'dropped' : 'gated');
        const asGap = advanceTo(start + (samples.length * SAMPLE_RATE) / rate, 'muted');
        const block = { samples: markImmutable(samples), rate, startSample: (start * rate) / SAMPLE_RATE };
        yield muteDetector.isMutedAfter(samples, rate) ? asGap : { type: 'audio', source: name, ...block, live: true };
      }
      previousRate = 'reason' in reply ? CLOSED : reply.rate;
      if (app.signals === signals) continue;
      signals = app.signals;
      yield { type: 'signals', source: name, start: position / SAMPLE_RATE, signals };
    }
  }

  return Object.assign(source(captureMessages), {
    abilities: { changesRate: true, closes: true },
    command: commands.command.bind(commands),
  });
}
