import { lastValueFrom, map, toArray, type Observable } from 'rxjs';
import { InputError } from '../../common/errors.ts';
import type { Label, Span, TalkspanEvent } from '../../common/events.ts';
import { round } from '../../dsp/arrays.ts';
import { SAMPLE_RATE, WINDOW_SECONDS } from '../../dsp/grid.ts';
import { normalizeName } from '../../io/table.ts';
import { DEFAULT_HOLD_SECONDS } from '../../operators/conversations/conversations.ts';
import { getLatestEnd, sumDurations } from '../../operators/conversations/turn-statistics.ts';
import { detect } from '../../operators/detect.ts';
import type { WarningListener } from '../../recordings/decoding/encoding.ts';
import { replayJoined, type JoinedRecording } from '../../recordings/join.ts';
import { replay, type ReplayOptions } from '../../recordings/replay.ts';
import { PastEndError } from '../../recordings/trim.ts';
import { iterate } from '../../streams/iterate.ts';
import type { SourceMessage } from '../../streams/messages.ts';
import { applyGain, detectInSamples } from '../detect-samples.ts';
import { compareWithReference } from '../recording-result.ts';
import { createClassifier, NO_CONVERSATION, type Reference } from '../reference.ts';
import { compareStarts, SpanSet, WHOLE_RECORDING } from '../spans.ts';
import { cutRanges, MAX_OVERRUN_SECONDS } from './excerpts.ts';
import type { LabelledRecording } from './recording.ts';

/** Audio later than this after the last annotated range cannot change a result inside it. */
const LOOKAHEAD_SECONDS = DEFAULT_HOLD_SECONDS + 2 * WINDOW_SECONDS;
/** Between two annotations, a longer interval than this may not have been annotated. */
const MAX_PAUSE_SECONDS = 120;
/** The warning on partial annotation needs both this fraction of the recording and a whole window. */
const MIN_UNCOVERED_FRACTION = 0.25;

/** A recording's audio and ground truth. */
export interface AnnotatedAudio {
  /** Its name in the labels. */
  file: string;
  /** One file, or those of a joined timeline. */
  parts: JoinedRecording[];
  reference: Reference;
  /** Values to group by, by normalized column name. */
  columns: Map<string, string>;
}

/** Creates a labelled recording that is analyzed as one timeline, and scored within its annotated ranges. */
export function createAnnotatedRecording(audio: AnnotatedAudio, onWarning?: WarningListener): LabelledRecording {
  const { file, parts, reference, columns } = audio;
  const { turns, ranges, excluded = [] } = reference;
  const annotated = new SpanSet(ranges ?? [WHOLE_RECORDING]).subtract(excluded);
  const annotatedEnd = Math.max(0, getLatestEnd(annotated.list()));
  const getColumnValue = (column: string): string => columns.get(normalizeName(column)) ?? '';
  let hasCheckedCoverage = false;
  function checkCoverage(durationSeconds: number): void {
    const warning = hasCheckedCoverage ? undefined : describePartialCoverage(reference, durationSeconds);
    if (warning) onWarning?.(`${file}: ${warning}`);
    hasCheckedCoverage = true;
  }

  return {
    file,
    path: parts[0].path,
    hasTurns: turns !== undefined,
    isWindowed: false,
    getColumnValues: (column) => (columns.has(normalizeName(column)) ? [getColumnValue(column)] : []),

    async score(options) {
      const applyBlockGain = (message: SourceMessage): SourceMessage =>
        message.type === 'audio' ? { ...message, samples: applyGain(message.samples, options.gainDb) } : message;
      const messages = openAudio(parts, { toSeconds: annotatedEnd + LOOKAHEAD_SECONDS, onWarning });
      const events = await lastValueFrom(messages.pipe(map(applyBlockGain), detect(options), toArray()));
      checkCoverage(events.findLast((event) => event.type === 'end')?.duration ?? 0);
      const result = compareWithReference(file, events, reference);
      return { ...result, windows: result.windows.map((window) => ({ ...window, getColumnValue })) };
    },

    async *readExcerpts(maxSeconds) {
      const classify = createClassifier(reference);
      const spans = turns ? annotated.list() : splitByClass(annotated, reference);
      let endSeconds = 0;
      const messages = openAudio(parts, { toSeconds: annotatedEnd, onWarning });
      for await (const { start, samples } of cutRanges(messages, spans, maxSeconds)) {
        const span = { start, end: (endSeconds = start + samples.length / SAMPLE_RATE) };
        if (turns) {
          const clipped = new SpanSet([span]).clip(turns.filter((turn) => turn.start < span.end && turn.end > start));
          yield {
            samples,
            turns: clipped.map((turn) => ({ ...turn, start: turn.start - start, end: turn.end - start })),
          };
          continue;
        }
        const label = classify(span);
        if (label) yield { samples, label: label === NO_CONVERSATION ? await selectOtherLabel(samples) : label };
      }
      checkCoverage(endSeconds);
    },
  };
}

