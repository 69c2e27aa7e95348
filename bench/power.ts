import { tap } from 'rxjs';
import { formatColumns } from '../src/cli/output/columns.ts';
import { quantile, sum } from '../src/dsp/arrays.ts';
import { SAMPLE_RATE } from '../src/dsp/grid.ts';
import { applyGain, detectInSamples } from '../src/evaluation/detect-samples.ts';
import { detect, loadModel, source, type AudioBlock, type Span, type TalkspanEvent } from '../src/index.ts';
import { adaptivePolicy, fixedPolicy, gate, replayDevice, type GateOptions } from '../src/live.ts';
import { sumDurations } from '../src/operators/conversations/turn-statistics.ts';
import { measureConversationLevels } from '../src/operators/gate/calibrate.ts';
import { renderEpisode } from '../src/simulation/episode.ts';
import { Random } from '../src/simulation/random.ts';
import { FREE_LIVING } from '../src/simulation/scenario.ts';
import { listTrueConversations } from '../src/simulation/truth.ts';
import { PROBE_RATE } from '../src/streams/device.ts';
import { describeEpisode, sumOverlaps } from './episode-scores.ts';
import { createSimulationCommand, formatPercent, loadBenchmarkCorpus, type SimulationFlags } from './setup.ts';

const DAY_SECONDS = 3_600;
const GAINS_DB = [0, -24];
/** Of the levels in the day's own conversations at 0 dB, which is the best calibration that the paper's policy can have. */
const PERCENTILE = 10;

const command = createSimulationCommand(
  "Measures each gate policy's duty cycle, and the conversation that it misses.",
  8,
).parse();
const flags = command.opts<SimulationFlags>();
const corpus = await loadBenchmarkCorpus(command.args[0], flags);
const model = await loadModel(flags.model?.[0]);

/** `detected` and `ungated` are the true conversation time that is detected with the gate and without it. */
type Seconds = Record<'fullRate' | 'probing' | 'captured' | 'conversation' | 'detected' | 'ungated', number>;
const totals = new Map<string, Seconds[]>();

const createBlock = (samples: Float32Array): AudioBlock => ({
  type: 'audio',
  source: 'day',
  samples,
  rate: SAMPLE_RATE,
  startSample: 0,
});
const sumDetected = (events: TalkspanEvent[], truth: Span[]): number =>
  sumOverlaps(
    truth,
    events.filter((event) => event.type === 'conversation'),
  );

async function measurePolicy(
  samples: Float32Array,
  truth: Span[],
  policy: GateOptions['policy'],
): Promise<Omit<Seconds, 'ungated'>> {
  const seconds = { fullRate: 0, probing: 0 };
  const events: TalkspanEvent[] = [];
  const device = replayDevice(source([createBlock(samples)]));
  await device
    .pipe(
      tap((message) => {
        if (message.type === 'audio')
          seconds[message.rate === PROBE_RATE ? 'probing' : 'fullRate'] += message.samples.length / message.rate;
      }),
      gate(device, { policy }),
      detect({ model }),
    )
    .forEach((event) => events.push(event));
  const conversation = sumDurations(truth);
  const captured =
    conversation -
    sumOverlaps(
      truth,
      events.filter((event) => event.type === 'gap'),
    );
  return { ...seconds, conversation, captured, detected: sumDetected(events, truth) };
}

for (let index = 0; index < flags.count; index++) {
  const options = { seconds: DAY_SECONDS, placement: 'wrist', routine: FREE_LIVING, isUnprocessed: true } as const;
  const episode = await renderEpisode(corpus, options, new Random('power', flags.split, index));
  const truth = listTrueConversations(describeEpisode(episode).turns, episode.activities);
  const levels = await measureConversationLevels(source([createBlock(episode.samples)]), { model });
  const policies = {
    default: adaptivePolicy({ model }),
    "the paper's": fixedPolicy(quantile(levels, PERCENTILE / 100)),
  };
  for (const gainDb of GAINS_DB) {
    const samples = applyGain(episode.samples, gainDb);
    const ungated = sumDetected(await detectInSamples(samples, { model }), truth);
    for (const [name, policy] of Object.entries(policies)) {
      totals
        .getOrInsert(`${name}, ${gainDb} dB`, [])
        .push({ ...(await measurePolicy(samples, truth, policy)), ungated });
    }
  }
}

const allSeconds = flags.count * DAY_SECONDS;
const sumKey = (days: Seconds[], key: keyof Seconds): number => sum(days.map((day) => day[key]));
const rows = [...totals].map(([name, days]) => {
  const [fullRate, probing] = [sumKey(days, 'fullRate') / allSeconds, sumKey(days, 'probing') / allSeconds];
  const fractions = [
    sumKey(days, 'captured') / sumKey(days, 'conversation'),
    sumKey(days, 'detected') / sumKey(days, 'ungated'),
  ];
  return [name, ...[fullRate, probing, Math.max(0, 1 - fullRate - probing), ...fractions].map(formatPercent)];
});
const conversationFraction = sumKey([...totals.values()][0], 'conversation') / allSeconds;
console.log(`${flags.count} ${flags.split} days of an hour, ${formatPercent(conversationFraction)} conversation`);
console.log(
  formatColumns([
    ['policy and gain', 'at 16 kHz', 'at 4 kHz', 'closed', 'conversation captured', 'detected, against no gate'],
    ...rows,
  ]),
);
