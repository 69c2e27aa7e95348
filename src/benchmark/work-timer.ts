import { createHook, executionAsyncResource } from 'node:async_hooks';

const ACCOUNT = Symbol('work account');

/** Accumulates the time for which one task's code ran. */
export interface WorkAccount {
  workMs: number;
}

interface AsyncResource {
  [ACCOUNT]?: WorkAccount;
}

/**
 * Times asynchronous tasks that share a thread. A task is charged for its synchronous part and for each callback and
 * promise continuation that it schedules, but not for other code that runs while it awaits.
 */
export class WorkTimer implements Disposable {
  private readonly accounts: (WorkAccount | undefined)[] = [];
  private switchedMs = 0;
  private readonly hook = createHook({
    init: (_id, _type, _triggerId, resource: AsyncResource) => {
      resource[ACCOUNT] = this.accounts.at(-1);
    },
    before: () => this.enterAccount((executionAsyncResource() as AsyncResource)[ACCOUNT]),
    after: () => this.exitAccount(),
  }).enable();

  /** Calls `task`, and adds its work to `account`. The total is complete when the task's promise has settled. */
  runTask<T>(account: WorkAccount, task: () => T): T {
    this.enterAccount(account);
    try {
      return task();
    } finally {
      this.exitAccount();
    }
  }

  [Symbol.dispose](): void {
    this.hook.disable();
  }

  private enterAccount(account: WorkAccount | undefined): void {
    this.chargeAccount(this.accounts.at(-1));
    this.accounts.push(account);
  }

  private exitAccount(): void {
    this.chargeAccount(this.accounts.pop());
  }

  private chargeAccount(account: WorkAccount | undefined): void {
    const nowMs = performance.now();
    if (account) account.workMs += nowMs - this.switchedMs;
    this.switchedMs = nowMs;
  }
}
