import { LABELS, SETTINGS, SPEAKERS } from '../../common/events.ts';
import { sum } from '../../dsp/arrays.ts';
import { FRAMES_PER_SECOND, FRAMES_PER_TOKEN, TOKEN_SECONDS, WINDOW_TOKENS } from '../../dsp/grid.ts';
import { FRAME_OUTPUTS, IDLE_TOKENS, LOOKAHEAD_TOKENS } from '../../models/streaming-model.ts';
import type { Random } from '../../simulation/random.ts';
import {
  getRoleActivity,
  getSettingAt,
  selectTrueLabel,
  listTrueConversations,
  listTrueTurns,
  mergeActivity,
} from '../../simulation/truth.ts';
import type { TrainingExample } from './example.ts';
import { findSoloVoice } from './voices.ts';

/** After fusion's outputs come the FSD's near speech, and the masks of the `conversation` target and of the others. */
export const FRAME_TARGETS = [...FRAME_OUTPUTS, 'close', 'isConversationKnown', 'isPresent'] as const;
/** The first two are fusion's `markers`. The others are class indices plus one, so that 0 means unknown. */
export const TOKEN_TARGETS = ['isPresent', 'isWindowStart', 'voice', 'label', 'setting'] as const;

/** A conversation's target turns on this long before its first reply, which the lookahead then has partly seen. */
const ANTICIPATION_SECONDS = 2.5;
const MEAN_TOKENS_BETWEEN_GAPS = 150;

/** A stream as fusion receives it, with its targets. Targets are aligned with the input, and not yet delayed. */
export interface Sequence {
  spectrogram: Float32Array;
  frames: Uint8Array;
  tokens: Int16Array;
}

/** A token of the input. With `isPresent` false it is padding, whose rows only give the FSD its context. */
interface Slot {
  token: number;
  isPresent: boolean;
}

/** Lays out a stream. With `random`, it may also be cut as detection cuts it, at gaps and in long silences. */
export function createSequence(input: TrainingExample, random?: Random): Sequence {
  const { spectrogram, seconds, talkers, scenes = [] } = input;
  const tokenCount = seconds / TOKEN_SECONDS;
  const targets = computeFrameTargets(input);
  const countFrames = (column: number, token: number): number =>
    sum(targets[column].subarray(token * FRAMES_PER_TOKEN, (token + 1) * FRAMES_PER_TOKEN));
  const hasSpeech = (token: number): boolean =>
    !talkers || SPEAKERS.some((_, column) => countFrames(column, token) > 0);
  const slots = planSlots(tokenCount, hasSpeech, random);

  const tokenValues = spectrogram.length / tokenCount;
  const sequence: Sequence = {
    spectrogram: new Float32Array(slots.length * tokenValues),
    frames: new Uint8Array(slots.length * FRAMES_PER_TOKEN * FRAME_TARGETS.length),
    tokens: new Int16Array(slots.length * TOKEN_TARGETS.length),
  };
  let window = { index: -1, wearerSeconds: 0, partnerSeconds: 0 };
  slots.forEach(({ token, isPresent }, index) => {
    sequence.spectrogram.set(spectrogram.subarray(token * tokenValues, (token + 1) * tokenValues), index * tokenValues);
    if (!isPresent) return;
    for (let frame = 0; frame < FRAMES_PER_TOKEN; frame++) {
      const row = targets.map((target) => target[token * FRAMES_PER_TOKEN + frame]);
      sequence.frames.set(row, (index * FRAMES_PER_TOKEN + frame) * FRAME_TARGETS.length);
    }

    const isWindowStart = Math.floor(token / WINDOW_TOKENS) !== window.index;
    if (isWindowStart) window = { index: Math.floor(token / WINDOW_TOKENS), wearerSeconds: 0, partnerSeconds: 0 };
    window.wearerSeconds += countFrames(0, token) / FRAMES_PER_SECOND;
    window.partnerSeconds += countFrames(1, token) / FRAMES_PER_SECOND;
    const isLast = token === tokenCount - 1;
    const label = talkers
      ? selectTrueLabel(window.wearerSeconds, window.partnerSeconds)
      : isLast
        ? input.label
        : undefined;
    const classIndices = [
      findSoloVoice(talkers ?? [], token * FRAMES_PER_TOKEN, FRAMES_PER_TOKEN),
      LABELS.indexOf(label!),
      SETTINGS.indexOf(getSettingAt({ scenes }, token * TOKEN_SECONDS)!),
    ];
    sequence.tokens.set(
      [1, Number(isWindowStart), ...classIndices.map((value) => value + 1)],
      index * TOKEN_TARGETS.length,
    );
  });
  return sequence;
}

