import type { Writable } from 'node:stream';
import type { Sink } from './sink.ts';
import { textSink } from './text.ts';

/** Writes JSON Lines, one event a line. The stream is left open. */
export function jsonlSink(stream: Writable): Sink {
  return textSink(stream, (event) => `${JSON.stringify(event)}\n`);
}
