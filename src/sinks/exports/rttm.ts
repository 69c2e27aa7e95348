import type { Writable } from 'node:stream';
import { getRttmName } from '../../recordings/discovery.ts';
import type { Sink } from '../sink.ts';
import { textSink } from '../text.ts';

/**
 * Writes RTTM, with a `SPEAKER` line for each turn. Recordings with the same name get the suffixes `-2`, `-3` and so on.
 *
 * @param stream - Stays open when the sink closes.
 */
export function rttmSink(stream: Writable): Sink {
  const usedNames = new Set<string>();
  let name: string | undefined;
  return textSink(stream, (event) => {
    if (event.type === 'begin' || name === undefined) {
      name = getRttmName(event.source);
      for (let number = 2; usedNames.has(name); number++) name = `${getRttmName(event.source)}-${number}`;
      usedNames.add(name);
    }
    if (event.type !== 'turn') return '';
    const [start, seconds] = [event.start, event.end - event.start].map((value) => value.toFixed(3));
    return `SPEAKER ${name} 1 ${start} ${seconds} <NA> <NA> ${event.speaker} <NA> <NA>\n`;
  });
}
