import { Observable, type OperatorFunction, type Subscriber } from 'rxjs';
import { SAMPLE_RATE } from '../dsp/grid.ts';
import { countSamples, Mailbox, type MailboxOptions } from './mailbox.ts';
import { emit } from './backpressure.ts';
import { awaitValue, runCoroutine, type Coroutine } from './coroutine.ts';

type Awaitable<T> = T | Promise<T>;

/** An input that is not live has paused when nothing has arrived for this long, or for 1% of its last block. */
const MIN_PAUSE_MS = 4;
const PAUSE_MS_PER_SAMPLE = 10 / SAMPLE_RATE;

/** The private state of a stage, for one subscription. It receives one message at a time. */
export interface Actor<In, Out> {
  receive(message: In): Awaitable<readonly Out[]>;
  /** Whether it holds input to process in a larger batch. `drain` is then called as soon as the input pauses. */
  readonly isBuffering?: boolean;
  /** Returns the results of the input that it holds. */
  drain?(): readonly Out[];
  /** Whether later stages run in lockstep with it, so that they have finished with its outputs before its next call. */
  readonly isSynchronous?: boolean;
  /** Whether it has returned in the middle of a message. `resume` is then called once those outputs are sent. */
  readonly isSuspended?: boolean;
  /** Continues with the current message. */
  resume?(): Awaitable<readonly Out[]>;
  /** Returns the buffered results when the input ends. It also runs after an input error, so that nothing is lost. */
  flush?(cleanly: boolean): Awaitable<readonly Out[]>;
  /** Runs last, however the subscription ended. */
  close?(): Awaitable<void>;
}

/** The timing of one message in one stage. */
export interface StageTiming {
  stage: string;
  /** The message's `type`, if it has one. */
  type?: string;
  /** The time that the message waited in the mailbox. */
  queueMs: number;
  /** The time that the actor took to return its outputs. It includes awaits, and excludes downstream backpressure. */
  workMs: number;
  /** The number of messages queued behind this one. */
  queued: number;
}

/** The mailbox size and the instrumentation of a pipeline stage. */
export interface StageOptions {
  /** How many messages may wait in the mailbox. The default is 4. */
  capacity?: number;
  /** Receives profiling data. By default none is reported. */
  metrics?: {
    /** Receives the timing of each message. */
    next(timing: StageTiming): void;
    /** Wraps the actor of each stage, so that a profiler can observe its calls, inputs and outputs. */
    instrument?<In, Out>(stage: string, actor: Actor<In, Out>): Actor<In, Out>;
  };
}

/** Creates an operator that runs an actor behind a bounded mailbox. */
export function stage<In, Out>(
  name: string,
  createActor: () => Awaitable<Actor<In, Out>>,
  { capacity, lockstep, metrics }: StageOptions & MailboxOptions = {},
): OperatorFunction<In, Out> {
  return (input) =>
    new Observable((subscriber) => {
      const mailbox = new Mailbox<In>(name, { capacity, lockstep });
      subscriber.add(() => mailbox.cancel());
      runCoroutine(runActor(name, createActor, mailbox, subscriber, metrics)).then(
        () => subscriber.complete(),
        (error: unknown) => subscriber.error(error),
      );
      return input.subscribe(mailbox);
    });
}

// V8 gives each generator function its own prototype, so these are not closures of a subscription.

function* runActor<In, Out>(
  name: string,
  createActor: () => Awaitable<Actor<In, Out>>,
  mailbox: Mailbox<In>,
  subscriber: Subscriber<Out>,
  metrics: StageOptions['metrics'],
): Coroutine {
  const created = yield* awaitValue(createActor());
  const actor = metrics?.instrument?.(name, created) ?? created;
  const send = (outputs: readonly Out[]): Coroutine =>
    emitAll(subscriber, outputs, mailbox.isLive || actor.isSynchronous);
  try {
    for (;;) {
      if (mailbox.isIdle) yield mailbox.waitForInput;
      const envelope = mailbox.take();
      if (!envelope) break;
      const { message, postedMs } = envelope;
      const queued = mailbox.size;
      const startMs = metrics ? performance.now() : NaN;
      const result = actor.receive(message);
      // Awaiting a synchronous result would add the work of other stages to this stage's `workMs`.
      const outputs = result instanceof Promise ? yield* awaitValue(result) : result;
      const type = (message as { type?: string } | undefined)?.type;
      metrics?.next({ stage: name, type, queueMs: startMs - postedMs, workMs: performance.now() - startMs, queued });
      if (outputs.length > 0) yield* send(outputs);
      while (actor.isSuspended && !subscriber.closed) yield* send(yield* awaitValue(actor.resume!()));
      if (actor.isBuffering && (mailbox.isLive || (yield* detectPause(mailbox, countSamples(message)))))
        yield* send(actor.drain!());
    }
    if (!subscriber.closed) yield* send((yield* awaitValue(actor.flush?.(!mailbox.failure))) ?? []);
  } finally {
    yield* awaitValue(actor.close?.());
  }
  if (mailbox.failure) throw mailbox.failure.error;
}

function* emitAll<T>(subscriber: Subscriber<T>, values: readonly T[], isLive?: boolean): Coroutine {
  for (let index = 0; index < values.length; index++) {
    const full = emit(subscriber, values[index], isLive);
    if (full) yield full;
  }
}

/** Waits for input, and returns true if none arrives in time. */
function* detectPause<T>(mailbox: Mailbox<T>, sampleCount: number): Coroutine<boolean> {
  if (!mailbox.isIdle) return false;
  const timer = setTimeout(mailbox.wakeReader, Math.max(MIN_PAUSE_MS, PAUSE_MS_PER_SAMPLE * sampleCount));
  yield mailbox.waitForInput;
  clearTimeout(timer);
  return mailbox.isIdle;
}
