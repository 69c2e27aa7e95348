import { setFlagsFromString } from 'node:v8';
import { Command, CommanderError } from 'commander';
import { catchError, concatMap, defer, EMPTY, from, map, mergeAll, type Observable } from 'rxjs';
import { Clock } from '../../../common/clock.ts';
import { InputError } from '../../../common/errors.ts';
import type { TalkspanEvent } from '../../../common/events.ts';
import type { DetectOptions } from '../../../operators/detect.ts';
import { createPipeline } from '../../../operators/pipeline.ts';
import { replayDevice } from '../../../devices/replay.ts';
import { FORMATS } from '../../../sinks/formats.ts';
import { writeTo } from '../../../sinks/sink.ts';
import { markExclusive } from '../../../streams/sample-ownership.ts';
import { MAX_RATE, MIN_RATE } from '../../../recordings/decoding/encoding.ts';
import { findRecordings } from '../../../recordings/discovery.ts';
import { openJoinedTimeline, openSingleTimeline, type OpenTimelineOptions } from '../../../recordings/open-timeline.ts';
import { runOrUsageError, parseTime, createIntegerParser } from '../../options/parsers.ts';
import {
  checkTimeFlags,
  loadDetectOptions,
  addRecorderFlags,
  addStreamFlags,
  type RecorderFlags,
  type StreamFlags,
} from '../../options/detection.ts';
import { addGateFlags, createGateOptions, loadSignals, type GateFlags } from '../../options/gates.ts';
import { createInterruptSignal } from '../../interrupt.ts';
import { logFailure, logWarning } from '../../output/log.ts';
import { wouldOverwriteAudio, selectFormat, openOutput, BrokenPipeError } from '../../output/events.ts';
import { ProgressBar } from '../../output/progress.ts';

const STDIN = '-';

interface DetectFlags extends StreamFlags, RecorderFlags, GateFlags {
  from?: number;
  to?: number;
  channel?: number;
  track?: number;
  raw?: true;
  rate?: number;
  realtime?: true;
}

const command = new Command('detect')
  .summary('find the conversations in recordings')
  .description('Finds the conversations in recordings. WAV needs nothing installed; other formats need ffmpeg.')
  .argument('<input...>', 'audio files, directories of them, or - for standard input')
  .option('--from <time>', 'start here, in seconds or [h:]mm:ss; times still count from the start', parseTime)
  .option('--to <time>', 'stop here', parseTime)
  .option('--channel <n>', 'use one channel, counted from 1 (default: mix them)', createIntegerParser(1))
  .option('--track <n>', "use this audio track, counted from 1 (default: the file's default)", createIntegerParser(1))
  .option('--raw', 'the input is mono s16le with no header; needs --rate')
  .option('--rate <hz>', 'the sample rate of --raw input', createIntegerParser(MIN_RATE, MAX_RATE))
  .option('--realtime', 'replay in real time');

export const detectCommand = addGateFlags(addRecorderFlags(addStreamFlags(command), 'all the files'))
  .addHelpText(
    'after',
    `
Examples:
  talkspan detect monday.flac
  talkspan detect recordings/ --join --timezone Europe/Oslo --out events.csv
  talkspan detect monday.wav --out monday.TextGrid
  arecord -q -t raw -f S16_LE -r 16000 | talkspan detect - --raw --rate 16000
  talkspan detect -- -starts-with-a-dash.wav`,
  )
  .action(runDetect);

