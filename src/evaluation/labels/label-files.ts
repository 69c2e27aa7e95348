// Reads each format of annotation file as tiers for one or more recordings.
import { basename } from 'node:path';
import { InputError } from '../../common/errors.ts';
import { parseAudacityLabels } from '../../io/annotations/audacity.ts';
import type { AnnotationDocument, Tier } from '../../io/annotations/document.ts';
import { parseTextGrid } from '../../io/annotations/textgrid.ts';
import { assertValidText, readTextFile } from '../../io/limited-read.ts';
import { readRttm } from '../../io/rttm.ts';
import type { JoinedRecording } from '../../recordings/join.ts';
import type { AudioIndex } from './audio-index.ts';
import type { Role } from './roles.ts';

/** Matches the extension of each format. */
export const ANNOTATION_EXTENSION = /\.(eaf|textgrid|rttm|(audacity\.)?txt)$/i;

/** What one label file says of one recording. */
export interface RecordingTiers {
  labelsPath: string;
  /** The recording's name in the labels. */
  file: string;
  tiers: Tier[];
  /** The role of a name that has no other. RTTM lists only speakers, so there it is `partner`. */
  defaultRole?: Role;
  /** @throws Error if the audio cannot be found. */
  findAudio(index: AudioIndex): Promise<JoinedRecording[]>;
}

/**
 * Reads an RTTM, ELAN, Praat or Audacity file, according to its extension. Any other extension means Audacity.
 *
 * @throws InputError if the file is unreadable or malformed.
 */
export async function readLabelFile(labelsPath: string): Promise<RecordingTiers[]> {
  if (/\.rttm$/i.test(labelsPath)) {
    const turnsByFile = Map.groupBy(await readRttm(labelsPath), ({ file }) => file);
    return [...turnsByFile].map(([file, turns]) => {
      const annotations = turns.map(({ start, end, name }) => ({ start, end, text: name }));
      return createSpeakerTiers(labelsPath, file, [{ name: '', annotations }], turnsByFile.size === 1);
    });
  }
  const text = await readTextFile(labelsPath);
  const isEaf = /\.eaf$/i.test(labelsPath);
  try {
    const parse = isEaf ? (await import('../../io/annotations/eaf.ts')).parseEaf : selectTextParser(labelsPath);
    const document = parse(text);
    assertValidText(labelsPath, text);
    return [convertDocument(labelsPath, document)];
  } catch (error) {
    throw error instanceof InputError ? error : new InputError(labelsPath, error);
  }
}

/** Describes a recording of an RTTM file. With no tiers, it is one in which nobody speaks. */
export function createSpeakerTiers(labelsPath: string, file: string, tiers: Tier[], isOnly: boolean): RecordingTiers {
  return {
    ...{ labelsPath, file, tiers, defaultRole: 'partner' },
    findAudio: async (index) => [{ path: await index.findByName(labelsPath, file, isOnly) }],
  };
}

function selectTextParser(path: string): (text: string) => AnnotationDocument {
  if (/\.textgrid$/i.test(path)) return parseTextGrid;
  if (!/\.audacity\.txt$/i.test(path)) return parseAudacityLabels;
  // talkspan's export has these tiers even if no label of theirs is left, but the format cannot show an empty one.
  const emptyTiers = ['conversation', 'wearer'].map((name) => ({ name, annotations: [] }));
  return (text) => ({ tiers: [...emptyTiers, ...parseAudacityLabels(text).tiers], media: [] });
}

function convertDocument(labelsPath: string, { tiers, media }: AnnotationDocument): RecordingTiers {
  const name = basename(labelsPath).replace(ANNOTATION_EXTENSION, '');
  // talkspan's export of a joined timeline links consecutive files. Elsewhere several links are simultaneous.
  const isJoined = tiers.some((tier) => tier.name === 'recording');
  const links = isJoined ? media : media.toSorted((a, b) => Number(a.isVideo) - Number(b.isVideo)).slice(0, 1);
  // The timeline must not start inside the first file.
  const shiftSeconds = Math.max(0, links.at(0)?.originSeconds ?? 0);
  const shiftTier = (tier: Tier): Tier => ({
    ...tier,
    annotations: tier.annotations.map(({ start, end, text }) => ({
      start: start + shiftSeconds,
      end: end + shiftSeconds,
      text,
    })),
  });
  return {
    labelsPath,
    file: labelsPath,
    tiers: tiers.map(shiftTier),
    async findAudio(index) {
      if (links.length === 0) return [{ path: await index.findByName(labelsPath, name, true) }];
      const parts: JoinedRecording[] = [];
      for (const link of links) {
        const path = await index.findLinked(labelsPath, link, links.length === 1).catch((error: unknown) =>
          // The recording may have been converted or renamed together with the document.
          isJoined ? Promise.reject(error as Error) : index.findByName(labelsPath, name, true),
        );
        parts.push({ path, startSeconds: shiftSeconds - link.originSeconds });
      }
      return parts;
    },
  };
}