function openAudio(parts: readonly JoinedRecording[], options: ReplayOptions): Observable<SourceMessage> {
  const [{ path, channel, startSeconds }] = parts;
  return parts.length === 1 && !startSeconds
    ? replay(path, { ...options, channel })
    : replayJoined(parts, { ...options, name: path });
}

/**
 * Checks that the audio can be decoded, and lasts until the last annotation.
 *
 * @throws Error that gives both times if it does not, since the labels then belong to other audio.
 */
export async function assertWithinAudio({ parts, reference }: AnnotatedAudio): Promise<void> {
  const { path, startSeconds = 0 } = parts.at(-1)!;
  const annotationEnd = getLatestEnd(listAnnotations(reference));
  const fromSeconds = Math.max(0, annotationEnd - startSeconds - MAX_OVERRUN_SECONDS);
  const messages = iterate(replay(path, { fromSeconds, onWarning() {} }));
  try {
    await messages.next();
    await messages.return();
  } catch (error) {
    if (!(error instanceof InputError && error.cause instanceof PastEndError)) throw error;
    const audioEnd = round(startSeconds + error.cause.endSeconds, 3);
    throw new Error(`the labels reach ${round(annotationEnd, 3)} s, but ${path} ends at ${audioEnd} s`, {
      cause: error,
    });
  }
}

const listAnnotations = ({ turns = [], conversations = [], classes = [] }: Reference): Span[] => [
  ...turns,
  ...conversations,
  ...classes,
];

function describePartialCoverage(reference: Reference, durationSeconds: number): string | undefined {
  const annotations = [...listAnnotations(reference), ...(reference.excluded ?? [])];
  if (reference.ranges || annotations.length === 0) return undefined;
  const uncovered = new SpanSet([{ start: 0, end: durationSeconds }])
    .subtract(annotations)
    .list()
    .filter(({ start, end }) => start === 0 || end > durationSeconds - 0.01 || end - start > MAX_PAUSE_SECONDS);
  const seconds = sumDurations(uncovered);
  if (seconds < Math.max(WINDOW_SECONDS, MIN_UNCOVERED_FRACTION * durationSeconds)) return undefined;
  return (
    `the annotation covers only ${Math.round(durationSeconds - seconds)} s of ${Math.round(durationSeconds)} s, and ` +
    'the rest counts as no conversation; give the annotated ranges with --uem or an "annotated" tier'
  );
}

/** Splits the annotated time wherever its class changes. */
function splitByClass(annotated: SpanSet, { conversations = [], classes = [] }: Reference): Span[] {
  const outside = annotated.subtract(conversations);
  return [
    ...annotated.intersect(conversations).list(),
    ...outside.clip(classes),
    ...outside.subtract(classes).list(),
  ].sort(compareStarts);
}

/** Where the labels say only that there is no conversation, the bundled model chooses between the other classes. */
async function selectOtherLabel(samples: Float32Array): Promise<Label> {
  const isSpeech = (event: TalkspanEvent): boolean =>
    event.type === 'window' && event.scores.other_speech + event.scores.conversation > event.scores.ambient;
  return (await detectInSamples(samples)).some(isSpeech) ? 'other_speech' : 'ambient';
}
