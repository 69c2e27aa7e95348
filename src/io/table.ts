import { parse, type Info } from 'csv-parse/sync';
import { parseSeconds } from '../common/duration.ts';
import { InputError } from '../common/errors.ts';
import { readTextFile } from './limited-read.ts';

const DELIMITERS = ['\t', ';', ','];
/** The header may follow a title or notes, but must be within this many lines. */
const MAX_HEADER_LINE = 20;
const DECIMAL_COMMA = /^-?[\d:.]+,\d+$/;
const DECIMAL_POINT = /^-?[\d:]+\.\d+$/;
/** A number such as `1,200` or `2.700`, whose separator may mark either decimals or thousands. */
const AMBIGUOUS_NUMBER = /^[1-9]\d{0,2}[.,]\d{3}$/;

/** What the rows of one table share. */
interface TableInfo {
  path: string;
  /** The index of each column, by its normalized name. */
  columns: ReadonlyMap<string, number>;
  /** The name of each column as it is written, in the order of `columns`. */
  headings: readonly string[];
  hasDecimalCommas: boolean;
}

/** One row of a table. Column names ignore case, and treat spaces and hyphens as underscores. */
export class Row {
  /** The line of the file on which the row ends, counted from 1. */
  readonly line: number;
  private readonly table: TableInfo;
  private readonly cells: readonly string[];

  constructor(table: TableInfo, line: number, cells: readonly string[]) {
    this.table = table;
    this.line = line;
    this.cells = cells;
  }

  /** The normalized names of the table's columns. */
  get columns(): string[] {
    return [...this.table.columns.keys()];
  }

  /** The names of the table's columns as they are written. */
  get headings(): readonly string[] {
    return this.table.headings;
  }

  hasColumn(column: string): boolean {
    return this.table.columns.has(normalizeName(column));
  }

  /**
   * Returns the trimmed text of a cell, or an empty string if there is no such column.
   *
   * @throws InputError if the cell is not valid UTF-8.
   */
  getText(column: string): string {
    const text = this.cells[this.table.columns.get(normalizeName(column)) ?? -1]?.trim() ?? '';
    if (text.includes('\ufffd'))
      throw this.createError(`${column} is "${text}", which is not UTF-8; save the table as UTF-8`);
    return text;
  }

  /**
   * Parses a cell as seconds or `[h:]mm:ss`, with a decimal point or comma.
   *
   * @throws InputError if it is neither, or if its separator could mark thousands.
   */
  getSeconds(column: string): number {
    const text = this.getText(column);
    if (AMBIGUOUS_NUMBER.test(text) && (text.includes(',') || this.table.hasDecimalCommas)) {
      const [integer, decimal] = [text.replace(/\D/, ''), `${text}0`];
      throw this.createError(
        `${column} "${text}" is ambiguous: the separator may mark decimals or thousands; write ${decimal} or ${integer}`,
      );
    }
    const seconds = parseSeconds(text.replace(',', '.'));
    if (Number.isNaN(seconds))
      throw this.createError(`${column} is "${text}"; expected seconds, such as 90.5 or 1:30.5`);
    return seconds;
  }

  /**
   * Returns the member of `choices` that a cell holds, after normalization.
   *
   * @throws InputError if it holds none of them.
   */
  getChoice<Choice extends string>(column: string, choices: readonly Choice[]): Choice {
    const text = this.getText(column);
    const choice = choices.find((name) => name === normalizeName(text));
    if (!choice) throw this.createError(`${column} is "${text}"; expected one of ${choices.join(', ')}`);
    return choice;
  }

  /**
   * Returns a user-defined label, in lower case with underscores.
   *
   * @throws InputError if the cell is not an identifier.
   */
  getName(column: string): string {
    const name = normalizeName(this.getText(column));
    if (/^\p{L}[\p{L}\p{M}\p{N}_]*$/u.test(name) && !(name in Object.prototype)) return name;
    throw this.createError(
      `${column} is "${this.getText(column)}"; expected a name of letters and digits, such as dog_bark`,
    );
  }

  /** Creates an error that names the file and this row's line. */
  createError(message: string): InputError {
    return new InputError(this.table.path, `line ${this.line}: ${message}`);
  }
}

export interface TableOptions {
  /** Other names for a column, by its standard name. They apply only if the table lacks the standard name. */
  aliases?: Record<string, RegExp>;
  /** Whether a header with no rows is valid. The default is false. */
  allowsEmpty?: boolean;
}

