import { platform } from '#platform';
import { freeBuffer } from '../dsp/arrays.ts';
import type { Matrix, Network } from './network.ts';

/** A batch holds at most this many streams, which bounds the runtime's memory. */
const MAX_BATCH_STREAMS = 32;
/** A call with more input values than this is efficient alone. */
const MAX_BATCHED_VALUES = 4_096;

type Matrices = Record<string, Matrix>;

interface Call extends PromiseWithResolvers<Matrices> {
  inputs: Matrices;
  valueCount: number;
  /** The stream's own, which the call updates. */
  state: Matrix;
}

/**
 * Wraps a network that has the input `state` and the output `nextState`. The result starts a stream: it returns a
 * function that carries the state from each call to the next. Calls of one stream must not overlap.
 *
 * The calls that different streams make in one turn of the event loop are batched. No call waits for a batch to fill,
 * and batching changes no result.
 */
export function createStreamFactory<Inputs extends object, Result>(
  network: Network<Matrices>,
  stateSize: number,
): () => (inputs: Inputs) => Promise<Result> {
  const scheduler = new BatchScheduler(network);
  return () => {
    const state = { values: new Float32Array(stateSize), columns: stateSize };
    return (inputs) => scheduler.enqueueCall(inputs as Matrices, state) as Promise<Result>;
  };
}

class BatchScheduler {
  private readonly network: Network<Matrices>;
  /** The array of each input of a batch, which the next batch reuses. */
  private readonly inputBuffers = new Map<string, Float32Array>();
  private queue: Call[] = [];
  private isRunning = false;
  private lastState?: Matrix;

  constructor(network: Network<Matrices>) {
    this.network = network;
  }

  enqueueCall(inputs: Matrices, state: Matrix): Promise<Matrices> {
    const valueCount = Object.values(inputs).reduce((total, { values }) => total + values.length, 0);
    const { promise, resolve, reject } = Promise.withResolvers<Matrices>();
    this.queue.push({ promise, resolve, reject, inputs, valueCount, state });
    // A stream that runs alone has no other to wait for.
    if (!this.isRunning) void this.runQueue(state !== (this.lastState ?? state));
    this.lastState = state;
    return promise;
  }

  private async runQueue(hasOtherStreams: boolean): Promise<void> {
    this.isRunning = true;
    if (hasOtherStreams) await platform.yieldToEventLoop();
    while (this.queue.length > 0) {
      const { valueCount } = this.queue[0];
      const maxStreams = valueCount > MAX_BATCHED_VALUES ? 1 : MAX_BATCH_STREAMS;
      const batch: Call[] = [];
      this.queue = this.queue.filter(
        (call) => call.valueCount !== valueCount || batch.length === maxStreams || !batch.push(call),
      );
      await this.runBatch(batch).catch((error: unknown) => batch.forEach(({ reject }) => reject(error)));
    }
    this.isRunning = false;
  }

  private async runBatch(batch: Call[]): Promise<void> {
    const inputs: Matrices = {
      state: this.stackMatrices(
        'state',
        batch.map(({ state }) => state),
      ),
    };
    for (const name in batch[0].inputs)
      inputs[name] = this.stackMatrices(
        name,
        batch.map((call) => call.inputs[name]),
      );
    const { nextState, ...outputs } = await this.network(inputs);
    batch.forEach(({ state, resolve }, index) => {
      const selectRows = ({ values }: Matrix): Float32Array =>
        values.subarray((index * values.length) / batch.length, ((index + 1) * values.length) / batch.length);
      state.values.set(selectRows(nextState));
      const result: Matrices = {};
      for (const name in outputs) result[name] = { values: selectRows(outputs[name]), columns: outputs[name].columns };
      resolve(result);
    });
    freeBuffer(nextState.values);
  }

  private stackMatrices(name: string, matrices: Matrix[]): Matrix {
    if (matrices.length === 1) return matrices[0];
    const {
      values: { length },
      columns,
    } = matrices[0];
    let buffer = this.inputBuffers.get(name);
    if (!buffer || buffer.length < matrices.length * length)
      this.inputBuffers.set(name, (buffer = new Float32Array(MAX_BATCH_STREAMS * length)));
    matrices.forEach(({ values }, index) => buffer.set(values, index * length));
    return { values: buffer.subarray(0, matrices.length * length), columns };
  }
}
