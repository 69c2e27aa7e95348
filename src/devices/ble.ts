import { finalize } from 'rxjs';
import { describeError, InputError } from '../common/errors.ts';
import type { Connect, DiscoveryResult } from './link.ts';
import { liveDevice, type LiveDevice } from './live.ts';
import { Adapter, type Peripheral } from './noble.ts';
import { OMI_ABILITIES, OMI_SERVICE, openOmiLink } from './omi.ts';
import { createWatchLink, WATCH_ABILITIES, type WatchOptions } from './watch.ts';
import { createBluetoothTransport, identifyWatch, pairWatch, WATCH_SERVICE } from './watch/bluetooth.ts';
import type { WatchTransport } from './watch/client.ts';
import { NotPairedError } from './watch/handshake.ts';
import { loadPairingKeys } from './watch/pairing-keys.ts';

const SCAN_MS = 4_000;

/** How a Bluetooth watch is paired. */
export interface PairingOptions {
  /**
   * Receives the six digits that the wearer must see on the watch before pressing Allow. If it is given and this host
   * has no paired watch, a watch whose wearer has pressed Pair is paired on the first connection.
   */
  onPairingCode?: (code: string) => void;
}

/** Options of {@link bleDevice}. */
export interface BleOptions extends WatchOptions, PairingOptions {}

interface NearbyDevice {
  /** The addresses of the other devices in range. */
  otherAddresses: string[];
  kind: 'watch' | 'pendant';
  /** A paired watch's ID, or else the Bluetooth address. */
  id: string;
  /** Why a watch cannot be used. */
  error?: unknown;
}

const formatName = (id?: string): string => (id ? `ble:${id}` : 'ble');
const isReadyToPair = ({ error }: NearbyDevice): boolean => error instanceof NotPairedError && error.isReadyToPair;

/**
 * Scans for a paired watch or an Omi pendant, and returns a device that streams its audio.
 *
 * @param id - An ID that `talkspan devices` lists, or the device's current address. Without it, exactly one usable
 *   device must be in range.
 * @throws InputError if Bluetooth is unusable, or not exactly one device matches.
 */
export function bleDevice(id?: string, options: BleOptions = {}): Promise<LiveDevice> {
  return useAdapter(id, async (adapter) => {
    const selected = await selectDevice(adapter, await findNearbyDevices(adapter, id), options);
    const [abilities, connect] =
      selected.kind === 'watch'
        ? [WATCH_ABILITIES, createWatchConnect(adapter, selected.id, options)]
        : [OMI_ABILITIES, createPendantConnect(adapter, selected.id)];
    const device = liveDevice(formatName(id), abilities, connect, options);
    const { command, startMs } = device;
    return Object.assign(device.pipe(finalize(() => adapter.close())), { abilities, command, startMs });
  });
}

/** Like {@link bleDevice}, but only for a watch, and for its events and settings. The caller closes the transport. */
export function openBleTransport(id?: string, options: PairingOptions = {}): Promise<WatchTransport> {
  return useAdapter(id, async (adapter) => {
    const watches = (await findNearbyDevices(adapter, id)).filter(({ kind }) => kind === 'watch');
    return createBluetoothTransport(adapter, (await selectDevice(adapter, watches, options)).id);
  });
}

/** Pairs with the one watch in range whose wearer has pressed Pair, and returns the watch's ID. */
export function pairBleWatch(id: string | undefined, onCode: (code: string) => void): Promise<string> {
  return useAdapter(id, async (adapter) => {
    const watches = (await findNearbyDevices(adapter, id)).filter(({ kind }) => kind === 'watch');
    const [unpaired, paired] = [watches.filter(isReadyToPair), watches.filter(({ error }) => !error)];
    if (unpaired.length + paired.length === 0) throw new Error('no watch in range is ready to pair; press Pair on it');
    const watch = selectOnlyDevice(unpaired.length > 0 ? unpaired : paired);
    const watchId = watch.error ? await pairWatch(adapter, watch.otherAddresses, onCode) : watch.id;
    adapter.close();
    return watchId;
  });
}

