import type { Command } from 'commander';
import { from, map, type Observable } from 'rxjs';
import { Clock } from '../../../common/clock.ts';
import { InputError } from '../../../common/errors.ts';
import type { TalkspanEvent } from '../../../common/events.ts';
import type { LinkStatus, LiveDevice } from '../../../devices/live.ts';
import { followWatch } from '../../../devices/watch/subscription.ts';
import type { DetectOptions } from '../../../operators/detect.ts';
import { createPipeline } from '../../../operators/pipeline.ts';
import type { Service } from '../../../service/service.ts';
import { createInterruptSignal, scheduleExit } from '../../interrupt.ts';
import { loadDetectOptions } from '../../options/detection.ts';
import { createGateOptions, listRequiredSignals, loadSignals } from '../../options/gates.ts';
import { runOrUsageError } from '../../options/parsers.ts';
import { openSource, parseSource, type SourceName } from '../../options/sources.ts';
import { logLinkStatus, openWatchTransport } from '../../options/watch.ts';
import { selectFormat } from '../../output/events.ts';
import { checkListenFlags, checkOnWatchFlags, type ListenFlags } from './flags.ts';
import { openOutputs } from './outputs.ts';

export async function runListen(name: string, flags: ListenFlags, command: Command): Promise<void> {
  const source =
    parseSource(name) ??
    command.error(`error: the source is one of microphone, adb[:SERIAL], ble[:ID] and replay:FILE, not "${name}"`);
  runOrUsageError(command, () => checkListenFlags(source, flags));
  if (flags.onWatch) runOrUsageError(command, () => checkOnWatchFlags(source, command));
  const speech = flags.serve === undefined ? flags.speech : true;
  const options = flags.onWatch ? {} : await loadDetectOptions({ ...flags, speech }, selectFormat(flags));

  const stop = new AbortController();
  const { fanOut, service } = await openOutputs(name, flags, options, stop);
  createInterruptSignal({ isOrdinary: true }).addEventListener('abort', () => stop.abort());
  try {
    const events = flags.onWatch
      ? from(readWatchEvents(source, service, stop.signal))
      : await createEventStream(source, flags, command, { options, service, signal: stop.signal });
    await events.forEach((event) => fanOut.write(event));
  } finally {
    await fanOut.close();
    scheduleExit();
  }
}

async function* readWatchEvents(
  source: SourceName,
  service: Service | undefined,
  signal: AbortSignal,
): AsyncGenerator<TalkspanEvent> {
  function onStatus(status: LinkStatus): void {
    service?.setConnected(status.connected);
    logLinkStatus(source.name, status);
  }
  const transport = await openWatchTransport(source);
  try {
    yield* followWatch(transport, { signal, onStatus });
  } catch (error) {
    throw new InputError(source.name, error);
  } finally {
    transport.close();
  }
}

async function createEventStream(
  source: SourceName,
  flags: ListenFlags,
  command: Command,
  { options, service, signal }: { options: DetectOptions; service?: Service; signal: AbortSignal },
): Promise<Observable<TalkspanEvent>> {
  const { start, timezone } = flags;
  const isReplay = source.kind === 'replay';
  const clock = runOrUsageError(command, () =>
    start === undefined ? Clock.following(() => device.startMs(), timezone) : Clock.startingAt(start, timezone),
  );
  const device: LiveDevice = await openSource(source, {
    signal,
    signals: isReplay ? await loadSignals(source.id!, flags) : undefined,
    onConnected: (connected) => service?.setConnected(connected),
  });
  // Of the live sources only the watch can change rate, and only the watch reports signals.
  if (listRequiredSignals(flags).length > 0 && !device.abilities.changesRate) {
    command.error(
      `error: ${source.name} does not report Wi-Fi, being worn or activity, so that gate could never close`,
    );
  }
  // Quiet hours in a recording refer to the time at which it was made, not to the time of the replay.
  const gateClock = isReplay && start === undefined ? undefined : clock;
  const gates = runOrUsageError(command, () =>
    createGateOptions(flags, options.model, gateClock, !isReplay && device.abilities.changesRate),
  );
  return createPipeline(
    { source: device, gates },
    { ...options, clock, metrics: service?.metrics, onSourceMessage: (message) => service?.observe(message) },
  ).pipe(map((event) => (event.type === 'end' && signal.aborted ? { ...event, interrupted: true } : event)));
}
