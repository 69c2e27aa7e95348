import { LABELS, type Label, type WindowEvent } from '../../common/events.ts';
import { argmax, round } from '../../dsp/arrays.ts';
import type { WindowClose } from '../messages.ts';

/** Returns the event of a window, from the probability of each label. */
export function createWindowEvent(close: WindowClose, probabilities: Float32Array, threshold?: number): WindowEvent {
  const [conversation, speech] = [...probabilities].map((score) => round(score, 4));
  return {
    type: 'window',
    source: close.source,
    start: round(close.start, 3),
    end: round(close.end, 3),
    label: selectLabel(probabilities, threshold),
    scores: { conversation, other_speech: speech, ambient: Math.max(0, round(1 - conversation - speech, 4)) },
    heardSeconds: round(close.heardSeconds, 3),
  };
}

function selectLabel(probabilities: Float32Array, threshold?: number): Label {
  if (threshold === undefined) return LABELS[argmax(probabilities)];
  return probabilities[0] >= threshold ? 'conversation' : LABELS[1 + argmax(probabilities.subarray(1))];
}
