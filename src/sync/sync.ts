import { formatCount } from '../common/text.ts';
import type { LiveOptions } from '../devices/live.ts';
import type { WatchClient, WatchTransport } from '../devices/watch/client.ts';
import { subscribeToWatch } from '../devices/watch/subscription.ts';
import { CursorStore } from './cursors.ts';
import { SyncTarget } from './target.ts';

/** With the default backoff, a lost link gets at least 30 s to come back. */
const MAX_FAILURE_COUNT = 7;

export interface SyncOptions extends Pick<LiveOptions, 'signal' | 'onStatus'> {
  /** Goes into each `begin` event. */
  participant?: string;
  /** Receives a message if events that a sink lacks are no longer on the watch. */
  onWarning?: (message: string) => void;
}

export interface SyncResult {
  /** The `source` of the watch's events. It is undefined if the sync was stopped before it connected. */
  source?: string;
  eventCount: number;
  /** False if `signal` stopped the sync before the watch's newest event. */
  isComplete: boolean;
}

/**
 * Copies to each sink the events of a watch that it does not have, in order and with their `sequence` numbers. It
 * reconnects if the link breaks. The watch keeps its events, so a sync that fails can be run again.
 *
 * @param openTransport - Called once the sinks are open. The transport is closed at the end.
 * @param sinkNames - Paths or URLs, as `openSink` takes them.
 * @throws InputError if a sink fails, or Error if the watch cannot be reached.
 */
export async function syncWatch(
  openTransport: () => Promise<WatchTransport>,
  sinkNames: readonly string[],
  { participant, onWarning, ...linkOptions }: SyncOptions = {},
): Promise<SyncResult> {
  const result: SyncResult = { eventCount: 0, isComplete: false };
  const targets: SyncTarget[] = [];
  const resources = new AsyncDisposableStack();
  let lastSequence = 0;
  let missingCount = 0;

  async function getStartSequence({ id }: WatchClient): Promise<number> {
    const cursors = resources.use(new CursorStore(id));
    // A sink may flush on closing, which must happen while the lock is held.
    resources.defer(closeTargets);
    result.source = `watch:${id}`;
    for (const target of targets) await target.loadPosition(result.source, cursors);
    return (lastSequence = Math.min(...targets.map((target) => target.lastSequence)));
  }

  async function closeTargets(): Promise<void> {
    await Promise.all(targets.splice(0).map((target) => target.close()));
  }

  try {
    resources.defer(closeTargets);
    for (const name of sinkNames) targets.push(await SyncTarget.open(name));
    const transport = resources.adopt(await openTransport(), (opened) => opened.close());
    const subscription = { ...linkOptions, getStartSequence, maxFailureCount: MAX_FAILURE_COUNT };
    for await (const { events, caughtUpSequence } of subscribeToWatch(transport, subscription)) {
      for (const { sequence, event } of events) {
        missingCount += sequence - lastSequence - 1;
        lastSequence = sequence;
        const additions =
          event.type === 'begin' && participant !== undefined ? { participant, sequence } : { sequence };
        for (const target of targets) await target.write({ ...event, ...additions });
        result.eventCount++;
      }
      if (caughtUpSequence === undefined) continue;
      missingCount += caughtUpSequence - lastSequence;
      result.isComplete = true;
      break;
    }
  } catch (error) {
    // The first failure is the one to report, and closing a failed sink repeats it.
    await resources.disposeAsync().catch(() => {});
    throw error;
  }
  await resources.disposeAsync();
  if (missingCount > 0) {
    onWarning?.(`${formatCount(missingCount, 'event')} had been deleted or overwritten on the watch before this sync`);
  }
  return result;
}
