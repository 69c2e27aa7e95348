import { open, stat } from 'node:fs/promises';
import { describeError, InputError } from '../common/errors.ts';
import type { ContextEvent, TalkspanEvent } from '../common/events.ts';
import { findFiles } from '../recordings/discovery.ts';
import { readSqlite } from '../sinks/sqlite.ts';
import { SpanLineParser, type SpanEvent } from './span-lines.ts';

const MAX_LINE_BYTES = 2 ** 20;
const NEWLINE = 10;

/** Reused, because a study may have many thousands of small files. */
const freeBuffers: Buffer<ArrayBuffer>[] = [];

/** A stored event. One `context` may stand for several consecutive seconds. */
export type StoredEvent = Exclude<TalkspanEvent, ContextEvent> | SpanEvent;

export interface EventFileHandlers {
  /** @param runKey - Distinguishes the timelines whose events are interleaved in the file. */
  onEvent: (event: StoredEvent, runKey: string | number) => void;
  onWarning: (message: string) => void;
}

/** Whether a path has the extension of an SQLite sink. */
export const isDatabasePath = (path: string): boolean => /\.(db|sqlite3?)$/i.test(path);

/** Returns `path` if it is not a directory, and otherwise the JSON Lines and SQLite files at any depth in it. */
export function findEventFiles(path: string, onError: (error: InputError) => void): Promise<string[]> {
  const isEventFile = (name: string): boolean => /\.(jsonl|ndjson)$/i.test(name) || isDatabasePath(name);
  return findFiles(path, { kind: '.jsonl or .db files', matches: isEventFile }, onError);
}

/**
 * Reads a JSON Lines file or an SQLite sink. A line that a crash truncated is skipped, with a warning.
 *
 * @throws {@link InputError} that names the line or row, if that is not an event or `onEvent` throws for it.
 */
export async function readEventFile(path: string, { onEvent, onWarning }: EventFileHandlers): Promise<void> {
  const unit = isDatabasePath(path) ? 'row' : 'line';
  function handleRecord(record: string | StoredEvent, recordNumber: number, runId?: number): StoredEvent | undefined {
    try {
      const event = typeof record === 'string' ? parseEvent(record) : record;
      if (event) onEvent(event, runId ?? event.source);
      else if ((record as string).trim()) onWarning(`${path}: ${unit} ${recordNumber} is truncated, and is left out`);
      return event;
    } catch (cause) {
      throw new Error(`${unit} ${recordNumber}: ${describeError(cause)}`, { cause });
    }
  }
  try {
    // SQLite would create a missing file.
    await stat(path);
    await (unit === 'row' ? readSqlite(path, handleRecord) : readJsonLines(path, handleRecord));
  } catch (error) {
    throw new InputError(path, error);
  }
}

/** Returns undefined for a blank line, the start of an event, or the NUL bytes that a power failure leaves. */
function parseEvent(json: string): TalkspanEvent | undefined {
  let event: TalkspanEvent | undefined;
  try {
    event = JSON.parse(json) as TalkspanEvent;
  } catch {
    const text = json.trim();
    if (text !== json && text.endsWith('}')) return parseEvent(text);
    if ('{"type":'.startsWith(text.slice(0, 8).replaceAll('\0', ''))) return undefined;
  }
  if (typeof event?.type === 'string' && typeof event.source === 'string') return event;
  throw new Error('expected an event, as a JSON object with a type and a source');
}

/** @param onRecord - Takes a line as text or as its event, and returns its event. */
async function readJsonLines(
  path: string,
  onRecord: (record: string | StoredEvent, lineNumber: number) => StoredEvent | undefined,
): Promise<void> {
  await using file = await open(path);
  const buffer = freeBuffers.pop() ?? Buffer.allocUnsafeSlow(MAX_LINE_BYTES);
  using cleanup = new DisposableStack();
  cleanup.defer(() => freeBuffers.push(buffer));
  const parser = new SpanLineParser(buffer.buffer);
  let lineCount = 0;

  /** Handles the complete lines of `bytes`, and returns the offset after them. */
  function handleLines(bytes: Buffer): number {
    for (let offset = 0; ;) {
      const event = parser.parseLines(offset, bytes.length);
      if (event) {
        onRecord(event, lineCount + 1);
        lineCount += parser.lineCount;
        offset = parser.offset;
        continue;
      }
      const lineEnd = bytes.indexOf(NEWLINE, offset);
      if (lineEnd < 0) return offset;
      handleText(bytes.toString('utf8', offset, lineEnd));
      offset = lineEnd + 1;
    }
  }
  function handleText(line: string): void {
    const event = onRecord(line, ++lineCount);
    if (event) parser.learn(event as TalkspanEvent);
  }

  for (let byteCount = 0; ;) {
    const { bytesRead } = await file.read(buffer, byteCount, buffer.length - byteCount);
    if (bytesRead === 0) return handleText(buffer.toString('utf8', 0, byteCount));
    byteCount += bytesRead;
    const handledCount = handleLines(buffer.subarray(0, byteCount));
    buffer.copyWithin(0, handledCount, byteCount);
    byteCount -= handledCount;
    if (byteCount === buffer.length) throw new Error(`line ${lineCount + 1} is longer than the limit of 1 MiB`);
  }
}
