import { FRAMES_PER_TOKEN, TOKEN_SECONDS } from '../../dsp/grid.ts';
import type { Random } from '../../simulation/random.ts';
import { binaryCrossEntropy } from '../cross-entropy.ts';
import type { StreamingArchitecture } from '../networks/architecture.ts';
import { VOICE_WIDTH } from '../networks/layers.ts';
import { poolVoices } from '../networks/streaming-fsd.ts';
import type { Objective } from '../trainer.ts';
import { perturbSpectrum } from './augmentation.ts';
import type { TrainingExample } from './example.ts';
import { SequenceBatch, SPEECH_TARGETS } from './sequence-batch.ts';
import { createSequence, truncateSequence } from './sequence.ts';
import { computeIdentityLoss } from './voices.ts';

/** Returns the FSD's losses on an augmented batch of clips of one length. */
export function createPretrainingObjective(
  architecture: StreamingArchitecture,
  examples: readonly TrainingExample[],
  random: Random,
): Objective {
  const { bands } = architecture.features;
  // The FSD has no lookahead, so it needs no padding.
  const sequences = examples.map((example) =>
    truncateSequence(createSequence(example), example.seconds / TOKEN_SECONDS),
  );
  for (const { spectrogram } of sequences) perturbSpectrum(spectrogram, bands, random);
  const batch = new SequenceBatch(sequences);
  const voiceIds = batch.readTokens('voice').map((value) => value - 1);

  return (g) => {
    const { tf } = g;
    const rows = tf.reshape(tf.tensor1d(batch.spectrogram), [examples.length, -1, bands]);
    const { scores, embeddings } = architecture.fsd(g, rows);
    const voices = poolVoices(
      g,
      g.reshapeChannels(g.slice(embeddings, 0, VOICE_WIDTH), FRAMES_PER_TOKEN * VOICE_WIDTH),
      g.reshapeChannels(g.sigmoid(g.slice(scores, 1, 2)), FRAMES_PER_TOKEN),
    );
    return {
      speech: binaryCrossEntropy(g, scores, batch.readFrames(SPEECH_TARGETS, 0)),
      identity: tf.mul(computeIdentityLoss(g, voices, voiceIds, 1), 0.3),
    };
  };
}