/** Returns a view of a sequence's first `tokenCount` tokens. */
export function truncateSequence({ spectrogram, frames, tokens }: Sequence, tokenCount: number): Sequence {
  const getEnd = ({ length }: ArrayLike<number>): number =>
    (length * tokenCount * TOKEN_TARGETS.length) / tokens.length;
  return {
    spectrogram: spectrogram.subarray(0, getEnd(spectrogram)),
    frames: frames.subarray(0, getEnd(frames)),
    tokens: tokens.subarray(0, getEnd(tokens)),
  };
}

/** Returns one array for each of `FRAME_TARGETS`. */
function computeFrameTargets({ seconds, talkers, activities = [] }: TrainingExample): Uint8Array[] {
  const frameCount = seconds * FRAMES_PER_SECOND;
  if (!talkers) return FRAME_TARGETS.map(() => new Uint8Array(frameCount));
  const [conversation, isKnown] = [new Uint8Array(frameCount), new Uint8Array(frameCount).fill(1)];
  for (const { start, end, firstReply } of listTrueConversations(listTrueTurns(talkers), activities)) {
    const times = [start, Math.max(start, firstReply - ANTICIPATION_SECONDS), end];
    const [startFrame, confirmedFrame, endFrame] = times.map((time) => Math.round(time * FRAMES_PER_SECOND));
    isKnown.fill(0, startFrame, confirmedFrame);
    conversation.fill(1, confirmedFrame, endFrame);
  }
  return [
    ...SPEAKERS.map((speaker) => getRoleActivity(talkers, speaker)),
    conversation,
    mergeActivity(
      talkers.filter(({ isLoudspeaker }) => isLoudspeaker),
      frameCount,
    ),
    mergeActivity(
      talkers.filter(({ isClose }) => isClose),
      frameCount,
    ),
    isKnown,
    new Uint8Array(frameCount).fill(1),
  ];
}

/** Each run of tokens that is left out, and the end, gets the padding that flushes fusion's lookahead. */
function planSlots(tokenCount: number, hasSpeech: (token: number) => boolean, random?: Random): Slot[] {
  const [skipsSilence, hasGaps] = [0.75, 0.2].map((probability) => random?.bernoulli(probability) ?? false);
  const slots: Slot[] = [];
  const addPaddingBefore = (token: number): void => {
    for (let offset = -LOOKAHEAD_TOKENS; offset < 0; offset++)
      slots.push({ token: Math.max(0, token + offset), isPresent: false });
  };
  for (let token = 0, silentTokens = 0, gapEnd = 0, isSuspended = false; token < tokenCount; token++) {
    if (hasGaps && random!.bernoulli(1 / MEAN_TOKENS_BETWEEN_GAPS)) gapEnd = token + random!.logUniform(1, 40);
    silentTokens = hasSpeech(token) ? 0 : silentTokens + 1;
    const isSkipped = token < gapEnd || (skipsSilence && silentTokens > IDLE_TOKENS);
    if (!isSkipped && isSuspended) addPaddingBefore(token);
    if (!isSkipped) slots.push({ token, isPresent: true });
    isSuspended = isSkipped;
  }
  addPaddingBefore(tokenCount);
  return slots;
}
