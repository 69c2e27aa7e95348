import type { Writable } from 'node:stream';
import { escapeControlCharacters } from '../../common/text.ts';
import type { Sink } from '../sink.ts';
import { tierSink } from './tiers.ts';

/**
 * Writes an Audacity label track when the timeline ends. All labels share one track, so windows are left out.
 *
 * @param stream - Stays open when the sink closes.
 * @throws Error from `write` on a second timeline.
 */
export function audacitySink(stream: Writable): Sink {
  return tierSink(stream, ({ tiers }) =>
    [...tiers]
      .filter(([name]) => name !== 'window')
      .flatMap(([name, annotations]) =>
        annotations.map((label) => ({ ...label, prefix: label.text.startsWith(name) ? '' : `${name}: ` })),
      )
      .sort((a, b) => a.start - b.start)
      .map(
        ({ start, end, prefix, text }) =>
          `${start.toFixed(6)}\t${end.toFixed(6)}\t${prefix}${escapeControlCharacters(text)}`,
      ),
  );
}
