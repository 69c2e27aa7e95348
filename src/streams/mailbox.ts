import type { Observer } from 'rxjs';
import { applyBackpressure, isEmitterLive } from './backpressure.ts';

const DEFAULT_CAPACITY = 4;
/** A message with this many samples fills a mailbox alone. Behind a slow sink, each would otherwise hold minutes of audio. */
const LARGE_SAMPLE_COUNT = 2 ** 17;

/** Returns the number of audio samples in a message of any type. */
export const countSamples = (message: unknown): number =>
  (message as { samples?: Float32Array } | undefined)?.samples?.length ?? 0;

export interface MailboxOptions {
  /** How many messages may wait. The default is 4. */
  capacity?: number;
  /** Makes each sender wait until the reader has finished with its message. */
  lockstep?: boolean;
}

export interface Envelope<T> {
  message: T;
  /** When the message arrived, by `performance.now()`. */
  postedMs: number;
}

/** A bounded queue between an observable and one reader. When it is full, its senders wait. */
export class Mailbox<T> implements Observer<T> {
  /** The error that ended the input. Messages that arrived before it are still delivered. */
  failure?: { error: unknown };
  /** Whether the input comes from a live source, which puts the mailbox in lockstep. */
  isLive = false;
  private readonly name: string;
  private readonly capacity: number;
  private lockstep: boolean;
  private envelopes: Envelope<T>[] = [];
  /** Resolves the wait of each blocked sender, oldest first. */
  private blockedSenders: (() => void)[] = [];
  /** It is set while the reader is idle. */
  private resumeReader?: () => void;
  private isOpen = true;

  constructor(name: string, { capacity = DEFAULT_CAPACITY, lockstep = false }: MailboxOptions = {}) {
    if (!(capacity >= 1)) throw new RangeError(`the ${name} mailbox needs a capacity of at least 1, not ${capacity}`);
    this.name = name;
    this.capacity = capacity;
    this.lockstep = lockstep;
  }

  /** The number of messages admitted and not yet taken. */
  get size(): number {
    return Math.min(this.envelopes.length, this.capacity);
  }

  /** Whether the reader must wait: no message is here, and more may arrive. */
  get isIdle(): boolean {
    return this.isOpen && this.envelopes.length === 0;
  }

  next(message: T): void {
    if (!this.isOpen) return;
    if (isEmitterLive()) this.isLive = this.lockstep = true;
    const isFull = this.envelopes.length >= this.capacity;
    if (isFull && !this.blockSender()) {
      this.error(
        new Error(
          `the ${this.name} mailbox overflowed its capacity of ${this.capacity} because its input cannot be made to wait. ` +
            'Make sources with source() in place of from() or a Subject, and keep asynchronous operators such as ' +
            'delay() and observeOn() out of the pipeline.',
        ),
      );
      return;
    }
    this.envelopes.push({ message, postedMs: performance.now() });
    this.wakeReader();
    const mustWait = this.lockstep
      ? !this.resumeReader
      : this.envelopes.length > 0 && countSamples(message) >= LARGE_SAMPLE_COUNT;
    if (mustWait && !isFull && this.isOpen) this.blockSender();
  }

  error(error: unknown): void {
    if (this.isOpen) this.failure = { error };
    this.complete();
  }

  complete(): void {
    this.isOpen = false;
    this.wakeReader();
  }

  /** Returns the next message, if one is waiting. */
  take(): Envelope<T> | undefined {
    if (!this.lockstep) this.blockedSenders.shift()?.();
    return this.envelopes.shift();
  }

  /** Marks the reader as idle. `resume` is called once, synchronously, when a message arrives or the input ends. */
  readonly waitForInput = (resume: () => void): void => {
    this.resumeReader = resume;
    this.releaseSenders();
  };

  /** Ends the reader's wait, if it is idle. */
  readonly wakeReader = (): void => {
    const { resumeReader } = this;
    this.resumeReader = undefined;
    resumeReader?.();
  };

  /** Discards the waiting messages and releases every sender. */
  cancel(): void {
    this.envelopes = [];
    this.releaseSenders();
    this.complete();
  }

  /** Returns false if the sender does not support backpressure. */
  private blockSender(): boolean {
    const { promise, resolve } = Promise.withResolvers<void>();
    return applyBackpressure(promise) && this.blockedSenders.push(resolve) > 0;
  }

  private releaseSenders(): void {
    while (this.blockedSenders.length > 0) this.blockedSenders.shift()!();
  }
}
