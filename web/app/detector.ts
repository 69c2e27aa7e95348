import type { AnalysisInput, Update, WorkerRequest, WorkerResponse } from './protocol.ts';

/** The page's handle on the worker. */
export interface Detector {
  /** Starts a run, and cancels the one in progress. */
  start(input: AnalysisInput, onUpdates: (updates: Update[]) => void): void;
  /** Ends the run in progress. Its remaining events still arrive. */
  stop(): void;
}

/** Starts the worker, and resolves when it has loaded the models. */
export function loadDetector(): Promise<Detector> {
  const worker = new Worker('worker.js', { type: 'module' });
  const sendRequest = (request: WorkerRequest, transfer: Transferable[] = []): void =>
    worker.postMessage(request, transfer);
  let runId = 0;
  let updateListener: ((updates: Update[]) => void) | undefined;
  const detector: Detector = {
    start(input, onUpdates) {
      updateListener = onUpdates;
      sendRequest({ type: 'start', runId: ++runId, input }, input.kind === 'microphone' ? [input.port] : []);
    },
    stop: () => sendRequest({ type: 'stop' }),
  };

  return new Promise((resolve, reject) => {
    worker.onerror = ({ message = 'worker.js could not be loaded' }) => {
      reject(new Error(message));
      updateListener?.([{ type: 'error', message }]);
    };
    worker.onmessage = ({ data: response }: MessageEvent<WorkerResponse>) => {
      if (response.type === 'ready') resolve(detector);
      else if (response.type === 'load_error') reject(new Error(response.message));
      else if (response.runId === runId) updateListener?.(response.updates);
    };
  });
}
