import { FRAMES_PER_TOKEN } from '../../dsp/grid.ts';
import { FRAME_TARGETS, TOKEN_TARGETS, type Sequence } from './sequence.ts';

export type FrameTarget = (typeof FRAME_TARGETS)[number];

/** The columns of the FSD's scores. */
export const SPEECH_TARGETS: FrameTarget[][] = [['close'], ['wearer', 'partner', 'background']];

/** Sequences of any lengths, padded to the longest, with their targets by name. */
export class SequenceBatch {
  readonly tokenCount: number;
  readonly spectrogram: Float32Array;
  private readonly sequences: Sequence[];

  constructor(sequences: Sequence[]) {
    this.sequences = sequences;
    this.tokenCount = Math.max(...sequences.map(({ tokens }) => tokens.length / TOKEN_TARGETS.length));
    const valueCount = Math.max(...sequences.map(({ spectrogram }) => spectrogram.length));
    this.spectrogram = new Float32Array(sequences.length * valueCount);
    sequences.forEach(({ spectrogram }, index) => this.spectrogram.set(spectrogram, index * valueCount));
  }

  /** Returns one value for each token of the batch, from `delayTokens` earlier. */
  readTokens(name: (typeof TOKEN_TARGETS)[number], delayTokens = 0): number[] {
    const column = TOKEN_TARGETS.indexOf(name);
    return this.sequences.flatMap(({ tokens }) =>
      Array.from(
        { length: this.tokenCount },
        (_, token) => tokens[(token - delayTokens) * TOKEN_TARGETS.length + column] ?? 0,
      ),
    );
  }

  /** Returns a matrix with a row for each frame of the batch. A column is 1 where any of its targets is. */
  readFrames(columns: FrameTarget[][], delayTokens: number): Float32Array {
    const frameCount = this.tokenCount * FRAMES_PER_TOKEN;
    const values = new Float32Array(this.sequences.length * frameCount * columns.length);
    this.sequences.forEach(({ frames }, index) =>
      columns.forEach((names, column) => {
        for (const target of names.map((name) => FRAME_TARGETS.indexOf(name))) {
          for (let frame = 0; frame < frameCount; frame++) {
            if (!frames[(frame - delayTokens * FRAMES_PER_TOKEN) * FRAME_TARGETS.length + target]) continue;
            values[(index * frameCount + frame) * columns.length + column] = 1;
          }
        }
      }),
    );
    return values;
  }
}
