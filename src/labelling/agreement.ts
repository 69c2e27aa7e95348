import { sum } from '../dsp/arrays.ts';
import type { Raters } from './answers.ts';
import type { Task } from './task.ts';

export interface Agreement {
  answeredCount: number;
  /** Items on which no label has more than half of the answers. */
  disputedCount: number;
  /** Items with two or more answers. The figures below are over these, and are NaN if there are none. */
  sharedCount: number;
  unanimousFraction: number;
  /** Krippendorff's alpha for nominal data: 1 is full agreement, and 0 is chance. */
  alpha: number;
}

/** Returns the labels that each item was given, by item index. */
export function listVotes({ items }: Task, raters: Raters): string[][] {
  return items.map((_, index) => [...raters.values()].flatMap(({ labels }) => labels.get(index) ?? []));
}

const groupVotes = (votes: readonly string[]): string[][] => [...Map.groupBy(votes, (vote) => vote).values()];

/** Returns the votes for the label that has more than half of them, if one does. */
export const findMajority = (votes: readonly string[]): string[] | undefined =>
  groupVotes(votes).find(({ length }) => 2 * length > votes.length);

const countDisagreeingPairs = (votes: readonly string[]): number =>
  votes.length ** 2 - sum(groupVotes(votes).map(({ length }) => length ** 2));

export function computeAgreement(task: Task, raters: Raters): Agreement {
  const answered = listVotes(task, raters).filter(({ length }) => length > 0);
  const shared = answered.filter(({ length }) => length > 1);
  const observed = sum(shared.map((votes) => countDisagreeingPairs(votes) / (votes.length - 1)));
  const expected = countDisagreeingPairs(shared.flat()) / (shared.flat().length - 1);
  return {
    answeredCount: answered.length,
    disputedCount: answered.filter((votes) => !findMajority(votes)).length,
    sharedCount: shared.length,
    unanimousFraction: shared.filter((votes) => countDisagreeingPairs(votes) === 0).length / shared.length,
    alpha: 1 - observed / expected,
  };
}
