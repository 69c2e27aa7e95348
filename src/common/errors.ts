/** Returns the message of any thrown value. For a system error, it omits the code, system call and path. */
export function describeError(error: unknown): string {
  const { errno, message } = error as NodeJS.ErrnoException;
  // Only Node raises system errors, so no other runtime reaches the lookup.
  const getSystemMessage = (code: number): string | undefined =>
    globalThis.process?.getBuiltinModule?.('node:util').getSystemErrorMap().get(code)?.[1];
  return (errno !== undefined && getSystemMessage(errno)) || message || String(error);
}

/** A file or stream that could not be used. The message names it and the cause, on one line. */
export class InputError extends Error {
  /** The path, or the name of the stream. */
  readonly input: string;
  override readonly name = 'InputError';

  /** @param cause - The underlying error, or a description of the problem. */
  constructor(input: string, cause: unknown) {
    super(`${input}: ${describeError(cause)}`, { cause });
    this.input = input;
  }
}
