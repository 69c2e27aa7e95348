import type { AnnotationDocument } from './document.ts';

/** Some versions write the decimal separator of the user's locale. */
const LABEL_LINE = /^ *(\d+(?:[.,]\d*)?) *\t *(\d+(?:[.,]\d*)?) *(?:\t(.*))?$/;
const TIER_PREFIX = /^([^:]+): (.*)$/;

/** Whether the first line of a text is an Audacity label. */
export const isAudacityText = (text: string): boolean => LABEL_LINE.test(/.+/.exec(text)?.[0] ?? '');

/**
 * Parses an Audacity label track. A label such as `gap: muted` goes to the tier `gap`. Point labels are skipped.
 *
 * @throws Error that names the first line that is not a label.
 */
export function parseAudacityLabels(text: string): AnnotationDocument {
  const labels = text.split('\n').flatMap((line, index) => {
    // A backslash starts the frequency range of the previous label.
    if (line.trim() === '' || line.startsWith('\\')) return [];
    const [, startText = '', endText = '', label = ''] = LABEL_LINE.exec(line) ?? [];
    const [start, end] = [startText, endText].map((time) => parseFloat(time.replace(',', '.')));
    if (!(start <= end))
      throw new Error(`line ${index + 1}: expected a start, a later end and a label, with tabs between`);
    const [, tier = '', text = label] = TIER_PREFIX.exec(label) ?? [];
    return start < end ? [{ tier: tier.trim(), start, end, text: text.trim() }] : [];
  });
  const tiers = [...Map.groupBy(labels, ({ tier }) => tier)].map(([name, annotations]) => ({ name, annotations }));
  return { tiers, media: [] };
}