/** Lists the watches and pendants in range. */
export async function discoverBleDevices(): Promise<DiscoveryResult> {
  try {
    const adapter = await Adapter.open();
    const devices = await findNearbyDevices(adapter).finally(() => adapter.close());
    const found = devices.map(({ id, kind, error }) => ({
      source: formatName(id),
      description: error ? describeError(error) : { watch: 'the talkspan watch app', pendant: 'an Omi pendant' }[kind],
    }));
    return { found, missing: found.length > 0 ? undefined : 'no watch app or Omi pendant is in range' };
  } catch (error) {
    return { found: [], missing: describeError(error) };
  }
}

/** Opens the adapter for `operation`. If that fails, the adapter is closed and the error names the source. */
async function useAdapter<Result>(
  id: string | undefined,
  operation: (adapter: Adapter) => Promise<Result>,
): Promise<Result> {
  let adapter: Adapter | undefined;
  try {
    return await operation((adapter = await Adapter.open()));
  } catch (error) {
    adapter?.close();
    throw new InputError(formatName(id), error);
  }
}

async function findNearbyDevices(adapter: Adapter, requestedId?: string): Promise<NearbyDevice[]> {
  const expectedId = requestedId?.toLowerCase().replace(/[:-]/g, '');
  const peripherals = new Set<Peripheral>();
  for await (const peripheral of adapter.scan([WATCH_SERVICE, OMI_SERVICE], AbortSignal.timeout(SCAN_MS))) {
    peripherals.add(peripheral);
    if (peripheral.id === expectedId) break;
  }

  const devices = new Map<string, NearbyDevice>();
  for (const peripheral of peripherals) {
    const { serviceUuids = [] } = peripheral.advertisement;
    if (!serviceUuids.includes(WATCH_SERVICE) && !serviceUuids.includes(OMI_SERVICE)) continue;
    const otherAddresses = [...peripherals].map(({ id }) => id).filter((id) => id !== peripheral.id);
    const device: NearbyDevice = { otherAddresses, id: peripheral.id, kind: 'pendant' };
    if (serviceUuids.includes(WATCH_SERVICE)) {
      device.kind = 'watch';
      await identifyWatch(adapter, peripheral).then(
        (watchId) => (device.id = watchId),
        (error: unknown) => (device.error = error),
      );
    }
    if ([undefined, device.id, peripheral.id].includes(expectedId)) devices.set(device.id, device);
  }
  return [...devices.values()];
}

/** Other people's watches do not count, so they cannot make the choice ambiguous. */
async function selectDevice(adapter: Adapter, devices: NearbyDevice[], options: PairingOptions): Promise<NearbyDevice> {
  const usable = devices.filter(({ error }) => !error);
  const pairable = options.onPairingCode && loadPairingKeys().size === 0 ? devices.filter(isReadyToPair) : [];
  if (devices.length === 0) throw new Error('no such watch or pendant is in range');
  if (usable.length + pairable.length === 0) throw devices[0].error;
  const device = selectOnlyDevice([...usable, ...pairable]);
  return device.error
    ? { ...device, id: await pairWatch(adapter, device.otherAddresses, options.onPairingCode!) }
    : device;
}

function selectOnlyDevice(devices: NearbyDevice[]): NearbyDevice {
  if (devices.length === 1) return devices[0];
  throw new Error(`name one of the devices in range: ${devices.map(({ id }) => formatName(id)).join(', ')}`);
}

function createWatchConnect(adapter: Adapter, watchId: string, { onWarning }: WatchOptions): Connect {
  const transport = createBluetoothTransport(adapter, watchId);
  return async (signal) => {
    const { incoming, send } = await transport.connect(signal);
    return createWatchLink(incoming, send, onWarning);
  };
}

/** Only the same address is accepted, because another pendant in range may be another person's. */
function createPendantConnect(adapter: Adapter, address: string): Connect {
  return async (signal) => {
    const [peripheral] = await adapter.findPeripherals(OMI_SERVICE, ({ id }) => id === address, signal);
    const { characteristics, disconnected } = await adapter.connect(peripheral, signal);
    return openOmiLink(characteristics, disconnected);
  };
}
