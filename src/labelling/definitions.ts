import type { Context, Label } from '../common/events.ts';
import { readTable } from '../io/table.ts';
import { LABEL_KEYS, NONE_LABEL, type Definition } from './protocol.ts';

const listDefinitions = (definitions: Record<string, string>): Definition[] =>
  Object.entries(definitions).map(([label, definition]) => ({ label, definition }));

export const CONTEXT_DEFINITIONS = listDefinitions({
  speech: 'Someone who is present says words that you could follow. This wins over any other sound.',
  crowd: 'Many voices at once, with no one of them standing out.',
  applause: 'Clapping, by one person or many.',
  laughter: 'Anyone laughs, giggles or chuckles.',
  typing: 'Keys of a keyboard, or clicks of a mouse.',
  door: 'A door opens, shuts, creaks or is knocked on.',
  silence: 'Nothing but the faint tone of a quiet room.',
  television: 'A programme or any speech that comes from a loudspeaker.',
  walk: 'Footsteps, on any ground.',
} satisfies Record<Exclude<Context, 'other'>, string>);

export const WINDOW_DEFINITIONS = listDefinitions({
  conversation: 'The wearer and someone present take turns. A laugh, a cough or a lone word is no turn.',
  other_speech: 'The wearer speaks without such turns: reading aloud, dictating, a phone call.',
  ambient: 'The wearer does not speak: silence, noise, television, other people talking.',
} satisfies Record<Label, string>);

/**
 * Reads a table with the columns `label` and `definition`.
 *
 * @throws {@link InputError} that names the line of a repeated, reserved or surplus label.
 */
export async function readDefinitions(path: string): Promise<Definition[]> {
  const rows = await readTable(path, ['label', 'definition']);
  return rows.map((row, index) => {
    const label = row.getName('label');
    if (index >= LABEL_KEYS.length)
      throw row.createError(`the table has ${rows.length} labels; expected at most ${LABEL_KEYS.length}`);
    if (label === NONE_LABEL) throw row.createError('"none of these" is always offered, and needs no row');
    if (rows.findIndex((other) => other.getName('label') === label) < index)
      throw row.createError(`${label} is defined twice`);
    return { label, definition: row.getText('definition') };
  });
}
