import { createHash } from 'node:crypto';
import { Option } from 'commander';
import { Observable } from 'rxjs';
import { FRAME_SAMPLES, SAMPLE_RATE } from '../src/dsp/grid.ts';
import { detectInSamples } from '../src/evaluation/detect-samples.ts';
import { detect, type AudioBlock, type Model } from '../src/index.ts';
import { renderEpisode, type EpisodeOptions } from '../src/simulation/episode.ts';
import { Random } from '../src/simulation/random.ts';
import { BUSY, FREE_LIVING } from '../src/simulation/scenario.ts';
import { emit } from '../src/streams/backpressure.ts';
import { loadBaselines } from './baselines.ts';
import { describeEpisode, scoreConversations, scoreDelays, scoreWindows, type EpisodeRun } from './episode-scores.ts';
import { createSimulationCommand, loadBenchmarkCorpus, printMetrics, type SimulationFlags } from './setup.ts';

/** `fraction` scales `--count`. An episode depends only on its set, its split and its index. */
const SETS: Record<string, EpisodeOptions & { fraction: number; isLive?: true }> = {
  wrist: { seconds: 360, placement: 'wrist', routine: BUSY, fraction: 1 },
  chest: { seconds: 360, placement: 'chest', routine: BUSY, fraction: 1 / 3 },
  head: { seconds: 360, placement: 'head', routine: BUSY, fraction: 1 / 3 },
  live: { seconds: 360, placement: 'wrist', routine: BUSY, fraction: 1 / 4, isLive: true },
  'busy-days': { seconds: 3_600, placement: 'wrist', routine: BUSY, fraction: 1 / 15 },
  'free-living-days': { seconds: 3_600, placement: 'wrist', routine: FREE_LIVING, fraction: 1 / 10 },
};

const command = createSimulationCommand('Scores models on simulated episodes and days.', 90)
  .addOption(new Option('--set <names...>', 'which to run').choices(Object.keys(SETS)).default(Object.keys(SETS)))
  .parse();
const flags = command.opts<SimulationFlags & { set: string[] }>();
const corpus = await loadBenchmarkCorpus(command.args[0], flags);
const baselines = (await loadBaselines(flags)).filter(({ model }) => model);

/** Feeds blocks of 100 ms in lockstep, as a device would, and notes how far the audio had got at each event. */
async function detectLive(samples: Float32Array, model?: Model): Promise<EpisodeRun['events']> {
  let position = 0;
  const audio = new Observable<AudioBlock>((subscriber) => {
    const emitBlocks = async (): Promise<void> => {
      while (position < samples.length) {
        const startSample = position;
        const block = samples.subarray(startSample, (position += FRAME_SAMPLES));
        await emit(
          subscriber,
          { type: 'audio', source: 'live', samples: block, rate: SAMPLE_RATE, startSample, live: true },
          true,
        );
      }
    };
    void emitBlocks().then(() => subscriber.complete());
  });
  const events: EpisodeRun['events'] = [];
  await audio
    .pipe(detect({ model, speech: true }))
    .forEach((event) => events.push({ ...event, emittedAt: position / SAMPLE_RATE }));
  return events;
}

for (const name of flags.set) {
  const { fraction, isLive, ...options } = SETS[name];
  const count = Math.ceil(flags.count * fraction);
  const runs = baselines.map((): EpisodeRun[] => []);
  const fingerprint = createHash('sha256');
  for (let index = 0; index < count; index++) {
    const episode = await renderEpisode(corpus, options, new Random(name, flags.split, index));
    fingerprint.update(episode.samples);
    const truth = describeEpisode(episode);
    for (const [baselineIndex, { model }] of baselines.entries()) {
      runs[baselineIndex].push({
        truth,
        events: await (isLive ? detectLive(episode.samples, model) : detectInSamples(episode.samples, { model })),
      });
    }
  }
  const metrics = runs.map((modelRuns) =>
    isLive ? scoreDelays(modelRuns) : { ...scoreWindows(modelRuns), ...scoreConversations(modelRuns) },
  );
  printMetrics(
    `${name}: ${count} ${flags.split} episodes, fingerprint ${fingerprint.digest('hex').slice(0, 16)}`,
    baselines,
    metrics,
  );
}
