import type { Command } from 'commander';
import { assertWatchActivities } from '../../../devices/watch.ts';
import { isLoopback } from '../../../io/http-access.ts';
import { isDatabasePath } from '../../../sinks/event-file.ts';
import type { StreamFlags } from '../../options/detection.ts';
import type { GateFlags } from '../../options/gates.ts';
import { checkSinkNames } from '../../options/sinks.ts';
import type { SourceName } from '../../options/sources.ts';
import { wouldOverwriteAudio } from '../../output/events.ts';

export interface ListenFlags extends StreamFlags, GateFlags {
  onWatch?: true;
  sink?: string[];
  serve?: number;
  host?: string;
  allowOrigin?: string[];
}

/** The options that apply to events from a watch. The others configure a pipeline on this host. */
const ON_WATCH_OPTIONS = ['onWatch', 'sink', 'serve', 'host', 'allowOrigin', 'format', 'out'];

/** @throws Error if `--on-watch` is given with a source other than a watch, or an option that it would ignore. */
export function checkOnWatchFlags({ kind, name }: SourceName, command: Command): void {
  if (kind !== 'adb' && kind !== 'ble') throw new Error(`--on-watch needs adb[:SERIAL] or ble[:ID], not ${name}`);
  const ignored = command.options.find((option) => {
    const key = option.attributeName();
    return command.getOptionValueSource(key) === 'cli' && !ON_WATCH_OPTIONS.includes(key);
  });
  if (!ignored) return;
  throw new Error(`${ignored.long} does not apply with --on-watch; "talkspan watch configure" sets the watch's gates`);
}

/** @throws Error if the flags are invalid, contradict each other or do not apply to the source. */
export function checkListenFlags({ kind, id }: SourceName, flags: ListenFlags): void {
  const { out, host, serve } = flags;
  const isReplay = kind === 'replay';
  if (!isReplay && (flags.start ?? flags.signals)) throw new Error('--start and --signals are for replay:FILE');
  if (flags.gate === false && flags.gateThreshold !== undefined)
    throw new Error('--no-gate and --gate-threshold contradict each other');
  if (kind === 'adb' || kind === 'ble') assertWatchActivities(flags.closeDuring);

  if (out && wouldOverwriteAudio(out, isReplay ? [id!] : [])) throw new Error(`--out ${out} names a recording`);
  if (out && isDatabasePath(out)) throw new Error(`--out ${out} names a database; use --sink to add events to one`);
  checkSinkNames(flags.sink ?? [], out);

  if (serve === undefined && host !== undefined) throw new Error('--host needs --serve');
  if (serve === undefined && flags.allowOrigin) throw new Error('--allow-origin needs --serve');
  if (host !== undefined && !isLoopback(host) && !process.env.TALKSPAN_TOKEN)
    throw new Error(`serving on ${host} needs a token in the environment variable TALKSPAN_TOKEN`);
}
