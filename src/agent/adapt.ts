import type { ContextPrediction } from '../models/context-model.ts';
import type { Adaptation, Condition, Rules } from './rules.ts';

/** What a query asks for. */
export interface Intent {
  name: string;
  /** Whether the answer must not be overheard. The default is false. */
  private?: boolean;
}

/** The surroundings at the time of a query. */
export interface Situation {
  /** Absent if there was no audio to classify. `score` defaults to 1. */
  context?: Pick<ContextPrediction, 'label'> & Partial<ContextPrediction>;
  inConversation?: boolean;
}

/** How to answer one query. */
export interface Plan extends Adaptation {
  /** The context that the rules were matched against, which may be `unknown`. */
  context: string;
  /** The names of the rules that applied. */
  rules: string[];
}

/**
 * Applies every rule whose condition holds, in order. Where two set one field, the later wins.
 *
 * @param rules - From {@link loadRules}.
 */
export function adapt({ rules, contexts, leastScore }: Rules, intent: Intent, situation: Situation): Plan {
  const { label = 'unknown', score = 1, levelDbfs = NaN } = situation.context ?? {};
  const context = score >= leastScore && contexts.includes(label) ? label : 'unknown';
  const isMatch = (when: Condition): boolean =>
    [
      when.intent?.includes(intent.name),
      when.context?.includes(context),
      when.private !== !intent.private,
      when.conversation !== !situation.inConversation,
      when.louderThanDbfs === undefined || levelDbfs > when.louderThanDbfs,
      when.quieterThanDbfs === undefined || levelDbfs < when.quieterThanDbfs,
    ].every((result) => result !== false);

  const matched = rules.filter(({ when }) => isMatch(when));
  return matched.reduce((plan: Plan, { then }) => ({ ...plan, ...then }), {
    context,
    rules: matched.map(({ name }) => name),
  });
}
