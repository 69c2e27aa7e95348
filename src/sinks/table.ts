import type { Writable } from 'node:stream';
import { formatSeconds } from '../common/duration.ts';
import type { ConversationEvent } from '../common/events.ts';
import { escapeControlCharacters, formatCount } from '../common/text.ts';
import type { Sink } from './sink.ts';
import { textSink } from './text.ts';

const formatLine = (start: string, end: string, kind: string, detail: string): string =>
  `${start.padStart(11)} ${end.padStart(11)}  ${kind.padEnd(14)}  ${escapeControlCharacters(detail)}\n`;

const formatRow = ({ start, end }: { start: number; end?: number }, kind: string, detail: string): string =>
  formatLine(formatSeconds(start), end === undefined ? '' : formatSeconds(end), kind, detail);

/**
 * Writes a table for a person to read: a row for each event as it arrives, and a summary after each source. Turns and
 * `conversation_start` are left out.
 *
 * @param stream - Stays open when the sink closes.
 */
export function tableSink(stream: Writable): Sink {
  let sourceCount = 0;
  let [conversationCount, conversationSeconds] = [0, 0];
  return textSink(stream, (event) => {
    switch (event.type) {
      case 'begin': {
        [conversationCount, conversationSeconds] = [0, 0];
        const title = `${sourceCount++ > 0 ? '\n' : ''}${escapeControlCharacters(event.source)}\n`;
        return title + formatLine('start', 'end', 'event', 'detail');
      }
      case 'window':
        return formatRow(event, event.type, `${event.label.padEnd(12)}  ${event.scores[event.label].toFixed(2)}`);
      case 'frame': {
        const scores = Object.entries(event.scores).map(([speaker, score]) => `${speaker} ${score.toFixed(2)}`);
        return formatRow(event, event.type, scores.join('  '));
      }
      case 'speech_start':
      case 'speech_end':
        return formatRow(event, event.type, event.speaker);
      case 'context':
        return formatRow(event, event.type, `${event.label.padEnd(12)}  ${event.score.toFixed(2)}`);
      case 'recording':
        return formatRow(event, event.type, event.path + (event.offset ? ` from ${formatSeconds(event.offset)}` : ''));
      case 'gap':
        return formatRow(event, event.type, event.reason);
      case 'conversation':
        conversationCount++;
        conversationSeconds += event.end - event.start;
        return formatRow(event, `conversation ${event.id}`, describeConversation(event));
      case 'end': {
        const summary =
          conversationCount > 0
            ? `${formatCount(conversationCount, 'conversation')}, ${formatSeconds(conversationSeconds)}`
            : 'No conversation';
        return `${summary} in ${formatSeconds(event.duration)}${event.interrupted ? ' (interrupted)' : ''}\n`;
      }
      default:
        return '';
    }
  });
}

function describeConversation(event: ConversationEvent): string {
  return [
    formatCount(event.turns, 'turn'),
    `wearer ${event.wearerSeconds.toFixed(1)} s`,
    `partner ${event.partnerSeconds.toFixed(1)} s`,
    ...(event.substantive ? ['substantive'] : []),
    `${event.engagement} engagement`,
    `setting ${event.setting}`,
  ].join(', ');
}
