import { escapeXml } from '../common/xml.ts';
import type { Adaptation } from './rules.ts';

/**
 * Returns `text` as an SSML 1.1 document, with the prosody of a plan. Volume, rate and pitch default to `medium`.
 *
 * @param language - A BCP 47 tag. The default is `en`.
 */
export function toSsml(
  text: string,
  { volume = 'medium', rate = 'medium', pitch = 'medium', range }: Adaptation,
  language = 'en',
): string {
  const prosody = Object.entries({ volume, rate, pitch, range }).flatMap(([name, value]) =>
    value ? `${name}="${escapeXml(value)}"` : [],
  );
  return (
    `<speak version="1.1" xmlns="http://www.w3.org/2001/10/synthesis" xml:lang="${escapeXml(language)}">` +
    `<prosody ${prosody.join(' ')}>${escapeXml(text)}</prosody></speak>`
  );
}
