import { filter, tap, type Observable } from 'rxjs';
import { describeError } from '../common/errors.ts';
import type { TalkspanEvent } from '../common/events.ts';
import type { AtomicFile } from '../io/atomic-file.ts';
import { VERSION } from '../common/version.ts';
import { loadContextModel } from '../models/context-model.ts';
import { loadModel } from '../models/model.ts';
import { createPipeline } from '../operators/pipeline.ts';
import { replayJoined } from '../recordings/join.ts';
import { planTimeline } from '../recordings/timeline.ts';
import type { JobResult } from '../results/batch-directory.ts';
import { FORMATS } from '../sinks/formats.ts';
import { writeTo } from '../sinks/sink.ts';
import { getJobBytes, type Job, type ModelReference } from './job.ts';
import { isFinished, JobOutputs } from './outputs.ts';

/** Called with the number of bytes of a job's recordings that have been processed. */
export type JobProgressListener = (bytes: number) => void;

const modelsByHash = new Map<string, { hash: string }>();

/**
 * Runs one job in this process, unless it is finished already, and stores its outputs and result.
 *
 * @throws Error if the job is from another release, or if even its failure cannot be stored.
 */
export async function runJob(job: Job, onProgress?: JobProgressListener): Promise<JobResult> {
  if (job.version !== VERSION) throw new Error(`the batch is release ${job.version}, but this worker is ${VERSION}`);
  const readStoredResult = (): JobResult | undefined => JobOutputs.forJob(job).getResult(job);
  const earlierResult = readStoredResult();
  if (isFinished(earlierResult)) return earlierResult;

  const result: JobResult = { status: 'done', seconds: 0, conversations: 0, reasons: [] };
  using stack = new DisposableStack();
  let completeFiles: AtomicFile[] = [];
  try {
    const files = JobOutputs.forJob(job)
      .createFiles(job)
      .map((file) => stack.use(file));
    if (await writeEvents(job, await createEvents(job, result, onProgress), files, result)) completeFiles = files;
  } catch (error) {
    recordFailure(result, error);
  }
  if (result.status === 'done' && result.conversations === 0) {
    result.status = 'empty';
    result.reasons.unshift(result.seconds > 0 ? 'no conversation' : 'no audio');
  }

  // A queue can give one job to two workers. The first to finish removes the other's temporary files.
  const concurrentResult = readStoredResult();
  if (isFinished(concurrentResult)) return concurrentResult;
  try {
    await JobOutputs.forJob(job).commit(job, result, completeFiles);
  } catch (error) {
    recordFailure(result, error);
    await JobOutputs.forJob(job).commit(job, result);
  }
  return result;
}

function recordFailure(result: JobResult, error: unknown): void {
  result.status = 'failed';
  result.reasons.push(describeError(error));
}

/** Loads each model once in a process, and checks that it is the one with which the batch was planned. */
async function resolveModel<Model extends { hash: string }>(
  { directory, hash }: ModelReference,
  load: (directory?: string) => Promise<Model>,
): Promise<Model> {
  const model = (modelsByHash.get(hash) as Model | undefined) ?? (await load(directory));
  if (model.hash !== hash) throw new Error(`the batch needs model ${hash}, but this worker has ${model.hash}`);
  modelsByHash.set(hash, model);
  return model;
}

/** A recording that fails, and each warning, is added to `result`. */
async function createEvents(
  job: Job,
  result: JobResult,
  onProgress?: JobProgressListener,
): Promise<Observable<TalkspanEvent>> {
  const { source, participant, timezone, recordings, settings } = job;
  const model = await resolveModel(settings.model, loadModel);
  const contextModel = settings.contextModel && (await resolveModel(settings.contextModel, loadContextModel));
  const onError = (error: unknown): void => recordFailure(result, error);
  const { parts, clock } = await planTimeline(recordings, { ...settings, timezone }, onError);
  const meanBytes = getJobBytes(job) / parts.length;
  const audio = replayJoined(parts, {
    name: source,
    onError,
    onWarning: (message) => result.reasons.push(message),
    onProgress: (index, fraction) => onProgress?.((index + fraction) * meanBytes),
  });
  const sourceOptions = { join: settings.isJoined || undefined };
  return createPipeline(
    { source: audio },
    { ...settings.detect, model, contextModel, clock, participant, sourceOptions },
  ).pipe(
    // One file gives the same events as it does in `detect`.
    filter(({ type }) => settings.isJoined || type !== 'recording'),
  );
}

/** Writes `events` in each format, and counts them in `result`. Returns whether they reached their `end`. */
async function writeEvents(
  { settings, recordings }: Job,
  events: Observable<TalkspanEvent>,
  files: readonly AtomicFile[],
  result: JobResult,
): Promise<boolean> {
  let hasEnded = false;
  let output = events.pipe(
    tap((event) => {
      if (event.type === 'window') result.start ??= event.at;
      if (event.type === 'conversation') result.conversations++;
      if (event.type === 'end') [result.seconds, hasEnded] = [event.duration, true];
    }),
  );
  const media = settings.isJoined ? undefined : recordings[0].path;
  for (const [index, format] of settings.formats.entries()) {
    const createSink = await FORMATS[format].load();
    output = output.pipe(writeTo(createSink(files[index].createStream(), { media })));
  }
  await output.forEach(() => {});
  for (const file of files) file.flush();
  return hasEnded;
}
