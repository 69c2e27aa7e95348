import { LABELS, type Label, type Span } from '../common/events.ts';
import type { Turn } from '../operators/conversations/turn-statistics.ts';
import { selectTrueLabel } from '../simulation/truth.ts';
import { SpanSet } from './spans.ts';

/** The true class of a window where the labels mark only conversations. It stands for the other two classes. */
export const NO_CONVERSATION = 'no_conversation';

export type WindowClass = Label | typeof NO_CONVERSATION;

/** The ground truth of one recording. Times are in seconds, and each list is in order of start. */
export interface Reference {
  /** Who speaks when, if the labels say. */
  turns?: readonly Turn[];
  /** The conversations, if the labels mark them. Otherwise they are derived from `turns`. */
  conversations?: readonly Span[];
  /** Intervals of known class, if the labels have them. They take precedence for the class of a window. */
  classes?: readonly (Span & { label: Label })[];
  /** The time that was annotated. The default is the whole recording. */
  ranges?: readonly Span[];
  /** Time that is not scored, even within `ranges`. */
  excluded?: readonly Span[];
  /** Scores a window when half of it is annotated, and not only when all of it is. */
  scoresPartialWindows?: boolean;
}

/** Creates a function that returns the true class of a span, or undefined if the reference leaves that unclear. */
export function createClassifier({
  turns,
  conversations,
  classes,
}: Reference): (span: Span) => WindowClass | undefined {
  const inConversation = conversations && new SpanSet(conversations);
  const classSets = LABELS.map((label) => new SpanSet(classes?.filter((span) => span.label === label) ?? []));
  const [wearer, partner] = ['wearer', 'partner'].map(
    (speaker) => new SpanSet(turns?.filter((turn) => turn.speaker === speaker) ?? []),
  );
  // Conversations that were marked without the turns of both sides.
  const withoutTurns = new SpanSet(
    conversations?.filter((span) => wearer.measure(span) === 0 || partner.measure(span) === 0) ?? [],
  );

  return (span) => {
    const coversHalf = (set: SpanSet): boolean => set.measure(span) >= (span.end - span.start) / 2;
    const isOutside = inConversation?.measure(span) === 0;
    const label = LABELS.find((_, index) => coversHalf(classSets[index]));
    // In an edited export, an added or deleted conversation overrides the classes that were exported with it.
    const isOverridden = label === 'conversation' ? isOutside : turns && coversHalf(withoutTurns);
    if (label && !isOverridden) return label;
    if (coversHalf(withoutTurns)) return 'conversation';
    if (withoutTurns.measure(span) > 0) return undefined;
    return turns ? selectTrueLabel(wearer.measure(span), partner.measure(span)) : NO_CONVERSATION;
  };
}
