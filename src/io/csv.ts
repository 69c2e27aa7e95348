import { stringify } from 'csv-stringify/sync';

/** An undefined cell is empty, and means that the value is unknown. */
export type Cell = string | number | boolean | undefined;

/** A signed number is no formula, and an apostrophe would make its column text. */
const NUMBER = /^[+-]?\d*[.,]?\d+(e[+-]?\d+)?$/i;

/**
 * Formats rows in the dialect of reports and corrections: commas, decimal points, LF and no byte order mark. Text that a
 * spreadsheet would evaluate as a formula gets a leading apostrophe.
 */
export function formatCsv(rows: readonly (readonly Cell[])[]): string {
  return stringify(rows as Cell[][], {
    escape_formulas: true,
    cast: { boolean: String, string: (value) => (NUMBER.test(value) ? { value, escape_formulas: false } : value) },
  });
}

/** Removes the apostrophe that keeps a spreadsheet from evaluating a cell. */
export const unescapeFormula = (text: string): string => text.replace(/^'(?=[=+\-@\t\r])/, '');
