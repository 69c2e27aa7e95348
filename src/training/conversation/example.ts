import type { Label, Span } from '../../common/events.ts';
import type { Episode } from '../../simulation/episode.ts';

/** The features of some audio, with whatever is known of it. */
export interface TrainingExample extends Partial<Pick<Episode, 'talkers' | 'scenes'>> {
  spectrogram: Float32Array;
  /** The length of the spectrogram, which is a whole number of tokens. */
  seconds: number;
  /** Each holds at most one conversation. */
  activities?: Span[];
  /** The class, where only that is known. */
  label?: Label;
}
