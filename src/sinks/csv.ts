import type { Writable } from 'node:stream';
import { stringify } from 'csv-stringify/sync';
import { LABELS, SPEAKERS } from '../common/events.ts';
import type { Sink } from './sink.ts';
import { textSink } from './text.ts';

/** New columns go last, so that a reader that selects columns by position keeps working. */
const COLUMNS = [
  ...['type', 'source', 'start', 'end', 'at', 'label', 'speaker', 'heardSeconds'],
  ...['id', 'turns', 'wearerSeconds', 'partnerSeconds', 'setting', 'substantive', 'engagement'],
  ...[...LABELS, ...SPEAKERS].map((name) => `scores.${name}`),
  ...['reason', 'duration', 'interrupted', 'schema', 'model', 'score', 'levelDbfs', 'timezone', 'participant'],
  ...['version', 'options', 'path', 'offset'],
];

/**
 * Writes CSV, with a row for each event and a column for each field. `options` is JSON. Text that a spreadsheet would
 * evaluate as a formula gets a leading apostrophe.
 *
 * @param stream - Stays open when the sink closes.
 */
export function csvSink(stream: Writable): Sink {
  let rowCount = 0;
  return textSink(stream, (event) =>
    stringify([event], {
      columns: COLUMNS,
      header: rowCount++ === 0,
      escape_formulas: true,
      cast: { boolean: String },
    }),
  );
}
