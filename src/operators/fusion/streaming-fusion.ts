import type { ContextEvent } from '../../common/events.ts';
import { FRAMES_PER_TOKEN, getGridIndex, STEP_SAMPLES, WINDOW_SAMPLES } from '../../dsp/grid.ts';
import type { StreamingModel } from '../../models/model.ts';
import { FRAME_OUTPUTS } from '../../models/streaming-model.ts';
import type { FsdStep, FusionMessage, Marker, Prediction, WindowClose } from '../messages.ts';
import { SpeechTracker } from './speech-tracker.ts';
import { createWindowState, TokenStream, type FinalToken, type TokenResult, type WindowState } from './token-stream.ts';
import { createWindowEvent } from './window-event.ts';

const [CONVERSATION, LOUDSPEAKER] = (['conversation', 'loudspeaker'] as const).map((name) =>
  FRAME_OUTPUTS.indexOf(name),
);

/** What the networks made of one step, before any event is derived from it. */
export interface TokenReport extends Pick<FsdStep, 'gridStart'> {
  /** The FSD's two scores for each frame. */
  speechScores: Float32Array;
  tokens: TokenResult[];
}

/** Fusion for a streaming model. It emits token by token, so the order of events does not depend on step lengths. */
export class StreamingFusion {
  private readonly model: StreamingModel;
  private readonly threshold?: number;
  private readonly speech?: SpeechTracker;
  private readonly onTokens?: (report: TokenReport) => void;
  private tokens?: TokenStream;
  private source = '';
  private gridStart = NaN;
  private window = { index: NaN, state: createWindowState() };
  private inputEnd = -Infinity;
  private finalizedEnd = -Infinity;
  /** Windows that wait until the token that ends at `inputEnd` is finalized. */
  private readonly closedWindows: { close: WindowClose; state: WindowState; inputEnd: number }[] = [];
  /** Contexts come before the step that completes their 3 s interval, and wait for the token that does. */
  private readonly contexts: ContextEvent[] = [];

  constructor(
    model: StreamingModel,
    threshold: number | undefined,
    emitsSpeech: boolean,
    onTokens?: (report: TokenReport) => void,
  ) {
    this.onTokens = onTokens;
    this.model = model;
    this.threshold = threshold;
    this.speech = emitsSpeech ? new SpeechTracker() : undefined;
  }

  receive(message: FsdStep | Marker): FusionMessage[] | Promise<FusionMessage[]> {
    switch (message.type) {
      case 'step':
        return this.processStep(message);
      case 'window_close':
        this.closedWindows.push({ close: message, state: this.window.state, inputEnd: this.inputEnd });
        return this.takeFinalizedWindows();
      case 'context':
        this.contexts.push(message);
        return [];
      case 'recording':
        return [message];
      default:
        return this.flush().then((messages) => [...messages, message]);
    }
  }

  async flush(): Promise<FusionMessage[]> {
    const finalized = (await this.tokens?.flush()) ?? [];
    return [...(this.speech?.flush() ?? []), ...this.contexts.splice(0), ...this.emitFinalized(finalized)];
  }

  private async processStep(step: FsdStep): Promise<FusionMessage[]> {
    const { source, gridStart } = step;
    const index = getGridIndex(step.start, gridStart, WINDOW_SAMPLES);
    if (gridStart !== this.gridStart) this.tokens = new TokenStream(this.model);
    if (gridStart !== this.gridStart || index !== this.window.index)
      this.window = { index, state: createWindowState() };
    [this.source, this.gridStart, this.inputEnd] = [source, gridStart, step.end];

    const tokens = await this.tokens!.addTokens(step, this.window.state, step);
    this.onTokens?.({ gridStart, speechScores: step.scores.values, tokens });
    const messages: FusionMessage[] = [];
    for (const result of tokens) {
      if (this.speech) messages.push(...this.speech.addFrames(source, result, result.provisional));
      if (this.contexts.length > 0) messages.push(...this.takeContexts(result.end));
      messages.push(...this.emitFinalized(result.finalized));
    }
    return messages;
  }

  private takeContexts(inputEnd: number): ContextEvent[] {
    const currentInterval = getGridIndex(inputEnd, this.gridStart, STEP_SAMPLES);
    const count = this.contexts.findIndex(
      ({ start, end }) => getGridIndex((start + end) / 2, this.gridStart, STEP_SAMPLES) >= currentInterval,
    );
    return this.contexts.splice(0, count < 0 ? Infinity : count);
  }

  private emitFinalized(tokens: FinalToken[]): FusionMessage[] {
    const messages: FusionMessage[] = [];
    for (const token of tokens) {
      this.finalizedEnd = token.end;
      messages.push(this.createPrediction(token));
      if (this.closedWindows.length > 0) messages.push(...this.takeFinalizedWindows());
    }
    return messages;
  }

  private createPrediction({ start, end, frames, settings }: FinalToken): Prediction {
    const [conversation, loudspeaker] = [new Float32Array(FRAMES_PER_TOKEN), new Float32Array(FRAMES_PER_TOKEN)];
    for (let frame = 0; frame < FRAMES_PER_TOKEN; frame++) {
      conversation[frame] = frames[frame * FRAME_OUTPUTS.length + CONVERSATION];
      loudspeaker[frame] = frames[frame * FRAME_OUTPUTS.length + LOUDSPEAKER];
    }
    const { source, gridStart } = this;
    const speakers = { values: frames, columns: FRAME_OUTPUTS.length };
    return { type: 'prediction', source, start, end, gridStart, speakers, conversation, loudspeaker, settings };
  }

  private takeFinalizedWindows(): FusionMessage[] {
    const count = this.closedWindows.findLastIndex(({ inputEnd }) => inputEnd <= this.finalizedEnd + 1e-6) + 1;
    return this.closedWindows
      .splice(0, count)
      .map(({ close, state }) => createWindowEvent(close, state.labels, this.threshold));
  }
}
