import { redactUrl } from '../io/redact.ts';
import { jsonlFileSink } from './file.ts';
import { moduleSink } from './module.ts';
import { mqttSink } from './mqtt.ts';
import type { RetryOptions } from './queue.ts';
import type { Sink } from './sink.ts';
import { SqliteSink, type SqliteOptions } from './sqlite.ts';
import { webhookSink } from './webhook.ts';

/** Options of {@link openSink}. Each kind of sink takes those that apply to it. */
export type SinkOptions = RetryOptions & SqliteOptions;

type SinkFactory = (target: string, options?: SinkOptions) => Sink | Promise<Sink>;

const sqliteSink: SinkFactory = (path, options) => new SqliteSink(path, options);

/** The first pattern that matches applies, and its group is the URL or path. */
const SINKS: [RegExp, SinkFactory][] = [
  [/^(https?:\/\/.+)/i, webhookSink],
  [/^(mqtts?:\/\/.+)/i, mqttSink],
  [/^sqlite:(?:\/\/)?(.+)/is, sqliteSink],
  [/^(?!\w+:\/\/)(.+\.(?:db|sqlite3?))$/is, sqliteSink],
  [/^(?!\w+:\/\/)(.+\.(?:jsonl|ndjson))$/is, jsonlFileSink],
  [/^(?!\w+:\/\/)(.+\.[cm]?js)$/is, moduleSink],
];

const SINK_NAMES = 'NAME.jsonl, NAME.db, sqlite:PATH, mqtt://HOST/TOPIC, https://HOST/PATH or NAME.js';

/**
 * Splits a sink's name into its path or URL, and the function that opens it.
 *
 * @throws RangeError if the name matches no kind of sink, or is a malformed URL.
 */
export function parseSinkName(name: string): { target: string; createSink: SinkFactory } {
  for (const [pattern, createSink] of SINKS) {
    const target = pattern.exec(name)?.[1];
    if (target === undefined) continue;
    // An unescaped # in a password can also make a valid URL, whose host is the user name.
    const isUrl = createSink === webhookSink || createSink === mqttSink;
    if (isUrl && (!URL.canParse(target) || /^\w+:\/\/[^/?#@]*:\d*#.*@/s.test(target)))
      throw new RangeError(`${redactUrl(name)} is not a valid URL; percent-encode any / ? or # in its password`);
    return { target, createSink };
  }
  throw new RangeError(`${redactUrl(name)} is not a sink; expected ${SINK_NAMES}`);
}

/**
 * Opens the sink that a path or URL names: `NAME.jsonl`, `NAME.db`, `sqlite:PATH`, `mqtt://HOST/TOPIC`,
 * `https://HOST/PATH` or `NAME.js`. Files are appended to, and are readable by their owner only.
 *
 * @throws RangeError if `name` is none of those, or the error with which the sink failed to open.
 */
export async function openSink(name: string, options?: SinkOptions): Promise<Sink> {
  const { target, createSink } = parseSinkName(name);
  return createSink(target, options);
}
