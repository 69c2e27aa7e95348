import { FRAMES_PER_TOKEN } from './grid.ts';

/** Bands are averaged in this many groups, which makes noise steadier than any speech. */
const GROUP_COUNT = 8;
/** In tens of dB. A frame that is this far above the floor in any group is a change. */
const MIN_RISE = 0.3;
/** The floor moves this fraction of the way to each token. */
const FLOOR_RATE = 0.25;

/** Tracks the noise floor of a log-mel spectrogram, and counts the tokens in a row that hold no change from it. */
export class SteadyNoiseCounter {
  private readonly floor = new Float64Array(GROUP_COUNT).fill(-Infinity);
  private steadyCount = 0;

  /** Takes the rows of the next token, and returns the length of the steady run that ends with it. */
  addToken(rows: Float32Array, bands: number): number {
    const [frameValues, groupBands] = [rows.length / FRAMES_PER_TOKEN, Math.floor(bands / GROUP_COUNT)];
    let isSteady = true;
    for (let group = 0; group < GROUP_COUNT; group++) {
      let tokenMean = 0;
      for (let frameStart = group * groupBands; frameStart < rows.length; frameStart += frameValues) {
        let total = 0;
        for (let row = frameStart; row < frameStart + frameValues; row += bands) {
          for (let i = row; i < row + groupBands; i++) total += rows[i];
        }
        const mean = (total * bands) / (frameValues * groupBands);
        if (mean > this.floor[group] + MIN_RISE) isSteady = false;
        tokenMean += mean / FRAMES_PER_TOKEN;
      }
      this.floor[group] =
        tokenMean + (1 - FLOOR_RATE) * Math.min(MIN_RISE, Math.max(-1, this.floor[group] - tokenMean));
    }
    return (this.steadyCount = isSteady ? this.steadyCount + 1 : 0);
  }
}
