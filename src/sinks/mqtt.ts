import { randomBytes } from 'node:crypto';
import type { IClientPublishOptions, MqttClient } from 'mqtt';
import type { TalkspanEvent } from '../common/events.ts';
import { runWithTimeout } from '../common/timeout.ts';
import { assertPeersInstalled } from '../io/package.ts';
import { QueuedSink, type RetryOptions } from './queue.ts';
import type { Sink } from './sink.ts';
import { applyEvent, INITIAL_STATE, type EventState } from './state.ts';

const TIMEOUT_MS = 10_000;
/** The broker publishes the last will after one and a half times this long without a packet. */
const KEEPALIVE_SECONDS = 10;
const RETAINED = { qos: 1, retain: true } as const;

/**
 * Publishes each event at least once to `TOPIC/TYPE`, and the current state as a retained message to `TOPIC/state`.
 * The last will sets that state to offline.
 *
 * @param address - `mqtt://[USER:PASSWORD@]HOST[:PORT][/TOPIC]` or `mqtts://…`. The default topic is `talkspan`.
 * @throws MissingPeerError if the `mqtt` package is not installed.
 */
export async function mqttSink(address: string, options?: RetryOptions): Promise<Sink> {
  assertPeersInstalled('the MQTT sink', 'mqtt');
  const url = new URL(address);
  const topic = decodeURIComponent(url.pathname).replace(/^\/|\/$/g, '') || 'talkspan';
  if (/[+#]/.test(topic) || url.hash) throw new Error('the topic contains + or #; expected a topic with no wildcard');
  const brokerUrl = Object.assign(url, { pathname: '' }).href;
  return new MqttSink(new Publisher((await import('mqtt')).connect, brokerUrl, topic), options);
}

class MqttSink extends QueuedSink {
  private readonly publisher: Publisher;

  constructor(publisher: Publisher, options?: RetryOptions) {
    const write = async (event: TalkspanEvent, signal: AbortSignal): Promise<void> => {
      await publisher.publishEvent(event, signal);
      // The state covers every queued event, so it is published only after the last of them.
      if (this.status.queuedCount === 1) await publisher.publishState(signal);
    };
    super({ write, close: () => publisher.close() }, options);
    this.publisher = publisher;
  }

  override enqueue(event: TalkspanEvent): Promise<void> {
    this.publisher.updateState(event);
    return super.enqueue(event);
  }
}

/** Connects on demand. The client's own reconnection is off, because its store of unsent messages has no bound. */
class Publisher {
  private readonly connect: typeof import('mqtt').connect;
  private readonly brokerUrl: string;
  private readonly topic: string;
  /** A reconnection with the same ID ends the old session, so that its will cannot overwrite a newer state. */
  private readonly clientId = `talkspan${randomBytes(7).toString('hex')}`;
  private client?: MqttClient;
  private source?: string;
  private state: EventState = INITIAL_STATE;
  private isOnline = true;
  private publishedState?: string;

  constructor(connect: Publisher['connect'], brokerUrl: string, topic: string) {
    this.connect = connect;
    this.brokerUrl = brokerUrl;
    this.topic = topic;
  }

  updateState(event: TalkspanEvent): void {
    this.source = event.source;
    this.state = applyEvent(this.state, event);
    this.isOnline = event.type !== 'end';
  }

  publishEvent(event: TalkspanEvent, signal: AbortSignal): Promise<void> {
    return this.publish(event.type, JSON.stringify(event), { qos: 1 }, signal);
  }

  async publishState(signal?: AbortSignal): Promise<void> {
    const payload = this.formatState(this.isOnline, this.state);
    if (payload === this.publishedState) return;
    await this.publish('state', payload, RETAINED, signal);
    this.publishedState = payload;
  }

  async close(): Promise<void> {
    if (!this.client?.connected) return void this.client?.end(true);
    // A clean disconnect discards the will.
    [this.isOnline, this.state] = [false, { ...INITIAL_STATE, finished: this.state.finished }];
    await this.publishState();
    await this.client.endAsync();
  }

  private formatState(online: boolean, { finished, speaking, conversation }: EventState): string {
    return JSON.stringify({ source: this.source, online, finished, speaking, conversation });
  }

  private getClient(): MqttClient {
    if (this.client?.connected) return this.client;
    this.client?.end(true);
    this.publishedState = undefined;
    this.client = this.connect(this.brokerUrl, {
      clientId: this.clientId,
      reconnectPeriod: 0,
      connectTimeout: TIMEOUT_MS,
      keepalive: KEEPALIVE_SECONDS,
      will: { topic: `${this.topic}/state`, payload: this.formatState(false, INITIAL_STATE), ...RETAINED },
    });
    // An error between two publishes closes the connection, and the next publish opens another.
    return this.client.on('error', () => {});
  }

  private async publish(
    subtopic: string,
    payload: string,
    options: IClientPublishOptions,
    signal?: AbortSignal,
  ): Promise<void> {
    const client = this.getClient();
    const { promise: failure, reject } = Promise.withResolvers<never>();
    const rejectAsClosed = (): void => reject(new Error('the broker closed the connection'));
    client.on('error', reject).on('close', rejectAsClosed);
    try {
      const send = (): Promise<unknown> =>
        Promise.race([client.publishAsync(`${this.topic}/${subtopic}`, payload, options), failure]);
      await runWithTimeout('MQTT publish', TIMEOUT_MS, send, signal);
    } catch (error) {
      client.end(true);
      this.client = undefined;
      throw error;
    } finally {
      client.off('error', reject).off('close', rejectAsClosed);
    }
  }
}
