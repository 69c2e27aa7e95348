import { WINDOW_SECONDS } from '../../dsp/grid.ts';
import type { LoadListener } from '../../simulation/corpus.ts';
import type { Random } from '../../simulation/random.ts';
import type { TrainingExample } from './example.ts';
import { simulateExamples, type SimulationRequest } from './simulated-examples.ts';
import { BATCH_SECONDS } from './train.ts';

/** Simulation is slower than training, so each example is used this many times on average. */
const USES_PER_EXAMPLE = 8;
/** Batches are drawn from this much of the newest audio. */
const POOL_SECONDS = 40 * 3_600;

type PoolRequest = Omit<SimulationRequest, 'split' | 'firstIndex' | 'cycleSeconds'>;

const getBatchSize = (seconds: number): number => Math.round(BATCH_SECONDS / seconds);

/** Simulates examples for as long as training lasts. Each batch has one of their lengths. */
export class ExamplePool {
  private readonly lengths: readonly number[];
  private readonly request: PoolRequest & Pick<SimulationRequest, 'cycleSeconds'>;
  private readonly onLoad?: LoadListener;
  private readonly examples: TrainingExample[] = [];
  private simulator?: AsyncGenerator<TrainingExample>;
  private receivedCount = 0;

  /** `lengths` are in seconds. The pool holds as much audio of each. */
  constructor(lengths: readonly number[], request: PoolRequest, onLoad?: LoadListener) {
    const cycleSeconds = lengths.flatMap((seconds) => Array<number>(Math.max(...lengths) / seconds).fill(seconds));
    this.lengths = lengths;
    this.request = { ...request, cycleSeconds };
    this.onLoad = onLoad;
  }

  /** The pool's contents depend only on `step`, so a resumed run draws the same batches. */
  async drawBatch(step: number, random: Random): Promise<TrainingExample[]> {
    const poolSize = this.countExamples(POOL_SECONDS);
    const requiredCount = this.countExamples(BATCH_SECONDS * (1 + step / USES_PER_EXAMPLE));
    if (!this.simulator) {
      this.receivedCount = Math.max(0, requiredCount - poolSize);
      this.simulator = simulateExamples(
        { ...this.request, split: 'train', firstIndex: this.receivedCount },
        this.onLoad,
      );
    }
    while (this.receivedCount < requiredCount) {
      this.examples[this.receivedCount++ % poolSize] = (await this.simulator.next()).value as TrainingExample;
    }
    const seconds = this.lengths[(step - 1) % this.lengths.length];
    const candidates = this.selectByLength(this.examples, seconds);
    return Array.from({ length: getBatchSize(seconds) }, () => random.choice(candidates));
  }

  /** Simulates at least `windowCount` windows of the validation split, which no seed changes. */
  async loadValidationBatches(windowCount: number): Promise<TrainingExample[][]> {
    const { cycleSeconds } = this.request;
    const request = { ...this.request, split: 'validation', seed: 0, firstIndex: 0 } as const;
    const all: TrainingExample[] = [];
    let totalSeconds = 0;
    for await (const example of simulateExamples(request, this.onLoad)) {
      totalSeconds += cycleSeconds[(all.push(example) - 1) % cycleSeconds.length];
      if (totalSeconds >= windowCount * WINDOW_SECONDS) break;
    }
    return this.lengths.flatMap((seconds) => [
      ...Map.groupBy(this.selectByLength(all, seconds), (_, index) =>
        Math.floor(index / getBatchSize(seconds)),
      ).values(),
    ]);
  }

  /** Stops the simulator and frees the examples. */
  async close(): Promise<void> {
    await this.simulator?.return(undefined);
    this.simulator = undefined;
    this.examples.length = 0;
  }

  /** Rounds up to whole cycles. */
  private countExamples(seconds: number): number {
    return Math.ceil(seconds / Math.max(...this.lengths) / this.lengths.length) * this.request.cycleSeconds.length;
  }

  private selectByLength(examples: TrainingExample[], seconds: number): TrainingExample[] {
    const { cycleSeconds } = this.request;
    return examples.filter((_, index) => cycleSeconds[index % cycleSeconds.length] === seconds);
  }
}
