import { escapeControlCharacters } from '../../common/text.ts';

/** Formats rows as aligned columns. The first column is left-aligned, and the others are right-aligned. */
export function formatColumns(rows: readonly (readonly (string | number)[])[]): string {
  const cells = rows.map((row) => row.map((cell) => escapeControlCharacters(String(cell))));
  const widths = cells[0].map((_, i) => Math.max(...cells.map((row) => row.at(i)?.length ?? 0)));
  const alignCell = (cell: string, i: number): string => (i === 0 ? cell.padEnd(widths[i]) : cell.padStart(widths[i]));
  return cells.map((row) => row.map(alignCell).join('  ').trimEnd()).join('\n');
}
