import type { Writable } from 'node:stream';
import type { Sink } from './sink.ts';

interface Format {
  extension: string;
  /** A file of this format holds one timeline only. */
  isSingle?: true;
  /** The format is computed from `context` events. */
  needsContext?: true;
  /** Imports the function that creates the sink. Loading on demand keeps start-up short. */
  load(): Promise<(stream: Writable, options: { media?: string }) => Sink>;
}

const formats = {
  table: { extension: '.table', load: async () => (await import('./table.ts')).tableSink },
  jsonl: { extension: '.jsonl', load: async () => (await import('./jsonl.ts')).jsonlSink },
  csv: { extension: '.csv', load: async () => (await import('./csv.ts')).csvSink },
  rttm: { extension: '.rttm', load: async () => (await import('./exports/rttm.ts')).rttmSink },
  textgrid: {
    extension: '.TextGrid',
    isSingle: true,
    load: async () => (await import('./exports/textgrid.ts')).textGridSink,
  },
  eaf: { extension: '.eaf', isSingle: true, load: async () => (await import('./exports/eaf.ts')).eafSink },
  audacity: {
    extension: '.audacity.txt',
    isSingle: true,
    load: async () => (await import('./exports/audacity.ts')).audacitySink,
  },
  rapids: {
    extension: '.rapids.csv',
    needsContext: true,
    load: async () => (await import('./exports/rapids.ts')).rapidsSink,
  },
} satisfies Record<string, Format>;

export type FormatName = keyof typeof formats;
/** The output formats, by the name that `--format` takes. */
export const FORMATS: Record<FormatName, Format> = formats;
export const FORMAT_NAMES = Object.keys(FORMATS) as FormatName[];

/** Returns the format whose extension `path` has, in any case. */
export const inferFormat = (path: string): FormatName | undefined =>
  FORMAT_NAMES.findLast((name) => path.toLowerCase().endsWith(FORMATS[name].extension.toLowerCase()));
