import type { CallStart, StageCall } from './profiler.ts';

/** For each run: about 25 MB of JSON. Later calls are left out. */
const MAX_EVENTS_PER_RUN = 200_000;

const toMicroseconds = (ms: number): number => Math.round(1e6 * ms) / 1e3;

/**
 * Collects stage calls in the Trace Event Format, which Perfetto opens: a track for each stage, a slice for each call,
 * and a flow from each call to those that its outputs cause.
 */
export class Trace {
  private readonly events: object[] = [];
  private readonly threadIds = new Map<string, number>();
  private processId = 0;
  private flowCount = 0;
  private maxEventCount = 0;

  /** Starts a new group of tracks. */
  beginRun(name: string): this {
    this.threadIds.clear();
    this.events.push({ ph: 'M', name: 'process_name', pid: ++this.processId, args: { name } });
    this.maxEventCount = this.events.length + MAX_EVENTS_PER_RUN;
    return this;
  }

  addCall(call: StageCall): void {
    if (this.events.length >= this.maxEventCount) return;
    const { stage, type, startMs, endMs, workMs, queueMs, queued, block, causes } = call;
    const position = this.getPosition(call);
    const args = {
      ...(block && { block: block.index, audioStart: block.start, audioEnd: block.end }),
      workMicroseconds: Math.round(1000 * workMs),
      queueMicroseconds: Math.round(1000 * queueMs),
      queued,
    };
    this.events.push({ ph: 'X', name: type, cat: stage, ...position, dur: toMicroseconds(endMs - startMs), args });
    for (const cause of causes) {
      const flow = { name: 'message', cat: 'flow', id: ++this.flowCount };
      this.events.push({ ph: 's', ...flow, ...this.getPosition(cause) }, { ph: 'f', bp: 'e', ...flow, ...position });
    }
  }

  toJSON(): object {
    return { traceEvents: this.events };
  }

  /** Returns the track and timestamp of a call, and names the track on its first use. */
  private getPosition({ stage, startMs }: CallStart): Record<'pid' | 'tid' | 'ts', number> {
    const pid = this.processId;
    const tid = this.threadIds.getOrInsertComputed(stage, () => {
      const threadId = 100 * pid + this.threadIds.size;
      this.events.push({ ph: 'M', name: 'thread_name', pid, tid: threadId, args: { name: stage } });
      return threadId;
    });
    return { pid, tid, ts: toMicroseconds(startMs) };
  }
}
