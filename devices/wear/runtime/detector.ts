import { describeError } from '../../../src/common/errors.ts';
import type { Duplex } from '../../../src/devices/watch/frames.ts';
import { describeUnavailableSignals } from '../../../src/operators/gate/context.ts';
import { createGates, type GateSettings } from '../../../src/operators/gate/settings.ts';
import { createPipeline } from '../../../src/operators/pipeline.ts';
import { AppConnection } from './app-connection.ts';
import { createCaptureDevice } from './capture-device.ts';
import { restoreModel } from './engine.ts';
import { OffsetClock } from './offset-clock.ts';
import { planRun } from './recovery.ts';
import type { FileReader } from './snapshot.ts';

/**
 * Runs the pipeline on the audio that the app captures, and sends it the events, until the app stops it.
 *
 * @param link - Carries the frames to and from the app.
 * @returns Whether the run ended without an error. An error is sent to the app.
 */
export async function runDetector(link: Duplex, readFile: FileReader): Promise<boolean> {
  const app = new AppConnection(link);
  try {
    const model = await restoreModel(readFile);
    const { history, source, timezone, nowMs, settings } = await app.waitForStart();
    const { closingEvents, originMs, leadingGap } = planRun(history, source, nowMs, app.getUtcOffsetMs());
    for (const event of closingEvents) app.sendEvent(event);

    const clock = new OffsetClock(originMs, () => app.getUtcOffsetMs(), timezone);
    const gates = createGates({ gate: true, ...(JSON.parse(settings || '{}') as GateSettings) }, { model, clock });
    const contextGates = gates?.closeWhen ?? [];
    let problem = '';
    await createPipeline(
      { source: createCaptureDevice(app, leadingGap, contextGates), gates },
      {
        model,
        clock,
        onSourceMessage(message) {
          if (message.type !== 'signals') return;
          const current = describeUnavailableSignals(contextGates, message.signals) ?? '';
          if (current !== problem) app.sendProblem((problem = current));
        },
      },
    ).forEach((event) => app.sendEvent(event));
    return true;
  } catch (error) {
    app.sendProblem(describeError(error));
    return false;
  } finally {
    app.commitEvents();
  }
}
