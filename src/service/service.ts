import { once } from 'node:events';
import type { Server } from 'node:http';
import { RETAINED_SECONDS, type Earshot } from '../agent/earshot.ts';
import { parseSeconds } from '../common/duration.ts';
import { EVENT_TYPES, type TalkspanEvent } from '../common/events.ts';
import { isLoopback, parseOrigin } from '../io/http-access.ts';
import { createGuardedServer, getServerUrl, servePage, type RequestContext } from '../io/http.ts';
import type { SinkStatus } from '../sinks/fan-out.ts';
import type { Sink } from '../sinks/sink.ts';
import type { SourceMessage } from '../streams/messages.ts';
import { EventLog } from './event-log.ts';
import { Metrics } from './metrics.ts';
import { StateTracker, type ServiceState } from './state.ts';
import { Subscriber } from './subscriber.ts';

const MAX_SUBSCRIBERS = 1_000;
const MIN_TOKEN_LENGTH = 16;
/** How long subscribers get to read their last events. */
const SHUTDOWN_TIMEOUT_MS = 1_000;

/** Options of {@link Service.start}. */
export interface ServiceOptions {
  /** The name of the source, for `/state`. */
  source: string;
  /** 0 selects a free port. */
  port: number;
  /** The default is 127.0.0.1. Any address that is not loopback needs a `token`. */
  host?: string;
  /** At least 16 characters. If set, every request must present it. */
  token?: string;
  /** Origins whose pages may use the service, such as `http://localhost:3000`. By default only its own may. */
  allowedOrigins?: readonly string[];
  /** Serves `/context`. The service passes it the audio and the events. */
  earshot?: Earshot;
  /** Returns the state of the other sinks, for `/health`, `/state` and `/metrics`. */
  getSinkStatuses?: () => SinkStatus[];
  /** How many events are kept for subscribers that resume or fall behind. The default is 10,000. */
  keptEvents?: number;
  /** The interval between heartbeat comments on an event stream. The default is 15,000 ms. */
  heartbeatMs?: number;
}

/** Serves a pipeline's events and state over HTTP. It is a sink that never makes the pipeline wait. */
export class Service implements Sink {
  /** Pass this to `detect` as its `metrics` option, to include the stage timings in `/metrics`. */
  readonly metrics = new Metrics();
  private readonly options: ServiceOptions;
  private readonly server: Server;
  private readonly subscribers = new Set<Subscriber>();
  private readonly log: EventLog;
  private readonly tracker: StateTracker;
  private heartbeatTimer?: NodeJS.Timeout;

  /**
   * Starts listening.
   *
   * @throws RangeError if a token is needed and is missing or too short, or an allowed origin is malformed.
   */
  static async start(options: ServiceOptions): Promise<Service> {
    const { port, host = '127.0.0.1', token, heartbeatMs = 15_000 } = options;
    if (token === undefined ? !isLoopback(host) : token.length < MIN_TOKEN_LENGTH) {
      throw new RangeError(`serving on ${host} needs a token of at least ${MIN_TOKEN_LENGTH} characters`);
    }
    const service = new Service(options);
    await once(service.server.listen(port, host), 'listening');
    service.heartbeatTimer = setInterval(() => {
      for (const subscriber of service.subscribers) subscriber.sendHeartbeat();
    }, heartbeatMs);
    return service;
  }

  private constructor(options: ServiceOptions) {
    const { source, token, allowedOrigins = [], keptEvents = 10_000 } = options;
    this.options = options;
    this.server = createGuardedServer((context) => this.route(context), token, allowedOrigins.map(parseOrigin));
    this.log = new EventLog(keptEvents);
    this.tracker = new StateTracker(source);
    this.registerMetrics();
  }

  /** The base URL, with the port that was bound. */
  get url(): string {
    return getServerUrl(this.server);
  }

  /** The body of `/state`. */
  get state(): ServiceState {
    const sinks = this.options.getSinkStatuses?.() ?? [];
    return { ...this.tracker.getState(), sinks, lastEventId: this.log.formatId(this.log.nextIndex - 1) };
  }

  /** Records whether the source's link is up, which `/health` reports. */
  setConnected(connected: boolean): void {
    this.tracker.setConnected(connected);
  }

  /** Receives the pipeline's input, for `listening`, `signals` and `/context`. */
  observe(message: SourceMessage): void {
    this.options.earshot?.observe(message);
    this.tracker.observe(message);
  }

  /** Updates the state, and sends the event to the subscribers. */
  write(event: TalkspanEvent): void {
    this.tracker.write(event);
    this.options.earshot?.write(event);
    this.log.add(event);
    for (const subscriber of this.subscribers) subscriber.sendPendingEvents();
    this.metrics.countEvent(event);
  }

