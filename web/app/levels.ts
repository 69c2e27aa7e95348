import { measureLevelDbfs } from '../../src/dsp/level.ts';
import { getBlockEnd, type AudioBlock } from '../../src/streams/messages.ts';

const LEVELS_PER_SECOND = 25;
/** Levels are stored in one byte each, as dB above this. A stored 0 means no audio. */
const FLOOR_DBFS = -121;
/** Holds 5.8 hours at full resolution. */
const ENVELOPE_CAPACITY = 2 ** 19;

/** The levels of one block of audio. */
export interface LevelRun {
  /** The position of the first level, counted at `LEVELS_PER_SECOND`. */
  firstIndex: number;
  levels: Uint8Array;
  /** The end of the block, in seconds. */
  end: number;
}

/** Measures the level of a block every 40 ms. */
export function measureLevels(block: AudioBlock): LevelRun {
  const { samples, rate, startSample } = block;
  const samplesPerLevel = rate / LEVELS_PER_SECOND;
  const firstIndex = Math.floor(startSample / samplesPerLevel);
  const length = Math.ceil((startSample + samples.length) / samplesPerLevel) - firstIndex;
  const getOffset = (index: number): number => Math.max(0, (firstIndex + index) * samplesPerLevel - startSample);
  const levels = Uint8Array.from({ length }, (_, index) =>
    Math.round(measureLevelDbfs(samples.subarray(getOffset(index), getOffset(index + 1))) - FLOOR_DBFS),
  );
  return { firstIndex, levels, end: getBlockEnd(block) };
}

/** The level over a whole timeline, in constant memory: its resolution halves each time it is full. */
export class LevelEnvelope {
  private readonly bins = new Uint8Array(ENVELOPE_CAPACITY);
  private levelsPerBin = 1;
  private maxLevel = 0;

  /** The highest level so far. */
  get peakDbfs(): number {
    return this.maxLevel + FLOOR_DBFS;
  }

  addLevels({ firstIndex, levels }: LevelRun): void {
    while (firstIndex + levels.length > ENVELOPE_CAPACITY * this.levelsPerBin) this.halveResolution();
    levels.forEach((level, offset) => {
      const index = Math.floor((firstIndex + offset) / this.levelsPerBin);
      this.bins[index] = Math.max(this.bins[index], level);
      this.maxLevel = Math.max(this.maxLevel, level);
    });
  }

  /** Returns the highest level between two times in seconds, or `-Infinity` if there is no audio between them. */
  getMaxDbfs(start: number, end: number): number {
    const binsPerSecond = LEVELS_PER_SECOND / this.levelsPerBin;
    const endIndex = Math.min(ENVELOPE_CAPACITY, end * binsPerSecond);
    let level = 0;
    for (let index = Math.max(0, Math.floor(start * binsPerSecond)); index < endIndex; index++) {
      level = Math.max(level, this.bins[index]);
    }
    return level > 0 ? level + FLOOR_DBFS : -Infinity;
  }

  private halveResolution(): void {
    const { bins } = this;
    for (let index = 0; index < bins.length / 2; index++) bins[index] = Math.max(bins[2 * index], bins[2 * index + 1]);
    bins.fill(0, bins.length / 2);
    this.levelsPerBin *= 2;
  }
}
