import { relative } from 'node:path';
import { readCorrections } from '../../results/corrections-table.ts';
import { listCorrectionLabels } from '../../results/corrections.ts';
import { compareStarts } from '../spans.ts';
import type { AnnotatedAudio } from './annotated-recording.ts';

/**
 * Reads `corrections.csv` as labels. The annotated ranges are the reviewed conversations and the rejected time.
 *
 * @throws InputError that names the line of a mistake.
 */
export async function readCorrectionLabels(tablePath: string): Promise<AnnotatedAudio[]> {
  const labels = listCorrectionLabels(await readCorrections(tablePath)).sort(compareStarts);
  const groups = Map.groupBy(labels, ({ participant, file }) => `${participant}\0${file}`);
  return [...groups.values()].map((ranges) => {
    const [{ participant, file: path }] = ranges;
    const file = relative('.', path);
    const conversations = ranges
      .filter(({ isConversation }) => isConversation)
      .map(({ start, end }) => ({ start, end }));
    return {
      file,
      parts: [{ path }],
      // A reviewed range is seldom aligned with the windows, and is often shorter than one.
      reference: { conversations, ranges, scoresPartialWindows: true },
      columns: new Map(Object.entries({ file, participant })),
    };
  });
}
