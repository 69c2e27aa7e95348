import type { BenchResult, Throughput } from '../../../benchmark/benchmark.ts';
import type { Change, RunRange } from '../../../benchmark/compare.ts';
import { PERCENTILES, type Percentiles } from '../../../benchmark/distribution.ts';
import type { StageLatency } from '../../../benchmark/latency.ts';
import { formatSeconds } from '../../../common/duration.ts';
import { formatCount, escapeControlCharacters } from '../../../common/text.ts';
import { formatColumns } from '../../output/columns.ts';

type Row = (string | number)[];

/** The first row is the header. */
export type Table = Row[];

/** A line of text, or a table. */
export type ReportPart = string | Table;

export function formatBench(result: BenchResult): string {
  return describeBench(result)
    .map((part) => (typeof part === 'string' ? part : formatColumns(part)))
    .join('\n');
}

export const formatChanges = (changes: Change[]): string => formatColumns(createChangeTable(changes));

/** Returns the content of a result's report, for the text and HTML formats. */
export function describeBench(result: BenchResult): ReportPart[] {
  const { machine, model, audio, runs, throughput, startUp, latency, delay } = result;
  const { talkspan, silero, timesSilero } = throughput;
  const [startMs, emptyMs] = [startUp.talkspan, startUp.emptyNode].map(({ wallSeconds }) =>
    Math.round(1000 * wallSeconds),
  );
  return [
    `${machine.cpu}, ${machine.platform}, Node ${machine.node}, model ${model}`,
    `Audio: ${formatSeconds(audio.seconds)} of ${escapeControlCharacters(audio.source)}`,
    '',
    [
      [`whole process, median of ${formatCount(runs, 'run')}`, 'CPU s', 'wall s', 'audio s per CPU s', 'peak MB'],
      createCostRow('talkspan detect', talkspan),
      ...(silero ? [createCostRow('Silero VAD', silero)] : []),
    ],
    ...(timesSilero ? [`talkspan is ${timesSilero.toFixed(1)} times as fast as Silero VAD per CPU second.`] : []),
    `Start-up: a ${startUp.audioSeconds} s file takes ${startMs} ms, and an empty Node process ${emptyMs} ms.`,
    '',
    `Milliseconds per message, after a warm-up on ${latency.warmUpSeconds} s of audio`,
    createStageTable(`replay, ${formatCount(runs, 'run')}`, latency.replay),
    '',
    createStageTable(`paced, ${latency.pacedSeconds} s`, latency.paced),
    '',
    `Milliseconds from audio to event, on ${formatSeconds(delay.audioSeconds)} of live input`,
    [
      ['event', 'count', 'algorithmic p50', 'p95', 'p99', 'max', 'compute p50', 'p95', 'p99', 'max'],
      ...delay.events.map(({ event, count, algorithmicMs, computeMs }) => [
        event,
        count,
        ...formatPercentiles(algorithmicMs, 0),
        algorithmicMs.max,
        ...formatPercentiles(computeMs, 2),
        computeMs.max.toFixed(2),
      ]),
    ],
    '',
    'A dash marks a percentile with too few samples: p50 needs 10, p95 needs 100, and p99 needs 500.',
  ];
}

export function createChangeTable(changes: Change[]): Table {
  const roundValue = (value: number): number => Number(value.toPrecision(3));
  const formatRange = ({ median, low, high }: RunRange): string =>
    `${roundValue(median)} (${roundValue(low)} to ${roundValue(high)})`;
  return [
    ['median (range of runs)', 'before', 'after', 'change', ''],
    ...changes.map(({ measure: metric, before, after, change, verdict: status, regression }) => [
      metric,
      formatRange(before),
      formatRange(after),
      `${change > 0 ? '+' : ''}${(100 * change).toFixed(1)}%`,
      regression ? 'REGRESSION' : status,
    ]),
  ];
}

function createCostRow(name: string, { cpuSeconds, wallSeconds, speed, peakMegabytes }: Throughput): Row {
  return [name, cpuSeconds.toFixed(2), wallSeconds.toFixed(2), Math.round(speed), Math.round(peakMegabytes)];
}

function createStageTable(title: string, stages: StageLatency[]): Table {
  return [
    [title, 'messages', 'work p50', 'p95', 'p99', 'queue p50', 'p95', 'p99', '% of work'],
    ...stages.map(({ stage, messages, workMs, queueMs, workShare }) => [
      stage,
      messages,
      ...formatPercentiles(workMs, 3),
      ...formatPercentiles(queueMs, 3),
      Math.round(100 * workShare),
    ]),
  ];
}

function formatPercentiles(percentiles: Percentiles, decimals: number): string[] {
  return PERCENTILES.map((name) => percentiles[name]?.toFixed(decimals) ?? '-');
}
