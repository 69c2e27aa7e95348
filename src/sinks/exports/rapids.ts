import type { Writable } from 'node:stream';
import { stringify } from 'csv-stringify/sync';
import type { ContextEvent, ConversationEvent, Span, TalkspanEvent } from '../../common/events.ts';
import { sum } from '../../dsp/arrays.ts';
import { SAMPLE_RATE } from '../../dsp/grid.ts';
import type { Sink } from '../sink.ts';
import { textSink } from '../text.ts';

/** The column names of RAPIDS's `aware_csv` data stream. */
const HEADER = 'timestamp,device_id,double_energy,inference,double_convo_start,double_convo_end\n';
const INFERENCE = { silence: 0, noise: 1, voice: 2 };
/** A row is held back this long, for the turns and the conversation that overlap it. */
const DELAY_SECONDS = 120;
/** A second that overlaps a turn by less than this is classified by its context. */
const MIN_VOICE_SECONDS = 0.3;

interface Row extends Span {
  timestampMs: number;
  energy: string;
  inference: number;
  conversation?: [startMs: number, endMs: number];
}

const getOverlapSeconds = (a: Span, b: Span): number =>
  Math.max(0, Math.min(a.end, b.end) - Math.max(a.start, b.start));

/**
 * Writes RAPIDS's `PHONE_CONVERSATION` table, with one row for each clock second that has a `context` event. RAPIDS
 * sums `double_convo_end - double_convo_start` over all rows, so a conversation is given in its first row only, and
 * its end is earlier by the length of any gaps in it.
 *
 * @param stream - Stays open when the sink closes.
 * @throws Error from `write` if the events have no clock time.
 */
export function rapidsSink(stream: Writable): Sink {
  let header = HEADER;
  let deviceId = '';
  const pendingRows: Row[] = [];
  let recentGaps: Span[] = [];
  let lastClockSecond = NaN;
  let openConversationStart = Infinity;

  function flushRows(untilSeconds: number): string {
    const count = pendingRows.findIndex(({ end }) => end > untilSeconds);
    recentGaps = recentGaps.filter(({ end }) => end > untilSeconds);
    return pendingRows
      .splice(0, count < 0 ? pendingRows.length : count)
      .map(({ timestampMs, energy, inference, conversation = [0, 0] }) => {
        return `${[timestampMs, deviceId, energy, inference, ...conversation].join()}\n`;
      })
      .join('');
  }

  /** RAPIDS drops a second row in one clock second, with any conversation that it holds. */
  function addContext(event: ContextEvent): void {
    const row = createRow(event);
    const clockSecond = Math.floor(row.timestampMs / 1000);
    if (clockSecond !== lastClockSecond) pendingRows.push(row);
    else if (pendingRows.length > 0) pendingRows.at(-1)!.end = row.end;
    lastClockSecond = clockSecond;
  }

  function addConversation(event: ConversationEvent): void {
    const row = pendingRows.find(({ end, conversation }) => end > event.start && !conversation) ?? pendingRows.at(-1);
    const seconds = event.end - event.start - sum(recentGaps.map((gap) => getOverlapSeconds(gap, event)));
    if (row) row.conversation = [getClockMs(event), getClockMs(event) + Math.round(1000 * seconds)];
    openConversationStart = Infinity;
  }

  function formatEvent(event: TalkspanEvent): string {
    if (event.type === 'begin') {
      const text = header + flushRows(Infinity);
      const id = stringify([[event.participant ?? event.source]], { escape_formulas: true, eof: false });
      if (id !== deviceId) lastClockSecond = NaN;
      [header, deviceId, openConversationStart] = ['', id, Infinity];
      return text;
    }
    if (event.type === 'context') addContext(event);
    if (event.type === 'gap') recentGaps.push(event);
    if (event.type === 'conversation_start') openConversationStart = event.start;
    if (event.type === 'conversation') addConversation(event);
    if (event.type === 'turn') {
      for (let i = pendingRows.length - 1; i >= 0 && pendingRows[i].end > event.start; i--) {
        if (getOverlapSeconds(pendingRows[i], event) >= MIN_VOICE_SECONDS) pendingRows[i].inference = INFERENCE.voice;
      }
    }
    return event.type === 'window' ? flushRows(Math.min(openConversationStart, event.end - DELAY_SECONDS)) : '';
  }
  return textSink(stream, formatEvent, () => [flushRows(Infinity)]);
}

function getClockMs({ source, at }: TalkspanEvent): number {
  if (at === undefined) throw new Error(`the rapids format needs a clock time, and ${source} has none; give --start`);
  return Date.parse(at);
}

function createRow(event: ContextEvent): Row {
  const { start, end, label, levelDbfs } = event;
  const norm = Math.sqrt(SAMPLE_RATE) * 10 ** (levelDbfs / 20);
  const kind = label === 'silence' ? 'silence' : label === 'speech' || label === 'television' ? 'voice' : 'noise';
  return { start, end, timestampMs: getClockMs(event), energy: norm.toFixed(6), inference: INFERENCE[kind] };
}