async function runDetect(inputs: string[], flags: DetectFlags): Promise<void> {
  const usageError = findUsageError(inputs, flags);
  if (usageError) command.error(`error: ${usageError}`);
  await checkTimeFlags(command, flags);
  const { start, timezone } = flags;
  const clock = start === undefined ? undefined : runOrUsageError(command, () => Clock.startingAt(start, timezone));

  // V8 grows its young generation by some 30 MB over a day of audio, with no gain in speed.
  setFlagsFromString('--semi-space-growth-factor=1');
  const interrupted = createInterruptSignal();
  const format = selectFormat(flags);
  const options = await loadDetectOptions(flags, format);
  const paths: string[] = [];
  for (const input of inputs)
    paths.push(...(input === STDIN ? [input] : await findRecordings(input, logFailure, logWarning)));
  const timelines = flags.join ? [paths] : paths.map((path) => [path]);
  if (timelines.length > 1 && (flags.start ?? flags.signals)) {
    command.error('error: --start and --signals describe one timeline; name one file, or add --join');
  }
  if (timelines.length > 1 && FORMATS[format].isSingle) {
    command.error(`error: the ${format} format holds one timeline; name one file, add --join, or use talkspan batch`);
  }

  // A progress bar would corrupt results that are printed to the same terminal.
  const bar = new ProgressBar(flags.out !== undefined || !process.stdout.isTTY);
  const events = from(timelines).pipe(
    concatMap((timelinePaths, index) => {
      const name = flags.join && inputs.length === 1 ? inputs[0] : timelinePaths[0];
      const onProgress = (fraction: number): void => bar.show((index + fraction) / timelines.length, name);
      return interrupted.aborted
        ? EMPTY
        : detectTimeline(timelinePaths, flags, options, { name, clock, signal: interrupted, onProgress });
    }),
    map((event) => (event.type === 'end' && interrupted.aborted ? { ...event, interrupted: true as const } : event)),
  );
  try {
    await events.pipe(writeTo(await openOutput(flags))).forEach(() => {});
  } catch (error) {
    if (!(error instanceof BrokenPipeError)) throw error;
  } finally {
    bar.stop();
  }
}

function detectTimeline(
  paths: string[],
  flags: DetectFlags,
  options: DetectOptions,
  timeline: Pick<OpenTimelineOptions, 'name' | 'clock' | 'signal' | 'onProgress'>,
): Observable<TalkspanEvent> {
  const { name } = timeline;
  const {
    from: fromSeconds,
    to: toSeconds,
    channel,
    track,
    rate: rawRate,
    timezone,
    recorderZone,
    namePattern,
  } = flags;
  const openOptions = {
    ...timeline,
    ...{ fromSeconds, toSeconds, channel, track, rawRate, timezone, recorderZone, namePattern },
    speed: flags.realtime && 1,
    onWarning: logWarning,
    onError: logFailure,
  };
  const sourceOptions = { fromSeconds, toSeconds, channel, track, join: flags.join };
  return defer(async () => {
    const { audio, clock } = flags.join
      ? await openJoinedTimeline(paths, openOptions)
      : await openSingleTimeline(name === STDIN ? process.stdin : name, openOptions);
    const gates = runOrUsageError(command, () => createGateOptions(flags, options.model, clock));
    if (!gates) return createPipeline({ source: audio }, { ...options, clock, sourceOptions });
    const source = replayDevice(audio, { fixedRate: true, signals: await loadSignals(name, flags) });
    // With a windowed model, the gate reads samples that it has already passed on.
    if (options.model?.kind === 'streaming') markExclusive(source);
    return createPipeline({ source, gates }, { ...options, clock, sourceOptions });
  }).pipe(
    mergeAll(),
    catchError((error: unknown) => {
      if (error instanceof CommanderError) throw error;
      logFailure(error instanceof InputError ? error : new InputError(name, error));
      return EMPTY;
    }),
  );
}

function findUsageError(inputs: string[], { raw, rate, from, to, out, join }: DetectFlags): string | undefined {
  if ((raw === undefined) !== (rate === undefined)) return '--raw and --rate go together';
  if ((to ?? Infinity) <= (from ?? 0)) return '--to must be later than --from';
  if (inputs.indexOf(STDIN) !== inputs.lastIndexOf(STDIN)) return 'standard input can be read only once';
  if (join && inputs.includes(STDIN)) return '--join is for files, not standard input';
  if (out && wouldOverwriteAudio(out, inputs)) return `--out ${out} names a recording, but it is where the events go`;
  return undefined;
}
