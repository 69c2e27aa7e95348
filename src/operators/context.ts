import type { MonoTypeOperatorFunction } from 'rxjs';
import type { ContextEvent, Span } from '../common/events.ts';
import { concat, round } from '../dsp/arrays.ts';
import { getGridIndex, STEP_SAMPLES, STEP_SECONDS } from '../dsp/grid.ts';
import {
  CLIP_ROWS,
  CONTEXT_FEATURES,
  resolveContextModel,
  type ContextClassifier,
  type ContextModel,
  type ContextModelOptions,
} from '../models/context-model.ts';
import { assertFields } from '../models/manifest.ts';
import { resolveModel, type ModelOptions } from '../models/model.ts';
import { stage, type Actor, type StageOptions } from '../streams/stage.ts';
import type { Marker, SpectrogramStep } from './messages.ts';

/** A second that a gap or the end cuts to less than this has no context. */
const MIN_CLIP_SECONDS = 0.5;
const { bands } = CONTEXT_FEATURES;

/** The options of {@link context}. */
export type ContextOptions = ContextModelOptions & ModelOptions & StageOptions;

type Message = SpectrogramStep | Marker;

/**
 * Adds a `context` event for each second of audio. It goes after `fft`, whose rows it classifies 3 s at a time. The
 * events come just before the step or marker that completes those 3 s.
 *
 * @throws Error if the conversation model's features are not those of the context model.
 */
export function context(options: ContextOptions = {}): MonoTypeOperatorFunction<Message> {
  const createActor = async (): Promise<ContextTracker> => {
    const model = await resolveContextModel(options);
    assertFields(
      (await resolveModel(options)).manifest.features,
      CONTEXT_FEATURES,
      "for contexts, the model's features.",
    );
    return new ContextTracker(model);
  };
  return stage('context', createActor, options);
}

/** Contiguous rows within one 3 s interval of the grid. */
interface Interval extends Span, Pick<SpectrogramStep, 'source' | 'gridStart'> {
  chunks: Float32Array[];
}

/** The network's 8-bit arithmetic depends on what else is in a call, so calls follow the grid and not the steps. */
class ContextTracker implements Actor<Message, Message> {
  private readonly model: ContextModel;
  private classify: ContextClassifier;
  private interval?: Interval;

  constructor(model: ContextModel) {
    this.model = model;
    this.classify = model.createClassifier();
  }

  async receive(message: Message): Promise<Message[]> {
    if (message.type === 'step') return [...(await this.addStep(message)), message];
    if (message.type !== 'gap' && message.type !== 'end') return [message];
    const events = await this.flush();
    this.classify = this.model.createClassifier();
    return [...events, message];
  }

  async flush(): Promise<ContextEvent[]> {
    const { interval } = this;
    this.interval = undefined;
    const seconds = interval ? splitIntoSeconds(interval) : [];
    if (!interval || seconds.length === 0) return [];
    const rows = concat(interval.chunks);
    const predictions = await this.classify(seconds.map((second) => extractClip(rows, interval, second)));
    return seconds.map((span, index) => ({ type: 'context', source: interval.source, ...span, ...predictions[index] }));
  }

  private async addStep({ source, start, end, gridStart, spectrogram }: SpectrogramStep): Promise<ContextEvent[]> {
    const events: ContextEvent[] = [];
    const getOffset = (time: number): number => Math.round((time - start) * CLIP_ROWS) * bands;
    for (let from = start, to; end - from > 1e-6; from = to) {
      const index = getGridIndex(from, gridStart, STEP_SAMPLES);
      to = Math.min(end, gridStart + (index + 1) * STEP_SECONDS);
      this.interval ??= { source, gridStart, start: from, end: to, chunks: [] };
      this.interval.end = to;
      this.interval.chunks.push(spectrogram.values.subarray(getOffset(from), getOffset(to)));
      if (getGridIndex(to, gridStart, STEP_SAMPLES) > index) events.push(...(await this.flush()));
    }
    return events;
  }
}

/** Returns the part of an interval in each whole second of the grid. */
function splitIntoSeconds(interval: Interval): Span[] {
  const seconds: Span[] = [];
  for (let from = interval.gridStart + Math.floor(interval.start - interval.gridStart); from < interval.end; from++) {
    const [start, end] = [Math.max(from, interval.start), Math.min(from + 1, interval.end)];
    if (end - start >= MIN_CLIP_SECONDS - 1e-6) seconds.push({ start: round(start, 3), end: round(end, 3) });
  }
  return seconds;
}

/**
 * Copies the rows of one second. A boundary row overlaps the adjacent second, so it is replaced by the row next to it.
 */
function extractClip(rows: Float32Array, { start, end }: Span, second: Span): Float32Array {
  const getOffset = (time: number): number => Math.round((time - start) * CLIP_ROWS) * bands;
  const clip = rows.slice(getOffset(second.start), getOffset(second.end));
  if (second.start > start + 1e-3) clip.copyWithin(0, bands, 2 * bands);
  if (second.end < end - 1e-3) clip.copyWithin(-bands, -2 * bands, -bands);
  return clip;
}
