import { Counter, exponentialBuckets, Gauge, Histogram, Registry } from 'prom-client';
import type { TalkspanEvent } from '../common/events.ts';
import type { StageTiming } from '../streams/stage.ts';

/** From 10 µs to 2.6 s. */
const BUCKETS = exponentialBuckets(1e-5, 4, 10);

/** The service's Prometheus metrics. It is also the pipeline's observer of stage timings. */
export class Metrics {
  readonly registry = new Registry();
  private readonly workSeconds = this.createHistogram('stage_work_seconds', "A stage's own time for one message");
  private readonly queueSeconds = this.createHistogram('stage_queue_seconds', "A message's wait in a stage's mailbox");
  private readonly eventCount = new Counter(this.createConfig('events_total', 'Events emitted', 'type'));
  private readonly heardSeconds = new Counter(this.createConfig('heard_seconds_total', 'Audio in finished windows'));
  private readonly gapSeconds = new Counter(this.createConfig('gap_seconds_total', 'Time not analyzed', 'reason'));
  private readonly speechSeconds = new Counter(
    this.createConfig('speech_seconds_total', 'Provisional speech', 'speaker'),
  );

  /** Adds a gauge that is read at each scrape. */
  addGauge(name: string, help: string, getValue: () => number): void {
    const gauge: Gauge = new Gauge({ ...this.createConfig(name, help), collect: () => gauge.set(getValue()) });
  }

  /** Adds a metric with one label that is read at each scrape. It is a counter if `name` ends in `_total`. */
  addLabelledMetric(name: string, help: string, label: string, getValues: () => [string, number][]): void {
    const metric: Counter | Gauge = new (name.endsWith('_total') ? Counter : Gauge)({
      ...this.createConfig(name, help, label),
      collect() {
        metric.reset();
        for (const [key, value] of getValues()) metric.inc({ [label]: key }, value);
      },
    });
  }

  next({ stage, workMs, queueMs }: StageTiming): void {
    this.workSeconds.observe({ stage }, workMs / 1000);
    this.queueSeconds.observe({ stage }, queueMs / 1000);
  }

  countEvent(event: TalkspanEvent): void {
    this.eventCount.inc({ type: event.type });
    if (event.type === 'window') this.heardSeconds.inc(event.heardSeconds);
    if (event.type === 'gap') this.gapSeconds.inc({ reason: event.reason }, event.end - event.start);
    if (event.type === 'speech_end') this.speechSeconds.inc({ speaker: event.speaker }, event.end - event.start);
  }

  private createHistogram(name: string, help: string): Histogram {
    return new Histogram({ ...this.createConfig(name, help, 'stage'), buckets: BUCKETS });
  }

  private createConfig(
    name: string,
    help: string,
    ...labelNames: string[]
  ): { name: string; help: string; labelNames: string[]; registers: Registry[] } {
    return { name: `talkspan_${name}`, help, labelNames, registers: [this.registry] };
  }
}
