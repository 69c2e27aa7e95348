import type { Writable } from 'node:stream';
import type { TalkspanEvent } from '../common/events.ts';
import type { Sink } from './sink.ts';

/**
 * Writes each event as text, and waits until the stream has accepted it. The stream is left open.
 *
 * @param format - Returns the text of an event, which may be empty.
 * @param finish - Returns the text that is written on closing.
 */
export function textSink(
  stream: Writable,
  format: (event: TalkspanEvent) => string,
  finish?: () => Iterable<string>,
): Sink {
  // A failure reaches the pipeline through the callback of `write`. An unhandled `error` event would end the process.
  const ignoreError = (): void => {};
  stream.once('error', ignoreError);
  const write = (text: string): Promise<void> | undefined =>
    text === ''
      ? undefined
      : new Promise((resolve, reject) => stream.write(text, (error) => (error ? reject(error) : resolve())));
  return {
    write: (event) => write(format(event)),
    async close() {
      if (!stream.writable || stream.errored) return;
      for (const text of finish?.() ?? []) await write(text);
      stream.off('error', ignoreError);
    },
  };
}
