import { SPEAKERS } from '../../common/events.ts';
import { concat } from '../../dsp/arrays.ts';
import { WINDOW_SECONDS } from '../../dsp/grid.ts';
import type { WindowFusionResult, WindowModel } from '../../models/model.ts';
import type { Matrix } from '../../models/network.ts';
import type { FsdStep, FusionMessage, Marker, Prediction, WindowClose } from '../messages.ts';
import { SpeechTracker } from './speech-tracker.ts';
import { createWindowEvent } from './window-event.ts';

/** A frame's speaker is final once this much audio has followed it: a reply can make a bystander a partner. */
const LOOKAHEAD_SECONDS = 6;
/** Frames are finalized before this many seconds of them have accumulated. */
const MAX_PENDING_SECONDS = 21;
/** Intervals between windows are classified many times over, so each needs a higher score than a window does. */
const EARLY_THRESHOLD = 0.8;
/** For this long after the wearer speaks, any speech could be a reply. */
const REPLY_SECONDS = 9;

/** A frame is near a partner if this many of the frames within `NEARBY_FRAMES` of it are a partner's. */
const MIN_PARTNER_FRAMES = 8;
const NEARBY_FRAMES = 50;

/** The columns of the FSD's scores. */
const [NEAR, ANYONE] = [0, 1];

/** One run of the network. */
interface Inference extends WindowFusionResult {
  steps: FsdStep[];
}

/**
 * Fusion for a windowed model. It classifies each window, and while a conversation could be starting also the last
 * 30 s at every step. A frame is "in conversation" if it is near a partner's speech, in an interval that is classified
 * as conversation.
 */
export class WindowFusion {
  private readonly model: WindowModel;
  private readonly threshold?: number;
  private readonly speech?: SpeechTracker;
  private recentSteps: FsdStep[] = [];
  private readonly pendingSteps: FsdStep[] = [];
  private lastInference?: Inference;
  private wearerSpeechEnd = -Infinity;
  /** The end of the last interval that was classified as conversation. */
  private conversationEnd = -Infinity;

  constructor(model: WindowModel, threshold: number | undefined, emitsSpeech: boolean) {
    this.model = model;
    this.threshold = threshold;
    this.speech = emitsSpeech ? new SpeechTracker() : undefined;
  }

  receive(message: FsdStep | Marker): FusionMessage[] | Promise<FusionMessage[]> {
    if (message.type === 'step') return this.processStep(message);
    if (message.type === 'window_close') return this.classifyWindow(message);
    if (message.type === 'context' || message.type === 'recording') return [message];
    return this.flush().then((messages) => [...messages, message]);
  }

  async flush(): Promise<FusionMessage[]> {
    return [...(this.speech?.flush() ?? []), ...(this.pendingSteps.length > 0 ? await this.classifyRecent(0) : [])];
  }

  private async processStep(step: FsdStep): Promise<FusionMessage[]> {
    // The extra second keeps the first step of a last window that a tail has joined.
    this.recentSteps = [...this.recentSteps.filter(({ start }) => start > step.end - WINDOW_SECONDS - 1), step];
    this.pendingSteps.push(step);
    if (hasSpeech(step, NEAR)) this.wearerSpeechEnd = step.end;

    const couldBeStarting =
      step.end - this.conversationEnd >= WINDOW_SECONDS &&
      step.end - this.wearerSpeechEnd <= REPLY_SECONDS &&
      hasSpeech(step, ANYONE);
    const isDue = step.end - this.pendingSteps[0].start >= MAX_PENDING_SECONDS;
    return [
      ...(this.speech?.addFrames(step.source, step, await this.computeProvisionalScores(step)) ?? []),
      ...(couldBeStarting || isDue ? await this.classifyRecent(LOOKAHEAD_SECONDS) : []),
    ];
  }

