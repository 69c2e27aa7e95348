import { basename } from 'node:path';
import type { Writable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import type { RecordingEvent } from '../../common/events.ts';
import { escapeXml } from '../../common/xml.ts';
import { hasAudioExtension } from '../../recordings/discovery.ts';
import type { Sink } from '../sink.ts';
import { tierSink, type AnnotatedTimeline, type Annotation } from './tiers.ts';

const SCHEMA_ATTRIBUTES =
  'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" ' +
  'xsi:noNamespaceSchemaLocation="http://www.mpi.nl/tools/elan/EAFv3.0.xsd"';

/**
 * Writes an ELAN document (EAF 3.0) when the timeline ends, with a tier for each kind of event. A joined timeline
 * links each of its files, and has a `recording` tier that names them.
 *
 * @param stream - Stays open when the sink closes.
 * @param options - `media` is the recording to link. The default is the source, if that is an audio file.
 * @throws Error from `write` on a second timeline.
 */
export function eafSink(stream: Writable, { media }: { media?: string } = {}): Sink {
  return tierSink(stream, (timeline) => {
    const { source, at = '1970-01-01T00:00:00Z', recordings } = timeline;
    const isJoined = recordings.length > 0;
    const tiers = isJoined ? new Map(timeline.tiers).set('recording', annotateRecordings(timeline)) : timeline.tiers;
    const linked = isJoined
      ? recordings
      : [{ path: media ?? source, start: 0, offset: 0 }].filter(({ path }) => hasAudioExtension(path));

    const slots: string[] = [];
    const addTimeSlot = (seconds: number): string =>
      `ts${slots.push(`    <TIME_SLOT TIME_SLOT_ID="ts${slots.length + 1}" TIME_VALUE="${Math.round(1000 * seconds)}"/>`)}`;
    const body = [...tiers].flatMap(([name, annotations]) => [
      `  <TIER LINGUISTIC_TYPE_REF="talkspan" TIER_ID="${name}">`,
      ...annotations.map(({ start, end, text }) => {
        const references = `TIME_SLOT_REF1="${addTimeSlot(start)}" TIME_SLOT_REF2="${addTimeSlot(end)}"`;
        const value = `<ANNOTATION_VALUE>${escapeXml(text)}</ANNOTATION_VALUE>`;
        return `    <ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a${slots.length / 2}" ${references}>${value}</ALIGNABLE_ANNOTATION></ANNOTATION>`;
      }),
      '  </TIER>',
    ]);
    return [
      '<?xml version="1.0" encoding="UTF-8"?>',
      `<ANNOTATION_DOCUMENT AUTHOR="talkspan" DATE="${escapeXml(at)}" FORMAT="3.0" VERSION="3.0" ${SCHEMA_ATTRIBUTES}>`,
      '  <HEADER MEDIA_FILE="" TIME_UNITS="milliseconds">',
      ...linked.map(formatMediaDescriptor),
      `    <PROPERTY NAME="lastUsedAnnotationId">${slots.length / 2}</PROPERTY>`,
      '  </HEADER>',
      '  <TIME_ORDER>',
      ...slots,
      '  </TIME_ORDER>',
      ...body,
      '  <LINGUISTIC_TYPE GRAPHIC_REFERENCES="false" LINGUISTIC_TYPE_ID="talkspan" TIME_ALIGNABLE="true"/>',
      '</ANNOTATION_DOCUMENT>',
    ];
  });
}

/** `TIME_ORIGIN` is the position in the file of the document's time 0, so it is negative for a later file. */
function formatMediaDescriptor({ path, start, offset }: Pick<RecordingEvent, 'path' | 'start' | 'offset'>): string {
  const type = /\.wav$/i.test(path) ? 'audio/x-wav' : 'audio/*';
  const originMs = Math.round(1000 * (offset - start));
  const origin = originMs === 0 ? '' : ` TIME_ORIGIN="${originMs}"`;
  return `    <MEDIA_DESCRIPTOR MEDIA_URL="${escapeXml(pathToFileURL(path).href)}" MIME_TYPE="${type}"${origin}/>`;
}

/** A file lasts until the next one, or until the `missing` gap before that. */
function annotateRecordings({ recordings, tiers, end: timelineEnd }: AnnotatedTimeline): Annotation[] {
  const missingGaps = tiers.get('gap')!.filter(({ text }) => text === 'missing');
  const gapStartsByEndMs = new Map(missingGaps.map(({ start, end }) => [Math.round(1000 * end), start]));
  return recordings
    .map(({ start, path }, index) => {
      const nextStart = recordings.at(index + 1)?.start ?? timelineEnd;
      return { start, end: gapStartsByEndMs.get(Math.round(1000 * nextStart)) ?? nextStart, text: basename(path) };
    })
    .filter(({ start, end }) => start < end);
}
