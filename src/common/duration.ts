/** Parses a duration in seconds (`90.5`) or as `[h:]mm:ss` (`1:30.5`). Any other text gives NaN. */
export function parseSeconds(text: string): number {
  if (!/^(\d+:([0-5]?\d:)?(?=[0-5]?\d(\.|$)))?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text)) return NaN;
  return text.split(':').reduce((seconds, part) => 60 * seconds + Number(part), 0);
}

/** Formats seconds as `1:02:03.4`. Hours may exceed 24. */
export function formatSeconds(seconds: number): string {
  const tenths = Math.round(seconds * 10);
  const minutes = String(Math.floor(tenths / 600) % 60).padStart(2, '0');
  return `${Math.floor(tenths / 36_000)}:${minutes}:${((tenths % 600) / 10).toFixed(1).padStart(4, '0')}`;
}
