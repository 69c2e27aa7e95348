import { round } from '../dsp/arrays.ts';
import { FRAME_SAMPLES, FRAMES_PER_SECOND } from '../dsp/grid.ts';
import { measureLevelDbfs } from '../dsp/level.ts';
import { loadSpectrogram } from '../dsp/spectrogram.ts';
import type { Span } from '../common/events.ts';
import {
  CONTEXT_FEATURES,
  resolveContextModel,
  type ContextModelOptions,
  type ContextPrediction,
} from '../models/context-model.ts';
import { loadFeatures } from '../models/features.ts';
import { resolveModel, type ModelOptions } from '../models/model.ts';

/** An engine may report a wake word this long before it has ended. */
const TAIL_FRAMES = 6;
const MAX_WORD_FRAMES = 15;
/** The fewest frames that are classified, in the pause or before the wake word. */
const MIN_PAUSE_FRAMES = 6;
/** The frames on either side of speech hold its onset or its echo. */
const MARGIN_FRAMES = 1;
/** A near voice this far below the loudest is not the user's. With no earlier audio, the FSD cannot tell. */
const SPEECH_RANGE_DB = 20;

/** How much audio on each side of a wake time can matter. */
export const AFTER_WAKE_SECONDS = (TAIL_FRAMES + MARGIN_FRAMES) / FRAMES_PER_SECOND + 1;
export const BEFORE_WAKE_SECONDS = (MAX_WORD_FRAMES + MARGIN_FRAMES) / FRAMES_PER_SECOND + 1;

/** The context at a wake word, and the interval from which it was classified. */
export interface WakeContext extends ContextPrediction, Span {
  /** Whether the interval is the pause before the query, or lies before the wake word. */
  during: 'pause' | 'before';
}

export type PauseOptions = ModelOptions & ContextModelOptions;

/** Returns the range of frames to classify, given the frames in which the user speaks and that of the wake time. */
function findPause(
  isSpeech: readonly boolean[],
  wake: number,
): [from: number, to: number, WakeContext['during']] | undefined {
  let pauseStart = wake;
  while (isSpeech[pauseStart]) pauseStart++;
  const query = isSpeech.indexOf(true, pauseStart);
  const [from, to] = [pauseStart + MARGIN_FRAMES, query < 0 ? isSpeech.length : query];
  if (pauseStart - wake <= TAIL_FRAMES && to - from >= MIN_PAUSE_FRAMES)
    return [from, Math.min(to, from + FRAMES_PER_SECOND), 'pause'];

  let wordStart = Math.min(wake, isSpeech.length);
  while (wake - wordStart < MAX_WORD_FRAMES && isSpeech.slice(Math.max(0, wordStart - 3), wordStart).includes(true))
    wordStart--;
  const end = wordStart - MARGIN_FRAMES;
  return end >= MIN_PAUSE_FRAMES ? [Math.max(0, end - FRAMES_PER_SECOND), end, 'before'] : undefined;
}

/** Classifies the pause after a wake word, in contiguous 16 kHz audio that begins at `start` on the timeline. */
export async function classifyPause(
  { samples, start }: { samples: Float32Array; start: number },
  wakeSeconds: number,
  options: PauseOptions,
): Promise<WakeContext | undefined> {
  const isSpeech = await detectSpeechFrames(samples, options);
  const range = findPause(isSpeech, Math.round((wakeSeconds - start) * FRAMES_PER_SECOND));
  if (!range) return undefined;
  const [from, to, during] = range;
  const clip = (await loadSpectrogram(CONTEXT_FEATURES))(samples.subarray(from * FRAME_SAMPLES, to * FRAME_SAMPLES));
  const [prediction] = await (await resolveContextModel(options)).createClassifier()([clip]);
  const toSeconds = (frame: number): number => round(start + frame / FRAMES_PER_SECOND, 3);
  return { ...prediction, start: toSeconds(from), end: toSeconds(to), during };
}

/** For each whole frame, whether the user speaks: someone as near as a wearer, and about as loud as the wake word. */
async function detectSpeechFrames(samples: Float32Array, options: ModelOptions): Promise<boolean[]> {
  const model = await resolveModel(options);
  const { features } = model.manifest;
  const spectrogram = { values: (await loadFeatures(features))(samples), columns: features.bands };
  const { scores } = await model.createFsd()({ spectrogram });
  const nearLevelsDbfs = Array.from({ length: samples.length / FRAME_SAMPLES }, (_, frame) =>
    scores.values[frame * scores.columns] > 0.5
      ? measureLevelDbfs(samples.subarray(frame * FRAME_SAMPLES, (frame + 1) * FRAME_SAMPLES))
      : -Infinity,
  );
  const minLevelDbfs = Math.max(...nearLevelsDbfs) - SPEECH_RANGE_DB;
  return nearLevelsDbfs.map((levelDbfs) => levelDbfs > minLevelDbfs);
}
