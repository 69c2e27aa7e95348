import { defer, identity, map, Subject, tap, type Observable } from 'rxjs';
import type { BeginEvent, TalkspanEvent } from '../common/events.ts';
import type { Device } from '../streams/device.ts';
import type { SourceMessage } from '../streams/messages.ts';
import { isExclusive, markExclusive } from '../streams/sample-ownership.ts';
import { detect, type DetectOptions } from './detect.ts';
import type { TokenReport } from './fusion/streaming-fusion.ts';
import { gate } from './gate/gate.ts';
import type { GateOptions } from './gate/options.ts';
import { stamp, type EventClock } from './stamp.ts';

/** A source, and the gates that command it if it is a device. */
export type PipelineInput =
  { source: Observable<SourceMessage>; gates?: undefined } | { source: Device; gates: GateOptions | undefined };

/** The options of {@link createPipeline}. */
export interface PipelineOptions extends DetectOptions {
  /** Gives events their `at` field. */
  clock?: EventClock;
  /** Goes into the `begin` event. */
  participant?: string;
  /** The options of the source that affect results, such as a channel. They go into the `begin` event. */
  sourceOptions?: Record<string, unknown>;
  /** Observes each message that passes the gates. */
  onSourceMessage?: (message: SourceMessage) => void;
}

/** Composes the pipeline of every command: gates, detection and clock times. A gate's policy and detection share one run of the model. */
export function createPipeline({ source, gates }: PipelineInput, options: PipelineOptions): Observable<TalkspanEvent> {
  const { clock, participant, sourceOptions, onSourceMessage, metrics } = options;
  const setOptions = Object.entries({ ...sourceOptions, ...gates?.description }).filter(
    ([, value]) => value !== undefined,
  );
  const completeBegin = (begin: BeginEvent): BeginEvent => ({
    ...begin,
    options: { ...begin.options, ...Object.fromEntries(setOptions) },
    ...(participant !== undefined && { participant }),
  });
  return defer(() => {
    const reports = new Subject<TokenReport>();
    return source.pipe(
      gates ? gate(source, { ...gates, metrics, detection: { model: options.model, reports } }) : identity,
      isExclusive(source) ? markExclusive : identity,
      onSourceMessage ? tap(onSourceMessage) : identity,
      detect({ ...options, onTokens: (report) => reports.next(report) }),
      clock ? stamp(clock) : identity,
      map((event) => (event.type === 'begin' ? completeBegin(event) : event)),
    );
  });
}
