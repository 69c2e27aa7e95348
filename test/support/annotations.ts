// Writes annotation files as ELAN, Praat and Audacity save them. Tiers are { name: [[start, end, text], ...] }.

export function formatEaf(tiers, { header = '', extraTiers = '' } = {}) {
  const slots = [];
  const addSlot = (seconds) =>
    `ts${slots.push(`<TIME_SLOT TIME_SLOT_ID="ts${slots.length + 1}" TIME_VALUE="${Math.round(1000 * seconds)}"/>`)}`;
  const formatAnnotation = ([start, end, text = '']) =>
    `<ANNOTATION><ALIGNABLE_ANNOTATION TIME_SLOT_REF1="${addSlot(start)}" TIME_SLOT_REF2="${addSlot(end)}"
      ANNOTATION_ID="a${slots.length / 2}"><ANNOTATION_VALUE>${text}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>`;
  const body = Object.entries(tiers).map(
    ([name, annotations]) => `<TIER TIER_ID="${name}">${annotations.map(formatAnnotation).join('\r\n')}</TIER>`,
  );
  return `<?xml version="1.0" encoding="UTF-8"?>
    <ANNOTATION_DOCUMENT><HEADER TIME_UNITS="milliseconds">${header}</HEADER>
    <TIME_ORDER>${slots.join('\n')}</TIME_ORDER>${body.join('\n')}${extraTiers}</ANNOTATION_DOCUMENT>`;
}

/** The short text form, with a point tier first. Blank intervals are omitted. */
export function formatTextGrid(tiers) {
  const body = Object.entries(tiers).flatMap(([name, annotations]) => [
    ...['"IntervalTier"', `"${name}"`, 0, 999, annotations.length],
    ...annotations.flatMap(([start, end, text = 'x']) => [start, end, `"${text.replaceAll('"', '""')}"`]),
  ]);
  const pointTier = ['"TextTier"', '"clicks"', 0, 999, 1, 3.5, '"click"'];
  const header = ['File type = "ooTextFile"', 'Object class = "TextGrid"', '', 0, 999, '<exists>'];
  return [...header, Object.keys(tiers).length + 1, ...pointTier, ...body, ''].join('\n');
}

export function formatAudacityLabels(tiers) {
  return Object.entries(tiers)
    .flatMap(([name, annotations]) => annotations.map(([start, end]) => `${start}\t${end}\t${name}\r\n`))
    .join('');
}

export function formatRttm(file, tiers) {
  const formatLine = (name, [start, end]) => `SPEAKER ${file} 1 ${start} ${end - start} <NA> <NA> ${name} <NA> <NA>\n`;
  return Object.entries(tiers)
    .flatMap(([name, turns]) => turns.map((turn) => formatLine(name, turn)))
    .join('');
}