  /** Stops listening. Subscribers get 1 s to read their last events. */
  async close(): Promise<void> {
    clearInterval(this.heartbeatTimer);
    for (const subscriber of this.subscribers) subscriber.end();
    const timer = setTimeout(() => this.server.closeAllConnections(), SHUTDOWN_TIMEOUT_MS);
    await once(this.server.close(), 'close');
    clearTimeout(timer);
  }

  private registerMetrics(): void {
    const { metrics } = this;
    metrics.addGauge('connected', 'Whether the source is connected', () => Number(this.state.connected));
    metrics.addGauge('in_conversation', 'Whether a conversation is going on', () => Number(!!this.state.conversation));
    metrics.addGauge('subscribers', 'Open event streams', () => this.subscribers.size);
    metrics.addGauge('resident_memory_bytes', "The process's memory", () => process.memoryUsage.rss());
    metrics.addLabelledMetric('speaking', 'Whether this speaker is speaking now', 'speaker', () =>
      ['wearer', 'other'].map((speaker) => [speaker, Number(this.state.speaking === speaker)]),
    );
    metrics.addLabelledMetric('sink_queued_events', 'Events waiting for a sink', 'sink', () =>
      this.state.sinks.map(({ name, queuedCount }) => [name, queuedCount]),
    );
    metrics.addLabelledMetric('sink_lost_events_total', 'Events that a sink never got', 'sink', () =>
      this.state.sinks.map(({ name, lostCount }) => [name, lostCount]),
    );
  }

  private async route(context: RequestContext): Promise<void> {
    const { request, pathname, send, sendJson, refuse } = context;
    if (request.method !== 'GET') return refuse(405, `the method is ${request.method}; expected GET`);
    switch (pathname) {
      case '/state':
        return sendJson(200, this.state);
      case '/health':
        return this.sendHealth(context);
      case '/metrics':
        return send(200, await this.metrics.registry.metrics(), this.metrics.registry.contentType);
      case '/context':
        return this.sendContext(context);
      case '/events':
        return this.addSubscriber(context);
      default:
        if (await servePage(context, 'live')) return;
        return refuse(404, `${pathname} not found; the paths are /, /events, /state, /context, /health and /metrics`);
    }
  }

  private sendHealth({ sendJson }: RequestContext): void {
    const { connected, sinks: allSinks } = this.state;
    const sinks = allSinks.filter(({ problem, lostCount }) => problem !== undefined || lostCount > 0);
    const isDegraded = sinks.some(({ problem }) => problem !== undefined);
    const status = !connected ? 'disconnected' : isDegraded ? 'degraded' : 'ok';
    sendJson(status === 'ok' ? 200 : 503, sinks.length > 0 ? { status, sinks } : { status });
  }

  private async sendContext({ searchParams, sendJson, refuse }: RequestContext): Promise<void> {
    const { earshot } = this.options;
    if (!earshot) return refuse(404, 'contexts are off; start the service with --context');
    const [wake, ago] = [searchParams.get('wake'), searchParams.get('ago')];
    const wakeSeconds = wake === null ? earshot.now - parseSeconds(ago ?? '0') : parseSeconds(wake);
    if (!(Math.abs(earshot.now - wakeSeconds) <= RETAINED_SECONDS)) {
      return refuse(400, `wake or ago must give a time within ${RETAINED_SECONDS} s of now, which is ${earshot.now} s`);
    }
    const { context = null, inConversation } = await earshot.situationAt(wakeSeconds);
    sendJson(200, { context, inConversation });
  }

  private addSubscriber({ request, response, searchParams, refuse }: RequestContext): void {
    const requestedTypes = searchParams.getAll('type').flatMap((list) => list.split(','));
    const types = new Set<string>(requestedTypes.length > 0 ? requestedTypes : EVENT_TYPES);
    const [unknownType] = types.difference(new Set(EVENT_TYPES));
    if (unknownType !== undefined)
      return refuse(400, `"${unknownType}" is not a type; the types are ${EVENT_TYPES.join(', ')}`);
    const recent = searchParams.get('recent') ?? '0';
    if (!/^\d+$/.test(recent)) return refuse(400, `recent is "${recent}"; expected a number of events`);
    if (this.subscribers.size >= MAX_SUBSCRIBERS) return refuse(503, `the limit is ${MAX_SUBSCRIBERS} subscribers`);

    const lastId = request.headers['last-event-id']?.toString() ?? searchParams.get('after');
    const startIndex = lastId ? this.log.findIndexAfter(lastId) : this.log.findRecentIndex(Number(recent), types);
    const subscriber = new Subscriber(this.log, response, startIndex, types);
    this.subscribers.add(subscriber);
    response.on('close', () => this.subscribers.delete(subscriber));
  }
}
