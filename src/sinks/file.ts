import type { Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { openEventFile } from './event-file.ts';
import { jsonlSink } from './jsonl.ts';
import type { Sink } from './sink.ts';

/** Creates a format's sink on a stream, and ends the stream when that sink is closed. */
export function createFileSink(stream: Writable, createSink: (stream: Writable) => Sink): Sink {
  const sink = createSink(stream);
  return {
    write: (event) => sink.write(event),
    async close() {
      await sink.close?.();
      await finished(stream.end(), { readable: false });
    },
  };
}

/**
 * Appends JSON Lines to a file. After a failed write, such as on a full disk, the next write opens the file again.
 *
 * @throws Error if the file cannot be opened, or holds something other than JSON Lines.
 */
export function jsonlFileSink(path: string): Sink {
  let stream = openEventFile(path, 'append');
  let sink = createFileSink(stream, jsonlSink);
  return {
    write(event) {
      if (stream.errored) sink = createFileSink((stream = openEventFile(path, 'append')), jsonlSink);
      return sink.write(event);
    },
    close: () => sink.close?.(),
  };
}
