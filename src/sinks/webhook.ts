import { unescape } from 'node:querystring';
import type { TalkspanEvent } from '../common/events.ts';
import { runWithTimeout } from '../common/timeout.ts';
import { QueuedSink, RejectionError, type RetryOptions } from './queue.ts';
import type { Sink } from './sink.ts';

const TIMEOUT_MS = 10_000;
/** These statuses mean that the server is unavailable, and say nothing of the event. */
const UNAVAILABLE_STATUSES = [408, 429, 502, 503, 504];
/** Any other 5xx status may be caused by the event itself. These attempts take about a minute. */
const SERVER_ERROR_ATTEMPTS = 8;

/**
 * Posts each event as JSON, at least once and in order. Redirects are not followed.
 *
 * @param address - An HTTP or HTTPS URL. Its user and password are sent as basic authentication.
 */
export function webhookSink(address: string, options?: RetryOptions): Sink {
  const url = new URL(address);
  const headers = new Headers({ 'content-type': 'application/json' });
  if (url.username || url.password) {
    const credentials = Buffer.from(unescape(`${url.username}:${url.password}`));
    headers.set('authorization', `Basic ${credentials.toString('base64')}`);
    url.username = url.password = '';
  }

  async function postEvent(event: TalkspanEvent, signal: AbortSignal): Promise<void> {
    const request = { method: 'POST', headers, body: JSON.stringify(event), redirect: 'manual', signal } as const;
    // The message of the error itself is only "fetch failed".
    const { ok, status, body } = await fetch(url, request).catch((error: Error) => {
      throw (error.cause as Error | undefined) ?? error;
    });
    await body?.cancel();
    if (ok) return;
    const message = `the server answered ${status}`;
    if (UNAVAILABLE_STATUSES.includes(status)) throw new Error(message);
    throw new RejectionError(message, status >= 500 ? SERVER_ERROR_ATTEMPTS : 1);
  }

  const write = (event: TalkspanEvent, abandoned: AbortSignal): Promise<void> =>
    runWithTimeout('HTTP POST', TIMEOUT_MS, (signal) => postEvent(event, signal), abandoned);
  return new QueuedSink({ write }, options);
}
