import { map, Observable, Subject, tap, type MonoTypeOperatorFunction } from 'rxjs';
import { SAMPLE_RATE } from '../../dsp/grid.ts';
import { resolveModel, type Model } from '../../models/model.ts';
import { CLOSED, type Device } from '../../streams/device.ts';
import type { SourceMessage } from '../../streams/messages.ts';
import { takeOwnership } from '../../streams/sample-ownership.ts';
import { stage } from '../../streams/stage.ts';
import { fft } from '../fft.ts';
import { fsd } from '../fsd.ts';
import { fusion } from '../fusion/fusion.ts';
import type { TokenReport } from '../fusion/streaming-fusion.ts';
import { resample } from '../resample.ts';
import { window } from '../window.ts';
import { GateActor } from './actor.ts';
import type { GateOptions } from './options.ts';
import { OutputBuffer } from './output-buffer.ts';
import type { GatePolicyFactory } from './policy.ts';
import { createWindowMonitor, StreamingMonitor, type SpeechMonitor } from './speech-monitor.ts';

const createOpenPolicy: GatePolicyFactory = () => ({ restart: () => SAMPLE_RATE, processFrame: () => undefined });

/**
 * Commands a device's rate, and passes on only the audio that it was commanded to record at 16 kHz. All other time
 * becomes `gated` gaps, whether or not the device can change rate or close.
 *
 * @param device - Receives the commands. The operator must follow it directly in the pipe.
 */
export function gate(device: Pick<Device, 'command'>, options: GateOptions): MonoTypeOperatorFunction<SourceMessage> {
  return (input) =>
    new Observable((subscriber) => {
      const output = new OutputBuffer();
      const passed = new Subject<SourceMessage>();

      async function createSpeechMonitor(model: Model): Promise<SpeechMonitor> {
        if (model.kind === 'window') return createWindowMonitor(model);
        output.isSynchronous = true;
        const { detection } = options;
        if (detection && (await resolveModel(detection)) === model)
          return new StreamingMonitor(output, detection.reports);
        const reports = new Subject<TokenReport>();
        const own = { model, adaptiveSteps: true, onTokens: (report: TokenReport) => reports.next(report) };
        const results = passed.pipe(resample(), window(own), fft(own), fsd(own), fusion(own));
        subscriber.add(results.subscribe({ error: (error: unknown) => subscriber.error(error) }));
        return new StreamingMonitor(output, reports);
      }

      const createActor = async (): Promise<GateActor> =>
        new GateActor(device, await (options.policy ?? createOpenPolicy)({ createSpeechMonitor }), output, options);
      // Nothing is recorded until the context gates have been evaluated on the device's first message.
      device.command([{ atSample: 0, rate: CLOSED }]);
      // In lockstep, an unpaced replay cannot run past a command.
      const gated = input.pipe(map(takeOwnership), stage('gate', createActor, { ...options, lockstep: true }));
      return gated.pipe(tap((message) => passed.next(message))).subscribe(subscriber);
    });
}