/**
 * Reads a table of up to 32 MiB, separated by tabs, semicolons or commas: whichever gives a header with
 * `requiredColumns`. Title lines above the header, repeated headers and empty rows are skipped.
 *
 * @throws InputError if there is no such header or no row, a column appears twice, or a row has too many cells.
 */
export async function readTable(
  path: string,
  requiredColumns: readonly string[],
  { aliases = {}, allowsEmpty = false }: TableOptions = {},
): Promise<Row[]> {
  const text = await readTextFile(path);
  const isHeader = ({ record }: Line): boolean => hasColumns(resolveColumnNames(record, aliases), requiredColumns);
  const delimiter = DELIMITERS.find((candidate) => parseLines(path, text, candidate, MAX_HEADER_LINE).some(isHeader));
  if (!delimiter) throw new InputError(path, `no header row with the columns ${requiredColumns.join(', ')}`);
  const lines = parseLines(path, text, delimiter);
  const [header, ...body] = lines.slice(lines.findIndex(isHeader));
  const names = resolveColumnNames(header.record, aliases);
  const columns = new Map<string, number>();
  for (const [index, name] of names.entries()) {
    if (!name || columns.getOrInsert(name, index) === index) continue;
    const written = [columns.get(name)!, index].map((i) => `"${header.record[i].trim()}"`).join(' and ');
    throw new InputError(path, `line ${header.info.lines}: the column ${name} appears twice, as ${written}`);
  }
  if (body.length === 0 && !allowsEmpty) throw new InputError(path, 'the table has a header but no rows');

  const headings = [...columns.values()].map((index) => header.record[index].trim());
  const table = { path, columns, headings, hasDecimalCommas: usesDecimalCommas(body, delimiter) };
  const headerNames = header.record.map(normalizeName);
  const isRepeatedHeader = ({ record }: Line): boolean =>
    requiredColumns.every((column) => record.map(normalizeName).includes(headerNames[columns.get(column)!]));
  return body
    .filter((line) => !isRepeatedHeader(line))
    .map(({ record, info }) => {
      const row = new Row(table, info.lines, record);
      if (record.slice(names.length).some((cell) => cell.trim())) {
        throw row.createError(`the row has ${record.length} cells, but the header has ${names.length}`);
      }
      return row;
    });
}

/** Whether a file has a header with these columns, as `readTable` requires. It throws if the file cannot be read. */
export async function hasTableColumns(path: string, columns: readonly string[]): Promise<boolean> {
  const text = await readTextFile(path);
  const isHeader = ({ record }: Line): boolean => hasColumns(record.map(normalizeName), columns);
  return DELIMITERS.some((delimiter) => parseLines(path, text, delimiter, MAX_HEADER_LINE).some(isHeader));
}

/** Converts a name to lower case in Unicode NFC, with underscores for spaces and hyphens. */
export function normalizeName(name: string): string {
  return name
    .trim()
    .toLowerCase()
    .normalize()
    .replace(/[\s-]+/g, '_');
}

interface Line {
  record: string[];
  info: Info;
}

const hasColumns = (names: readonly string[], columns: readonly string[]): boolean =>
  columns.every((column) => names.includes(column));

function resolveColumnNames(record: readonly string[], aliases: Record<string, RegExp>): string[] {
  const names = record.map(normalizeName);
  const absent = Object.entries(aliases).filter(([column]) => !names.includes(column));
  return names.map((name) => absent.find(([, pattern]) => pattern.test(name))?.[0] ?? name);
}

/** Spreadsheets separate cells with semicolons where the comma is the decimal separator. */
function usesDecimalCommas(lines: readonly Line[], delimiter: string): boolean {
  const hasCell = (matches: (cell: string) => boolean): boolean =>
    lines.some(({ record }) => record.some((cell) => matches(cell.trim())));
  if (hasCell((cell) => DECIMAL_COMMA.test(cell))) return true;
  return delimiter === ';' && !hasCell((cell) => DECIMAL_POINT.test(cell) && !AMBIGUOUS_NUMBER.test(cell));
}

/** With `maxLine` this only probes a delimiter, so lines that are malformed under it are skipped. */
function parseLines(path: string, text: string, delimiter: string, maxLine?: number): Line[] {
  try {
    return parse(text, {
      delimiter,
      record_delimiter: '\n',
      info: true,
      trim: delimiter !== '\t',
      relax_quotes: true,
      relax_column_count: true,
      skip_records_with_empty_values: true,
      skip_records_with_error: maxLine !== undefined,
      to_line: maxLine,
    }) as unknown as Line[];
  } catch (error) {
    throw new InputError(path, error);
  }
}
