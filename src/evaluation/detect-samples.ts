import { lastValueFrom, toArray } from 'rxjs';
import { argmax, sum } from '../dsp/arrays.ts';
import { SAMPLE_RATE } from '../dsp/grid.ts';
import { decodeInt16, encodeInt16 } from '../dsp/pcm.ts';
import { LABELS, type Label, type TalkspanEvent } from '../common/events.ts';
import { detect, type DetectOptions } from '../operators/detect.ts';
import type { AudioBlock } from '../streams/messages.ts';
import { source } from '../streams/source.ts';
import { decibelsToGain, scaleInPlace } from '../simulation/signal.ts';

/** Runs the pipeline on 16 kHz audio as a recording of its own, and returns its events. */
export function detectInSamples(samples: Float32Array, options?: DetectOptions): Promise<TalkspanEvent[]> {
  const block: AudioBlock = { type: 'audio', source: 'excerpt', samples, rate: SAMPLE_RATE, startSample: 0 };
  return lastValueFrom(source([block]).pipe(detect(options), toArray()));
}

/** Returns the label that the `window` events give to the most time. */
export function selectMajorityLabel(events: readonly TalkspanEvent[]): Label {
  const windows = events.filter((event) => event.type === 'window');
  const sumSeconds = (label: Label): number => sum(windows.map((w) => (w.label === label ? w.heardSeconds : 0)));
  return LABELS[argmax(LABELS.map(sumSeconds))];
}

/** Returns a copy of `samples` with a gain in dB, rounded to 16 bits. Without `gainDb` it returns `samples` itself. */
export function applyGain(samples: Float32Array, gainDb?: number): Float32Array {
  return gainDb === undefined
    ? samples
    : decodeInt16(encodeInt16(scaleInPlace(samples.slice(), decibelsToGain(gainDb))));
}
