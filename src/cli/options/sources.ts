import { adbWatch, discoverAdbDevices } from '../../devices/adb.ts';
import { bleDevice, discoverBleDevices, type BleOptions } from '../../devices/ble.ts';
import type { DiscoveryResult } from '../../devices/link.ts';
import type { LinkStatus, LiveDevice } from '../../devices/live.ts';
import { discoverMicrophone, microphone } from '../../devices/microphone.ts';
import { replayDevice, type ReplayDeviceOptions } from '../../devices/replay.ts';
import { replay } from '../../recordings/replay.ts';
import { logWarning } from '../output/log.ts';
import { logLinkStatus, logPairingCode } from './watch.ts';

interface LiveSource {
  open(id: string | undefined, options: BleOptions): LiveDevice | Promise<LiveDevice>;
  discover(): Promise<DiscoveryResult>;
}

export const LIVE_SOURCES: Partial<Record<string, LiveSource>> = {
  microphone: { open: (_, options) => microphone(options), discover: discoverMicrophone },
  adb: { open: adbWatch, discover: discoverAdbDevices },
  ble: { open: bleDevice, discover: discoverBleDevices },
};

/** A source argument, `KIND[:ID]`. */
export interface SourceName {
  name: string;
  kind: string;
  /** The serial, the Bluetooth ID or the path. */
  id?: string;
}

/** Returns `undefined` unless `name` is one of `microphone`, `adb[:SERIAL]`, `ble[:ID]` and `replay:FILE`. */
export function parseSource(name: string): SourceName | undefined {
  const [, kind = '', id] = /^(\w+)(?::(.+))?$/s.exec(name) ?? [];
  const isValid = kind === 'replay' ? id : Object.hasOwn(LIVE_SOURCES, kind) && !(kind === 'microphone' && id);
  return isValid ? { name, kind, id } : undefined;
}

interface SourceOptions extends Pick<ReplayDeviceOptions, 'signal' | 'signals'> {
  onConnected?: (connected: boolean) => void;
}

/** Opens a source, and logs the state of its link. A replay runs in real time, and its timeline starts now. */
export async function openSource(
  { name, kind, id }: SourceName,
  { signal, signals, onConnected }: SourceOptions,
): Promise<LiveDevice> {
  const liveSource = LIVE_SOURCES[kind];
  if (!liveSource) {
    onConnected?.(true);
    const startMs = Date.now();
    const device = replayDevice(replay(id!, { name, onWarning: logWarning }), { speed: 1, signal, signals });
    return Object.assign(device, { startMs: () => startMs });
  }
  const onStatus = (status: LinkStatus): void => {
    onConnected?.(status.connected);
    logLinkStatus(name, status);
  };
  const onWarning = (message: string): void => logWarning(`${name}: ${message}`);
  return liveSource.open(id, { signal, onStatus, onWarning, onPairingCode: logPairingCode });
}
