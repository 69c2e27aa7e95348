import { tap, type Observable, type OperatorFunction } from 'rxjs';
import type { TalkspanEvent } from '../common/events.ts';
import { getBlockEnd, getBlockStart, type SourceMessage } from '../streams/messages.ts';
import type { Actor, StageOptions } from '../streams/stage.ts';
import { WorkTimer } from './work-timer.ts';

/** A message of the source. */
export interface SourceBlock {
  index: number;
  /** Seconds on the timeline. */
  start: number;
  end: number;
  /** When it entered the pipeline, by `performance.now()`. */
  arrivalMs: number;
}

/** The start of a call, which identifies it. */
export interface CallStart {
  stage: string;
  /** By `performance.now()`. */
  startMs: number;
}

/** One call of a stage's actor. */
export interface StageCall extends CallStart {
  /** The `type` of the message, or `drain`, `resume` or `flush`. */
  type: string;
  endMs: number;
  /** The time for which the stage's own code ran. */
  workMs: number;
  /** The time for which the message waited in the mailbox. */
  queueMs: number;
  /** The number of messages in the mailbox behind it. */
  queued: number;
  /** The block whose arrival caused the call. It is undefined if the end of the input did. */
  block?: SourceBlock;
  /** The calls of the previous stage that produced the message, including those that only buffered their input. */
  causes: readonly CallStart[];
}

export interface PipelineObserver {
  onCall?(call: StageCall): void;
  /** `block` is the one whose arrival caused the event, and is undefined if the end of the input did. */
  onEvent?(event: TalkspanEvent, block?: SourceBlock): void;
}

type Metrics = NonNullable<StageOptions['metrics']>;
type Provenance = Pick<StageCall, 'block' | 'causes'>;

/**
 * Runs a linear chain of stages to completion, and reports each call and event with the block that caused it.
 *
 * @param drainsOnPause - If false, a pause in the input does not end a batch, so every run has the same messages.
 */
export async function profilePipeline(
  input: Observable<SourceMessage>,
  createOperator: (metrics: Metrics) => OperatorFunction<SourceMessage, TalkspanEvent>,
  observer: PipelineObserver,
  drainsOnPause = true,
): Promise<void> {
  using timer = new WorkTimer();
  // Mailboxes preserve order, so a queue beside each one holds the provenance of its messages.
  const queues: Provenance[][] = [[]];
  const lastCalls = new Map<string, StageCall>();
  let blockCount = 0;

  function recordArrival(message: SourceMessage): void {
    const start = message.type === 'audio' ? getBlockStart(message) : message.start;
    const end = message.type === 'audio' ? getBlockEnd(message) : message.type === 'gap' ? message.end : start;
    queues[0].push({ block: { index: blockCount++, start, end, arrivalMs: performance.now() }, causes: [] });
  }

  function instrument<In, Out>(stage: string, actor: Actor<In, Out>): Actor<In, Out> {
    let stageIndex: number | undefined;
    let lastBlock: SourceBlock | undefined;
    let bufferedCalls: CallStart[] = [];

    function runCall<Result extends readonly Out[] | Promise<readonly Out[]>>(
      type: string,
      provenance: Provenance,
      method: () => Result,
    ): Result {
      const startMs = performance.now();
      const call: StageCall = { stage, type, startMs, endMs: startMs, workMs: 0, queueMs: 0, queued: 0, ...provenance };
      const finishCall = (outputs: readonly Out[]): readonly Out[] => {
        call.endMs = performance.now();
        bufferedCalls.push({ stage, startMs });
        const outputProvenance = { block: call.block, causes: bufferedCalls };
        if (stageIndex !== undefined) queues[stageIndex + 1].push(...outputs.map(() => outputProvenance));
        if (outputs.length > 0) bufferedCalls = [];
        // A call for a message is reported by `next`, which has its queue time.
        if (['drain', 'resume', 'flush'].includes(type)) observer.onCall?.(call);
        else lastCalls.set(stage, call);
        return outputs;
      };
      const result: readonly Out[] | Promise<readonly Out[]> = timer.runTask(call, method);
      return (result instanceof Promise ? result.then(finishCall) : finishCall(result)) as Result;
    }

    return {
      receive(message) {
        // Stages receive their first message in pipeline order.
        stageIndex ??= queues.push([]) - 2;
        const provenance = queues[stageIndex].shift()!;
        lastBlock = provenance.block;
        return runCall((message as { type: string }).type, provenance, () => actor.receive(message));
      },
      get isBuffering() {
        return drainsOnPause && actor.isBuffering;
      },
      isSynchronous: actor.isSynchronous,
      get isSuspended() {
        return actor.isSuspended;
      },
      resume: () => runCall('resume', { block: lastBlock, causes: [] }, () => actor.resume!()),
      drain: () => runCall('drain', { block: lastBlock, causes: [] }, () => actor.drain!()),
      flush: actor.flush && ((cleanly) => runCall('flush', { causes: [] }, () => actor.flush!(cleanly))),
      close: () => actor.close?.(),
    };
  }

  const next: Metrics['next'] = ({ stage, queueMs, queued }) =>
    observer.onCall?.({ ...lastCalls.get(stage)!, queueMs, queued });
  await input.pipe(tap(recordArrival), createOperator({ next, instrument })).forEach((event) => {
    const { block } = queues.at(-1)!.shift()!;
    observer.onEvent?.(event, block);
  });
}
