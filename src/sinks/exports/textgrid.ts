import type { Writable } from 'node:stream';
import type { Sink } from '../sink.ts';
import { tierSink, type Annotation } from './tiers.ts';

const quoteText = (text: string): string => `"${text.replaceAll('"', '""')}"`;

/**
 * Writes a Praat TextGrid in its long text form when the timeline ends, with an interval tier for each kind of event.
 *
 * @param stream - Stays open when the sink closes.
 * @throws Error from `write` on a second timeline.
 */
export function textGridSink(stream: Writable): Sink {
  return tierSink(stream, ({ tiers, end }) => {
    // Praat rejects a TextGrid of zero length.
    const xmax = Math.max(end, 0.001);
    const items = [...tiers].flatMap(([name, annotations], index) => {
      const intervals = fillEmptyIntervals(annotations, xmax);
      return [
        `    item [${index + 1}]:`,
        ...['class = "IntervalTier"', `name = ${quoteText(name)}`, 'xmin = 0', `xmax = ${xmax}`].map(
          (line) => `        ${line}`,
        ),
        `        intervals: size = ${intervals.length}`,
        ...intervals.map(({ start, end, text }, i) =>
          [`        intervals [${i + 1}]:`, `xmin = ${start}`, `xmax = ${end}`, `text = ${quoteText(text)}`].join(
            '\n            ',
          ),
        ),
      ];
    });
    const head = ['File type = "ooTextFile"', 'Object class = "TextGrid"', '', 'xmin = 0', `xmax = ${xmax}`];
    return [...head, 'tiers? <exists>', `size = ${tiers.size}`, 'item []:', ...items];
  });
}

/** Praat requires the intervals of a tier to cover its whole range. */
function fillEmptyIntervals(annotations: readonly Annotation[], end: number): Annotation[] {
  return [...annotations, { start: end, end, text: '' }]
    .flatMap((annotation, i) => [{ start: annotations[i - 1]?.end ?? 0, end: annotation.start, text: '' }, annotation])
    .filter((interval) => interval.end > interval.start);
}
