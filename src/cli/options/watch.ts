import { Argument, InvalidArgumentError } from 'commander';
import type { LinkStatus } from '../../devices/live.ts';
import type { WatchTransport } from '../../devices/watch/client.ts';
import { getLogger, logWarning } from '../output/log.ts';

/** A watch argument, `adb[:SERIAL]` or `ble[:ID]`. */
export interface WatchName {
  name: string;
  kind: string;
  id?: string;
}

function parseWatchName(name: string): WatchName {
  const [, kind, id] = /^(adb|ble)(?::(.+))?$/s.exec(name) ?? [];
  if (!kind) throw new InvalidArgumentError('Expected adb[:SERIAL] or ble[:ID].');
  return { name, kind, id };
}

export const createWatchArgument = (): Argument =>
  new Argument('<watch>', 'adb[:SERIAL] or ble[:ID]').argParser(parseWatchName);

export function logPairingCode(code: string): void {
  getLogger().info({ code }, `pairing: if the watch shows ${code}, press Allow on it`);
}

/** Logs a connection, or the cause of its loss. */
export function logLinkStatus(name: string, status: LinkStatus): void {
  if (status.connected) getLogger().info(`${name}: connected`);
  else logWarning(`${name}: ${status.cause}; trying again in ${status.retrySeconds} s`);
}

export async function openWatchTransport({ kind, id }: WatchName): Promise<WatchTransport> {
  if (kind === 'adb') return (await import('../../devices/adb.ts')).createAdbTransport(id);
  return (await import('../../devices/ble.ts')).openBleTransport(id, { onPairingCode: logPairingCode });
}
