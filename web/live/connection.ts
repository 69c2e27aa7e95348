import type { TalkspanEvent } from '../../src/common/events.ts';
import { runWithTimeout, sleep, TimeoutError } from '../../src/common/timeout.ts';
import type { ServiceState } from '../../src/service/state.ts';
import { getApiUrl } from '../shared/tool.ts';

const POLL_MS = 500;
/** A server that takes longer than this to answer is suspended or unreachable, and its last state is out of date. */
const RESPONSE_TIMEOUT_MS = 3_000;
const RECENT_EVENT_COUNT = 400;
const EVENT_TYPES = 'begin,speech_start,speech_end,turn,window,conversation_start,conversation,gap,end';

/** Sent in place of events that the service no longer holds. `missed` is null after a restart. */
export interface ExpiredMessage {
  type: 'expired';
  missed: number | null;
}

export type Snapshot =
  | { connection: 'live'; state: ServiceState }
  | { connection: 'finished' | 'stopped' | 'stale' | 'rejected'; state?: undefined };

export interface ServiceObserver {
  onEvent(event: TalkspanEvent | ExpiredMessage): void;
  onSnapshot(snapshot: Snapshot): void;
}

/** Follows the service's events and polls its state, through outages and restarts, for as long as the page is open. */
export async function followService(observer: ServiceObserver): Promise<never> {
  // The server exits with its source, so only the `end` event tells a finished source from a stopped server.
  let isFinished = false;
  let eventReceived = new AbortController();
  let stream: EventSource | undefined;
  let lastEventId = '';

  function openStream(): EventSource {
    const query = { type: EVENT_TYPES, recent: RECENT_EVENT_COUNT, after: lastEventId };
    const source = new EventSource(getApiUrl('events', query));
    source.onmessage = (message: MessageEvent<string>) => {
      const event = JSON.parse(message.data) as TalkspanEvent | ExpiredMessage;
      lastEventId = message.lastEventId;
      isFinished = event.type === 'end' && !event.interrupted;
      observer.onEvent(event);
      eventReceived.abort();
    };
    return source;
  }

  for (;;) {
    // A browser retries a dropped stream by itself, but not one that was refused.
    if (!stream || stream.readyState === EventSource.CLOSED) stream = openStream();
    eventReceived = new AbortController();
    const snapshot = await fetchSnapshot();
    if (snapshot.state) isFinished = snapshot.state.finished;
    observer.onSnapshot(isFinished ? { connection: 'finished' } : snapshot);
    await sleep(POLL_MS, eventReceived.signal);
  }
}

async function fetchSnapshot(): Promise<Snapshot> {
  try {
    return await runWithTimeout('GET /state', RESPONSE_TIMEOUT_MS, async (signal): Promise<Snapshot> => {
      const response = await fetch(getApiUrl('state'), { signal });
      if (response.ok) return { connection: 'live', state: (await response.json()) as ServiceState };
      return { connection: response.status < 500 ? 'rejected' : 'stopped' };
    });
  } catch (error) {
    return { connection: error instanceof TimeoutError || !navigator.onLine ? 'stale' : 'stopped' };
  }
}
