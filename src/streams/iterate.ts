import type { Observable } from 'rxjs';
import { Mailbox } from './mailbox.ts';

/** Reads an observable with `for await`. A slow loop slows the source, and leaving the loop unsubscribes. */
export async function* iterate<T>(input: Observable<T>): AsyncGenerator<T, void, undefined> {
  const mailbox = new Mailbox<T>('iterate');
  const subscription = input.subscribe(mailbox);
  try {
    for (;;) {
      if (mailbox.isIdle) await new Promise<void>(mailbox.waitForInput);
      const envelope = mailbox.take();
      if (!envelope) break;
      yield envelope.message;
    }
    if (mailbox.failure) throw mailbox.failure.error;
  } finally {
    subscription.unsubscribe();
    mailbox.cancel();
  }
}
