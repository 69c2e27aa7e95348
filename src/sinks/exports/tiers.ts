import type { Writable } from 'node:stream';
import { SPEAKERS, type RecordingEvent, type Span, type TalkspanEvent } from '../../common/events.ts';
import type { Sink } from '../sink.ts';
import { textSink } from '../text.ts';

/** A labelled interval of a tier. */
export interface Annotation extends Span {
  text: string;
}

/** One timeline as annotation tools see it. Within a tier the annotations are in order, and do not overlap. */
export interface AnnotatedTimeline {
  source: string;
  /** The clock time of its first annotation. */
  at?: string;
  end: number;
  tiers: Map<string, Annotation[]>;
  /** The files of a joined timeline, in order. */
  recordings: RecordingEvent[];
}

const TIERS = ['conversation', ...SPEAKERS, 'window', 'gap'];
/** In these tiers, adjacent annotations with the same text are merged. */
const MERGED_TIERS = ['context', 'gap'];
const LINES_PER_WRITE = 2_000;

function getTierAndText(event: TalkspanEvent): [tier: string, text: string] | undefined {
  switch (event.type) {
    case 'conversation':
      return [event.type, `conversation ${event.id}`];
    case 'turn':
      return [event.speaker, event.speaker];
    case 'window':
    case 'context':
      return [event.type, event.label];
    case 'gap':
      return [event.type, event.reason];
    default:
      return undefined;
  }
}

/** Creates a sink for a format that holds one timeline, and that `formatLines` can write only when all of it is known. */
export function tierSink(stream: Writable, formatLines: (timeline: AnnotatedTimeline) => string[]): Sink {
  let timeline: AnnotatedTimeline | undefined;
  function collectEvent(event: TalkspanEvent): string {
    if (event.type === 'begin' && timeline)
      throw new Error('this format holds one timeline; use --join, or talkspan batch');
    timeline ??= { source: event.source, end: 0, recordings: [], tiers: new Map(TIERS.map((name) => [name, []])) };
    if (event.type === 'recording') timeline.recordings.push(event);
    const [name, text] = getTierAndText(event) ?? [];
    if (name === undefined || text === undefined || !('end' in event)) return '';
    timeline.at ??= event.at;
    timeline.end = Math.max(timeline.end, event.end);
    if (!timeline.tiers.has(name)) timeline.tiers.set(name, []);
    const tier = timeline.tiers.get(name)!;
    const last = tier.at(-1);
    const start = Math.max(event.start, last?.end ?? 0);
    if (last?.text === text && last.end === start && MERGED_TIERS.includes(name)) last.end = event.end;
    else if (start < event.end) tier.push({ start, end: event.end, text });
    return '';
  }
  return textSink(stream, collectEvent, function* () {
    const lines = timeline ? formatLines(timeline) : [];
    for (let index = 0; index < lines.length; index += LINES_PER_WRITE)
      yield `${lines.slice(index, index + LINES_PER_WRITE).join('\n')}\n`;
  });
}
