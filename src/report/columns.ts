import type { Cell } from '../io/csv.ts';

/** A column of a table, with its entry in the data dictionary. */
export interface ColumnDefinition {
  name: string;
  /** A unit such as `minutes`, or else a type such as `text`. */
  unit: string;
  description: string;
}

/** A column whose cells are computed from a `Source`. */
export interface Column<Source> extends ColumnDefinition {
  getCell: (source: Source) => Cell;
}

/** Creates a column. */
export function defineColumn<Source>(
  name: string,
  unit: string,
  description: string,
  getCell: (source: Source) => Cell,
): Column<Source> {
  return { name, unit, description, getCell };
}
