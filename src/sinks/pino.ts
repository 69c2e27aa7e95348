import type { BaseLogger } from 'pino';
import type { TalkspanEvent } from '../common/events.ts';
import type { Sink } from './sink.ts';

type Level = 'debug' | 'info' | 'warn';

const LEVELS: Partial<Record<TalkspanEvent['type'], Level>> = {
  frame: 'debug',
  speech_start: 'debug',
  speech_end: 'debug',
  turn: 'debug',
  context: 'debug',
  gap: 'warn',
};

/**
 * Logs each event under the key `event`, with its type as the message. Frames, speech, turns and contexts have the
 * level `debug`, gaps `warn`, and the rest `info`.
 */
export function pinoSink(logger: Pick<BaseLogger, Level>): Sink {
  return { write: (event) => logger[LEVELS[event.type] ?? 'info']({ event }, event.type) };
}
