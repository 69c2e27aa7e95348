/** What a coroutine waits for: a promise, or a function that stores the callback that continues the coroutine. */
type Suspension = Promise<unknown> | ((resume: () => void) => void);

/** The body of an asynchronous function that yields where that would await. */
export type Coroutine<Result = void> = Generator<Suspension, Result, unknown>;

/**
 * Runs a coroutine to its end. Unlike an async function, it can be continued synchronously. A message that no stage has
 * to wait on then crosses the pipeline without a promise, and those were most of the cost of a live stream.
 */
export function runCoroutine(coroutine: Coroutine): Promise<void> {
  const { promise, resolve, reject } = Promise.withResolvers<void>();
  function advance(method: 'next' | 'throw', argument: unknown): void {
    try {
      const { done, value } = coroutine[method](argument);
      if (done) resolve();
      else if (typeof value === 'function') value(resume);
      else value.then(resume, fail);
    } catch (error) {
      reject(error);
    }
  }
  const resume = (value?: unknown): void => advance('next', value);
  const fail = (error: unknown): void => advance('throw', error);
  resume();
  return promise;
}

/** With `yield*`, it does what `await` does. */
export function* awaitValue<T>(value: T | Promise<T>): Coroutine<T> {
  return (yield Promise.resolve(value)) as T;
}
