import type { AnnotationDocument, Tier } from './document.ts';

/** Praat reads only the strings and free-standing numbers of a text file, so its long and short forms are alike. */
const TOKEN = /"([^"]*(?:""[^"]*)*)"|!.*|(?<!\S)(-?\d\S*)/g;
/** The labels with which Praat and forced aligners mark pauses. */
const PAUSE_LABEL = /^(|silent|sil|sp|#)$/;

/**
 * Parses a Praat TextGrid in its long or short text form. Point tiers and the intervals of pauses are skipped.
 *
 * @throws Error that names the line at which the file departs from the format.
 */
export function parseTextGrid(text: string): AnnotationDocument {
  const tokens = text.matchAll(TOKEN).filter(([token]) => !token.startsWith('!'));
  function readToken(kind: 'text' | 'number'): string {
    const token = tokens.next().value;
    const value = token?.[kind === 'text' ? 1 : 2];
    if (value !== undefined && (kind === 'text' || Number.isFinite(Number(value)))) return value;
    const line = text.slice(0, token?.index).split('\n').length;
    const actual = token ? token[0].slice(0, 40) : 'the end of the file';
    throw new Error(`line ${line}: expected ${kind === 'text' ? 'text in quotes' : 'a number'}, but found ${actual}`);
  }
  const readText = (): string => readToken('text').replaceAll('""', '"').trim();
  const readNumber = (): number => Number(readToken('number'));
  const skipTimeDomain = (): void => void [readNumber(), readNumber()];

  if (!/^\s*File type = "ooTextFile/.test(text) || (readText(), readText()) !== 'TextGrid') {
    throw new Error('not a TextGrid text file; in Praat, choose "Save as text file"');
  }
  skipTimeDomain();
  const tiers: Tier[] = [];
  for (let tierCount = readNumber(); tierCount > 0; tierCount--) {
    const isIntervalTier = readText() === 'IntervalTier';
    const tier: Tier = { name: readText(), annotations: [] };
    skipTimeDomain();
    for (let itemCount = readNumber(); itemCount > 0; itemCount--) {
      const start = readNumber();
      const annotation = { start, end: isIntervalTier ? readNumber() : start, text: readText() };
      if (annotation.end > start && !PAUSE_LABEL.test(annotation.text)) tier.annotations.push(annotation);
    }
    if (isIntervalTier) tiers.push(tier);
  }
  if (!tokens.next().done) throw new Error('the file continues after its last interval; a "size" in it is too small');
  return { tiers, media: [] };
}
