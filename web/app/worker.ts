// Runs the pipeline off the page's thread. It downloads everything that it needs before it reports `ready`.
import { bufferTime, filter, finalize, Observable, type Subscription } from 'rxjs';
import { describeError } from '../../src/common/errors.ts';
import { Clock, configureRuntime, createPipeline, loadContextModel, loadModel } from '../../src/core.ts';
import { InputError, iterate, pushSource, source, type PipelineOptions, type SourceMessage } from '../../src/core.ts';
import { ENGINE_FILE, fetchFile } from '../../src/platform/web.ts';
import { markMutedIntervals, type ReplayMessage } from '../../src/recordings/muted.ts';
import { createEmptyBlock } from '../../src/streams/messages.ts';
import { decodeFile } from './decode.ts';
import { measureLevels } from './levels.ts';
import type { AnalysisInput, CapturedBlock, Update, WorkerRequest, WorkerResponse } from './protocol.ts';

const UPDATE_INTERVAL_MS = 40;
/** A longer pause between captured blocks means that the browser or the machine was suspended. */
const MAX_CAPTURE_PAUSE_SECONDS = 1;
/** The build stores the engine with gzip, under a name that no web server gives a `Content-Encoding`. */
const COMPRESSED_ENGINE_FILE = 'engine.bin';

type Models = Pick<PipelineOptions, 'model' | 'contextModel'>;

const sendResponse = (response: WorkerResponse): void => postMessage(response);

async function loadModels(): Promise<Models> {
  configureRuntime({ readFile: (path) => (path === ENGINE_FILE ? fetchEngine() : fetchFile(path)) });
  const [model, contextModel] = await Promise.all([loadModel(), loadContextModel()]);
  return { model, contextModel };
}

async function fetchEngine(): Promise<Uint8Array> {
  const compressed = new Response(await fetchFile(COMPRESSED_ENGINE_FILE)).body!;
  return new Uint8Array(await new Response(compressed.pipeThrough(new DecompressionStream('gzip'))).arrayBuffer());
}

function readFile(file: File, stopSignal: AbortSignal, onUpdate: (update: Update) => void): Observable<SourceMessage> {
  return source(async function* () {
    const blocks = decodeFile(file, {
      onDuration: (seconds) => onUpdate({ type: 'duration', seconds }),
      onWarning: (message) => onUpdate({ type: 'warning', message: `${file.name}: ${message}` }),
    });
    let isEmpty = true;
    try {
      for await (const block of markMutedIntervals(blocks, true)) {
        isEmpty = false;
        yield block;
        if (stopSignal.aborted) return;
      }
    } catch (error) {
      throw new InputError(file.name, error);
    }
    if (isEmpty) yield createEmptyBlock(file.name);
  });
}

function readMicrophone(port: MessagePort, rate: number, stopSignal: AbortSignal): Observable<SourceMessage> {
  const input = pushSource({ rate, name: 'microphone' });
  let previousMs = Infinity;
  port.onmessage = ({ data: { samples, capturedMs } }: MessageEvent<CapturedBlock>) => {
    const pauseSeconds = (capturedMs - previousMs) / 1000;
    if (pauseSeconds > MAX_CAPTURE_PAUSE_SECONDS) input.pushGap(pauseSeconds, 'disconnected');
    previousMs = capturedMs;
    input.push(samples);
  };
  stopSignal.addEventListener('abort', () => input.end());
  return source(markMutedIntervals(iterate(input as Observable<ReplayMessage>), false)).pipe(
    finalize(() => {
      port.postMessage('stop');
      port.close();
    }),
  );
}

function analyzeInput(input: AnalysisInput, models: Models, stopSignal: AbortSignal): Observable<Update> {
  return new Observable((subscriber) => {
    const sendUpdate = (update: Update): void => subscriber.next(update);
    const isLive = input.kind === 'microphone';
    const audio = isLive
      ? readMicrophone(input.port, input.rate, stopSignal)
      : readFile(input.file, stopSignal, sendUpdate);
    const startMs = Date.now();
    const options: PipelineOptions = {
      ...models,
      context: true,
      speech: isLive,
      clock: isLive && 'Temporal' in globalThis ? Clock.following(() => startMs) : undefined,
      onSourceMessage: (message) => {
        if (message.type === 'audio') sendUpdate({ type: 'levels', ...measureLevels(message) });
      },
    };
    return createPipeline({ source: audio }, options).subscribe({
      next: (event) =>
        sendUpdate(event.type === 'end' && stopSignal.aborted && !isLive ? { ...event, interrupted: true } : event),
      // A result and no error, so that the updates that are still buffered reach the page.
      error: (error) => {
        sendUpdate({ type: 'error', message: describeError(error) });
        subscriber.complete();
      },
      complete: () => subscriber.complete(),
    });
  });
}

function serveRequests(models: Models): void {
  let run: { subscription: Subscription; stopController: AbortController } | undefined;
  onmessage = ({ data: request }: MessageEvent<WorkerRequest>) => {
    if (request.type === 'stop') return run?.stopController.abort();
    run?.subscription.unsubscribe();
    const stopController = new AbortController();
    const subscription = analyzeInput(request.input, models, stopController.signal)
      .pipe(
        bufferTime(UPDATE_INTERVAL_MS),
        filter((updates) => updates.length > 0),
      )
      .subscribe((updates) => sendResponse({ type: 'updates', runId: request.runId, updates }));
    run = { subscription, stopController };
  };
  sendResponse({ type: 'ready' });
}

loadModels().then(serveRequests, (error) => sendResponse({ type: 'load_error', message: describeError(error) }));
