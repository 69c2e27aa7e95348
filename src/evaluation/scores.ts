import { sum } from '../dsp/arrays.ts';

/** The true and the predicted class of one item. */
export interface Outcome<Class extends string = string> {
  truth: Class;
  predicted: Class;
}

/** Counts by true class, then by predicted class. */
export type Confusion = Record<string, Record<string, number>>;

export interface ClassScores {
  precision: number;
  recall: number;
  f1: number;
  /** The number of items whose true class this is. */
  support: number;
}

export interface Scores {
  /** Macro means are over the classes that have support. */
  macroF1: number;
  macroPrecision: number;
  macroRecall: number;
  accuracy: number;
  classes: Record<string, ClassScores>;
}

/** Counts outcomes into a confusion matrix. `classes` must include every class in them. */
export function countConfusion(outcomes: Iterable<Outcome>, classes: readonly string[]): Confusion {
  const createZeroRow = (): Record<string, number> => Object.fromEntries(classes.map((name) => [name, 0]));
  const confusion = Object.fromEntries(classes.map((name) => [name, createZeroRow()]));
  for (const { truth, predicted } of outcomes) confusion[truth][predicted]++;
  return confusion;
}

/** Computes precision, recall and F1 from a confusion matrix. A ratio of 0 to 0 is 0. */
export function computeScores(confusion: Confusion): Scores {
  const names = Object.keys(confusion);
  const divide = (count: number, total: number): number => (total === 0 ? 0 : count / total);
  const classes = names.map((name): ClassScores => {
    const truePositives = confusion[name][name];
    const support = sum(Object.values(confusion[name]));
    const predictedCount = sum(names.map((truth) => confusion[truth][name]));
    return {
      precision: divide(truePositives, predictedCount),
      recall: divide(truePositives, support),
      f1: divide(2 * truePositives, support + predictedCount),
      support,
    };
  });
  const present = classes.filter(({ support }) => support > 0);
  const computeMacroMean = (key: keyof ClassScores): number =>
    divide(sum(present.map((scores) => scores[key])), present.length);
  return {
    macroF1: computeMacroMean('f1'),
    macroPrecision: computeMacroMean('precision'),
    macroRecall: computeMacroMean('recall'),
    accuracy: divide(sum(names.map((name) => confusion[name][name])), sum(classes.map(({ support }) => support))),
    classes: Object.fromEntries(names.map((name, i) => [name, classes[i]])),
  };
}

/** Returns the arithmetic mean, which is NaN for no values. */
export const computeMean = (values: readonly number[]): number => sum(values) / values.length;

/** Returns Pearson's r, which is NaN if either list is constant. */
export function computeCorrelation(xs: readonly number[], ys: readonly number[]): number {
  const [dx, dy] = [xs, ys].map((values) => {
    const mean = computeMean(values);
    return values.map((value) => value - mean);
  });
  const dot = (a: number[], b: number[]): number => sum(a.map((value, i) => value * b[i]));
  return dot(dx, dy) / Math.sqrt(dot(dx, dx) * dot(dy, dy));
}