  /** The FSD alone takes any near voice for the wearer's, so the speakers of the newest step come from fusion. */
  private async computeProvisionalScores(step: FsdStep): Promise<Float32Array> {
    const frameCount = step.scores.values.length / step.scores.columns;
    const scores = new Float32Array(2 * frameCount);
    if (!hasSpeech(step, ANYONE)) return scores;
    const { values, columns } = (await this.runInference(this.recentSteps)).speakers;
    for (let frame = 0; frame < frameCount; frame++) {
      const [wearer, partner, background] = values.subarray(values.length - (frameCount - frame) * columns);
      scores.set([wearer, Math.min(1, partner + background)], 2 * frame);
    }
    return scores;
  }

  private async classifyRecent(lookaheadSeconds: number): Promise<Prediction[]> {
    const inference = await this.runInference(this.recentSteps);
    const isConversation = inference.labels.values[0] >= Math.max(EARLY_THRESHOLD, this.threshold ?? 0);
    return this.finalizeSteps(inference, isConversation, lookaheadSeconds);
  }

  private async classifyWindow(close: WindowClose): Promise<FusionMessage[]> {
    const steps = this.recentSteps.filter(({ start }) => start >= close.start);
    // Only a short last window leaves frames of the one before it pending.
    const earlier = this.pendingSteps.length > steps.length ? await this.classifyRecent(0) : [];
    const inference = await this.runInference(steps);
    const event = createWindowEvent(close, inference.labels.values, this.threshold);
    return [...earlier, ...this.finalizeSteps(inference, event.label === 'conversation', LOOKAHEAD_SECONDS), event];
  }

  private async runInference(steps: FsdStep[]): Promise<Inference> {
    const last = this.lastInference;
    if (last?.steps[0] === steps[0] && last.steps.length === steps.length) return last;
    const [spectrogram, scores, embeddings] = (['spectrogram', 'scores', 'embeddings'] as const).map(
      (name): Matrix => ({ values: concat(steps.map((step) => step[name].values)), columns: steps[0][name].columns }),
    );
    return (this.lastInference = { ...(await this.model.runFusion({ spectrogram, scores, embeddings })), steps });
  }

  private finalizeSteps(
    { steps, speakers, settings }: Inference,
    isConversation: boolean,
    lookaheadSeconds: number,
  ): Prediction[] {
    const inputEnd = steps[steps.length - 1].end;
    // The turns that begin a conversation are finalized at once, or its start would have to wait for them.
    const isStarting = isConversation && inputEnd - this.conversationEnd >= WINDOW_SECONDS;
    if (isConversation) this.conversationEnd = inputEnd;

    const predictions: Prediction[] = [];
    let firstFrame = 0;
    for (const step of steps) {
      const { source, start, end, gridStart, scores } = step;
      const frameCount = scores.values.length / scores.columns;
      const isInConversation = (_: number, frame: number): number =>
        Number(end <= this.conversationEnd && isNearPartner(speakers, firstFrame - frameCount + frame));
      const values = speakers.values.subarray(
        firstFrame * speakers.columns,
        (firstFrame += frameCount) * speakers.columns,
      );
      if (step !== this.pendingSteps[0] || !(isStarting || end <= inputEnd - lookaheadSeconds)) continue;
      this.pendingSteps.shift();
      const conversation = new Float32Array(frameCount).map(isInConversation);
      predictions.push({
        type: 'prediction',
        source,
        start,
        end,
        gridStart,
        speakers: { ...speakers, values },
        conversation,
        settings: settings.values,
      });
    }
    return predictions;
  }
}

function hasSpeech({ scores: { values, columns } }: FsdStep, column: number): boolean {
  for (let i = column; i < values.length; i += columns) if (values[i] > 0.5) return true;
  return false;
}

function isNearPartner({ values, columns }: Matrix, frame: number): boolean {
  const end = Math.min(values.length, (frame + NEARBY_FRAMES) * columns);
  let partnerFrames = 0;
  for (let i = Math.max(0, frame - NEARBY_FRAMES) * columns + SPEAKERS.indexOf('partner'); i < end; i += columns) {
    if (values[i] > 0.5) partnerFrames++;
  }
  return partnerFrames >= MIN_PARTNER_FRAMES;
}
