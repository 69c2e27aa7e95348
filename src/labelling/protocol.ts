// What the labelling server and its page exchange.

/** The label of "none of these", which every task offers. */
export const NONE_LABEL = 'none';

/** The keys of a task's labels, in order. `0` is the key of {@link NONE_LABEL}. */
export const LABEL_KEYS = '123456789abcdefghijklmnopqrstuvwxyz';

export interface Definition {
  label: string;
  definition: string;
}

/** The body of `POST /answers`. */
export interface Answer {
  rater: string;
  /** An index into the task's items. */
  item: number;
  label: string;
}

/** The response to `GET /task`. It has no file names or positions, which could bias a rater. */
export interface RaterView {
  kind: 'clips' | 'windows';
  definitions: Definition[];
  /** The part of each item's audio that is to be labelled, in seconds. The rest is margin. */
  targets: { start: number; end: number }[];
  /** This rater's labels, by item index. */
  answers: Record<number, string>;
}
