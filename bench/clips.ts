import { createHash } from 'node:crypto';
import { sum } from '../src/dsp/arrays.ts';
import { FRAMES_PER_SECOND, WINDOW_SECONDS } from '../src/dsp/grid.ts';
import { summarizeOutcomes } from '../src/evaluation/summary.ts';
import { LABELS, type Label } from '../src/index.ts';
import type { Placement } from '../src/simulation/acoustics.ts';
import { renderEpisode } from '../src/simulation/episode.ts';
import { Random } from '../src/simulation/random.ts';
import { drawCondition } from '../src/simulation/scenario.ts';
import { getRoleActivity, selectTrueLabel } from '../src/simulation/truth.ts';
import { loadBaselines } from './baselines.ts';
import {
  createSimulationCommand,
  formatEstimate,
  loadBenchmarkCorpus,
  printMetrics,
  type SimulationFlags,
} from './setup.ts';

const PLACEMENTS: Placement[] = ['free', 'wrist'];

const command = createSimulationCommand(
  'Scores models on lone simulated clips of 30 s, with no memory to draw on.',
  400,
).parse();
const flags = command.opts<SimulationFlags>();
const corpus = await loadBenchmarkCorpus(command.args[0], flags);
const baselines = await loadBaselines(flags);

const outcomes = baselines.map((): { recording: string; placement: Placement; truth: Label; predicted: Label }[] => []);
const fingerprint = createHash('sha256');
for (const placement of PLACEMENTS) {
  for (let index = 0; index < flags.count; index++) {
    const random = new Random('clip', flags.split, placement, index);
    const { samples, talkers } = await renderEpisode(
      corpus,
      { seconds: WINDOW_SECONDS, placement, condition: drawCondition(random) },
      random,
    );
    fingerprint.update(samples);
    const [wearerSeconds, partnerSeconds] = (['wearer', 'partner'] as const).map(
      (role) => sum(getRoleActivity(talkers, role)) / FRAMES_PER_SECOND,
    );
    const truth = selectTrueLabel(wearerSeconds, partnerSeconds);
    if (!truth) continue;
    for (const [baselineIndex, baseline] of baselines.entries()) {
      outcomes[baselineIndex].push({
        recording: String(index),
        placement,
        truth,
        predicted: await baseline.classify(samples),
      });
    }
  }
}

const metrics = outcomes.map((modelOutcomes) =>
  Object.fromEntries(
    Map.groupBy(modelOutcomes, ({ placement }) => placement)
      .entries()
      .map(([placement, group]) => [
        `macro F1, ${placement}`,
        formatEstimate(summarizeOutcomes(group, LABELS).macroF1),
      ]),
  ),
);
printMetrics(
  `${flags.count} ${flags.split} clips each, fingerprint ${fingerprint.digest('hex').slice(0, 16)}`,
  baselines,
  metrics,
);
