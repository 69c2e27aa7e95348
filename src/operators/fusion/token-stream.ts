import { LABELS, SETTINGS, type Span } from '../../common/events.ts';
import { FRAMES_PER_TOKEN, TOKEN_SECONDS } from '../../dsp/grid.ts';
import type { FsdResult, StreamingModel } from '../../models/model.ts';
import type { Matrix } from '../../models/network.ts';
import {
  FRAME_OUTPUTS,
  IDLE_TOKENS,
  LOOKAHEAD_TOKENS,
  MARKERS,
  PROVISIONAL_SPEAKERS,
} from '../../models/streaming-model.ts';

/** A token has speech if the FSD gives any of its frames this score. It is low, since fusion can still reject it. */
const MIN_SPEECH_SCORE = 0.3;

/** The results of one window. */
export interface WindowState {
  /** The class probabilities up to its last finalized token. */
  labels: Float32Array;
}

export interface Token extends Span {
  window: WindowState;
}

/** A token with its final outputs, in the layout of `StreamingFusionResult`. */
export interface FinalToken extends Token {
  frames: Float32Array;
  settings: Float32Array;
}

/** What one input token gives. */
export interface TokenResult extends Span {
  provisional: Float32Array;
  /** The tokens that it finalizes, in order. */
  finalized: FinalToken[];
}

const SILENCE = {
  provisional: new Float32Array(FRAMES_PER_TOKEN * PROVISIONAL_SPEAKERS.length),
  frames: new Float32Array(FRAMES_PER_TOKEN * FRAME_OUTPUTS.length),
  settings: new Float32Array(SETTINGS.length),
};

/** The state of a window in which fusion has not run. */
export const createWindowState = (): WindowState => ({
  labels: Float32Array.from(LABELS, (label) => Number(label === 'ambient')),
});

/** A row of the network's input: a token and its index in the FSD's result, or padding. */
type Slot = { token: Token; index: number } | undefined;

/**
 * Runs a streaming model's fusion on one stream. It matches the delayed outputs to their tokens, and suspends the
 * network while no one speaks. The results do not depend on how the tokens are grouped into calls.
 */
export class TokenStream {
  private readonly runFusion: ReturnType<StreamingModel['createFusion']>;
  /** The network's last inputs, whose final outputs are still to come. */
  private readonly inFlight = Array<Token | undefined>(LOOKAHEAD_TOKENS).fill(undefined);
  private lastWindow?: WindowState;
  private lastResult?: FsdResult;
  private silentTokens = 0;
  private isSuspended = true;

  constructor(model: StreamingModel) {
    this.runFusion = model.createFusion();
  }

  /** Takes the FSD's result for a span that lies in one window. */
  async addTokens(span: Span, window: WindowState, result: FsdResult): Promise<TokenResult[]> {
    this.lastResult = result;
    const { values, columns } = result.scores;
    const slots: Slot[] = [];
    const plans = Array.from({ length: values.length / columns / FRAMES_PER_TOKEN }, (_, index) => {
      const start = span.start + index * TOKEN_SECONDS;
      const token = { start, end: Math.min(span.end, start + TOKEN_SECONDS), window };
      let speechScore = 0;
      for (let frame = 0; frame < FRAMES_PER_TOKEN; frame++) {
        speechScore = Math.max(speechScore, values[(index * FRAMES_PER_TOKEN + frame) * columns + 1]);
      }
      this.silentTokens = speechScore >= MIN_SPEECH_SCORE ? 0 : this.silentTokens + 1;
      // A score of exactly 0 marks steady noise, for which there are no embeddings.
      const isSkipped = this.silentTokens > IDLE_TOKENS || speechScore === 0;
      const firstSlot = slots.length;
      slots.push(...(isSkipped ? this.suspend() : [{ token, index }]));
      this.isSuspended = isSkipped;
      return { token, isSkipped, firstSlot, slotEnd: slots.length };
    });

    const rows = await this.runSlots(slots, result);
    return plans.map(({ token, isSkipped, firstSlot, slotEnd }) => {
      const finalized = rows.slice(firstSlot, slotEnd).flatMap((row) => row.finalized);
      if (isSkipped) finalized.push({ ...token, frames: SILENCE.frames, settings: SILENCE.settings });
      const provisional = isSkipped ? SILENCE.provisional : rows[firstSlot].provisional;
      return { start: token.start, end: token.end, provisional, finalized };
    });
  }

  /** Finalizes the tokens in the lookahead, at a gap or the end of the input. The memory is kept. */
  async flush(): Promise<FinalToken[]> {
    this.silentTokens = 0;
    return (await this.runSlots(this.suspend(), this.lastResult!)).flatMap(({ finalized }) => finalized);
  }

  /** Returns the padding that empties the lookahead. */
  private suspend(): Slot[] {
    const padding = Array<Slot>(this.isSuspended ? 0 : LOOKAHEAD_TOKENS).fill(undefined);
    this.isSuspended = true;
    return padding;
  }

  private async runSlots(slots: Slot[], result: FsdResult): Promise<Pick<TokenResult, 'provisional' | 'finalized'>[]> {
    if (slots.length === 0) return [];
    const gatherRows = ({ values, columns }: Matrix): Matrix => {
      const size = FRAMES_PER_TOKEN * columns;
      const gathered = new Float32Array(slots.length * size);
      slots.forEach(
        (slot, row) => slot && gathered.set(values.subarray(slot.index * size, (slot.index + 1) * size), row * size),
      );
      return { values: gathered, columns };
    };
    const markers = new Float32Array(slots.length * MARKERS.length);
    slots.forEach((slot, row) => {
      if (!slot) return;
      markers.set([1, Number(slot.token.window !== this.lastWindow)], row * MARKERS.length);
      this.lastWindow = slot.token.window;
    });
    const outputs = await this.runFusion({
      scores: gatherRows(result.scores),
      embeddings: gatherRows(result.embeddings),
      markers: { values: markers, columns: MARKERS.length },
    });

    return slots.map((slot, row) => {
      const readRow = ({ values }: Matrix): Float32Array =>
        values.subarray((row * values.length) / slots.length, ((row + 1) * values.length) / slots.length);
      this.inFlight.push(slot?.token);
      const token = this.inFlight.shift();
      if (token) token.window.labels = readRow(outputs.labels);
      return {
        provisional: readRow(outputs.provisional),
        finalized: token ? [{ ...token, frames: readRow(outputs.frames), settings: readRow(outputs.settings) }] : [],
      };
    });
  }
}
