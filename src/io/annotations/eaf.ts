import { unescape } from 'node:querystring';
import { SaxesParser } from 'saxes';
import type { AnnotationDocument, MediaLink, Tier } from './document.ts';

type Attributes = Partial<Record<string, string>>;

interface AnnotationElement {
  attributes: Attributes;
  text: string;
  tier: Tier;
}

/**
 * Parses an ELAN document. A reference annotation takes the times of its parent, and in a dependent tier a time slot
 * without a value lies at the previous annotation's end.
 *
 * @throws Error that names the line of malformed XML, or an annotation without times.
 */
export function parseEaf(xml: string): AnnotationDocument {
  const document: AnnotationDocument = { tiers: [], media: [] };
  const slotSeconds = new Map<string | undefined, number>();
  const elements: AnnotationElement[] = [];
  let [rootName, isInValue] = ['', false];

  const parser = new SaxesParser();
  parser.on('error', ({ message }) => {
    throw new Error(`line ${parser.line}: malformed XML: ${message.replace(/^[\d:]+ /, '')}`);
  });
  parser.on('opentag', ({ name, attributes }: { name: string; attributes: Attributes }) => {
    const tier = document.tiers.at(-1);
    rootName ||= name;
    isInValue = name === 'ANNOTATION_VALUE' && elements.length > 0;
    if (name === 'HEADER' && (attributes.TIME_UNITS ?? 'milliseconds') !== 'milliseconds') {
      throw new Error(`line ${parser.line}: TIME_UNITS is ${attributes.TIME_UNITS}; expected milliseconds`);
    } else if (name === 'MEDIA_DESCRIPTOR') {
      document.media.push(parseMediaLink(attributes));
    } else if (name === 'TIME_SLOT' && attributes.TIME_VALUE) {
      slotSeconds.set(attributes.TIME_SLOT_ID, Number(attributes.TIME_VALUE) / 1000);
    } else if (name === 'TIER') {
      const isDependent = attributes.PARENT_REF !== undefined;
      document.tiers.push({ name: attributes.TIER_ID ?? '', isDependent, annotations: [] });
    } else if (tier && (name === 'ALIGNABLE_ANNOTATION' || name === 'REF_ANNOTATION')) {
      elements.push({ attributes, text: '', tier });
    }
  });
  parser.on('closetag', () => (isInValue = false));
  const appendText = (text: string): void => void (isInValue && (elements.at(-1)!.text += text));
  parser.on('text', appendText);
  parser.on('cdata', appendText);
  parser.write(xml.trimStart()).close();
  if (rootName !== 'ANNOTATION_DOCUMENT')
    throw new Error(`the root element is ${rootName}; expected ANNOTATION_DOCUMENT`);

  const elementById = new Map(elements.map((element) => [element.attributes.ANNOTATION_ID, element.attributes]));
  for (const { attributes, text, tier } of elements) {
    let aligned: Attributes | undefined = attributes;
    // The chain of parents is at most as long as the list of tiers, unless it is a cycle.
    for (let depth = 0; aligned?.ANNOTATION_REF && depth < document.tiers.length; depth++) {
      aligned = elementById.get(aligned.ANNOTATION_REF);
    }
    const previousEnd = tier.isDependent ? tier.annotations.at(-1)?.end : undefined;
    const start = slotSeconds.get(aligned?.TIME_SLOT_REF1) ?? previousEnd ?? NaN;
    const end = slotSeconds.get(aligned?.TIME_SLOT_REF2) ?? (tier.isDependent ? start : NaN);
    if (start >= 0 && start <= end) tier.annotations.push({ start, end, text: text.trim() });
    else if (!tier.isDependent) {
      throw new Error(`annotation ${attributes.ANNOTATION_ID} of tier "${tier.name}" has no valid start and end`);
    }
  }
  return document;
}

/** ELAN writes `file:` URLs of the annotator's machine, with or without percent-encoding. */
function parseMediaLink({ RELATIVE_MEDIA_URL, MEDIA_URL, MIME_TYPE = '', TIME_ORIGIN = '0' }: Attributes): MediaLink {
  const paths = [RELATIVE_MEDIA_URL, MEDIA_URL].flatMap((url) => {
    const path = url?.replace(/^file:(\/\/(?=\/))?(\/(?=\w:))?/, '');
    return path ? [path, unescape(path)] : [];
  });
  return { paths, isVideo: MIME_TYPE.startsWith('video'), originSeconds: Number(TIME_ORIGIN) / 1000 || 0 };
}
