import { runWithTimeout } from '../../common/timeout.ts';
import { getCharacteristic, subscribeToNotifications, type Adapter, type Peripheral } from '../noble.ts';
import { WatchClient, type WatchTransport } from './client.ts';
import type { Duplex } from './frames.ts';
import { createPairing, NotPairedError, resumePairing, type SecureConnection } from './handshake.ts';
import { loadPairingKeys, savePairingKey } from './pairing-keys.ts';

const formatWatchUuid = (shortId: string): string => `7a1c${shortId}5ba04c0e9d3f0c5e7a1c5ba0`;
export const [WATCH_SERVICE, FROM_WATCH, TO_WATCH] = ['0000', '0001', '0002'].map(formatWatchUuid);

/** The payload of a write at the minimum MTU. noble does not report the MTU that was agreed. */
const MAX_WRITE_BYTES = 20;
const HANDSHAKE_TIMEOUT_MS = 15_000;
/** The watch waits 60 s for its wearer. */
const PAIRING_TIMEOUT_MS = 80_000;

/** Connects to a watch's byte streams, which are not yet authenticated. */
async function openGattStreams(adapter: Adapter, peripheral: Peripheral, signal: AbortSignal): Promise<Duplex> {
  const { characteristics, disconnected } = await adapter.connect(peripheral, signal);
  const toWatch = getCharacteristic(characteristics, TO_WATCH);
  const notifications = await subscribeToNotifications(getCharacteristic(characteristics, FROM_WATCH), disconnected);

  async function* readPayloads(): AsyncGenerator<Buffer> {
    let notificationCount = 0;
    for await (const notification of notifications) {
      const expected = notificationCount++ % 256;
      if (notification[0] !== expected) throw new Error(`expected notification ${expected}, got ${notification[0]}`);
      yield notification.subarray(1);
    }
  }

  // After a failed write nothing more is sent, so the watch ends the session and the incoming stream reports that.
  let lastWrite = Promise.resolve();
  function send(bytes: Buffer): void {
    for (let offset = 0; offset < bytes.length; offset += MAX_WRITE_BYTES) {
      lastWrite = lastWrite.then(() => toWatch.writeAsync(bytes.subarray(offset, offset + MAX_WRITE_BYTES), false));
    }
    lastWrite.catch(() => {});
  }
  return { incoming: readPayloads(), send };
}

/**
 * Returns the ID of the paired watch that is advertising at an address.
 *
 * @throws {@link NotPairedError} if the watch is not paired with this host.
 */
export async function identifyWatch(adapter: Adapter, peripheral: Peripheral): Promise<string> {
  const keys = loadPairingKeys();
  const connection = new AbortController();
  try {
    const { pairingKey } = await runWithTimeout('the Bluetooth handshake', HANDSHAKE_TIMEOUT_MS, async () =>
      resumePairing(await openGattStreams(adapter, peripheral, connection.signal), [...keys.values()]),
    );
    return [...keys].find(([, key]) => key === pairingKey)![0];
  } finally {
    connection.abort();
  }
}

/**
 * Pairs with a watch whose wearer has pressed Pair, stores the key, and returns the watch's ID.
 *
 * @param excludedAddresses - Watches that the user did not choose.
 */
export async function pairWatch(
  adapter: Adapter,
  excludedAddresses: readonly string[],
  onCode: (code: string) => void,
): Promise<string> {
  const session = new AbortController();
  const pair = (streams: Duplex): Promise<SecureConnection> => createPairing(streams, onCode);
  try {
    const connection = await runWithTimeout('pairing', PAIRING_TIMEOUT_MS, () =>
      connectToMatchingWatch(adapter, new Set(excludedAddresses), pair, PAIRING_TIMEOUT_MS, session.signal),
    );
    using client = await WatchClient.connect({ connect: () => Promise.resolve(connection) });
    savePairingKey(client.id, connection.pairingKey);
    return client.id;
  } finally {
    session.abort();
  }
}

/** Reaches one paired watch. Android changes its address every few minutes, so only the key identifies the watch. */
export function createBluetoothTransport(adapter: Adapter, watchId: string): WatchTransport {
  const pairingKeys = [loadPairingKeys().get(watchId)!];
  const authenticate = (streams: Duplex): Promise<SecureConnection> => resumePairing(streams, pairingKeys);
  return {
    connect: (signal) => connectToMatchingWatch(adapter, new Set(), authenticate, HANDSHAKE_TIMEOUT_MS, signal),
    close: () => adapter.close(),
  };
}

/** Tries each watch that advertises, until `authenticate` accepts one. The connection lasts until `signal` aborts. */
async function connectToMatchingWatch(
  adapter: Adapter,
  skippedAddresses: Set<string>,
  authenticate: (streams: Duplex) => Promise<SecureConnection>,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<SecureConnection> {
  for (let failure: Error | undefined; ;) {
    const candidates = await adapter.findPeripherals(WATCH_SERVICE, ({ id }) => !skippedAddresses.has(id), signal);
    for (const peripheral of candidates) {
      const attempt = new AbortController();
      const connect = async (): Promise<SecureConnection> =>
        authenticate(await openGattStreams(adapter, peripheral, AbortSignal.any([signal, attempt.signal])));
      try {
        return await runWithTimeout('the Bluetooth handshake', timeoutMs, connect, signal);
      } catch (error) {
        attempt.abort();
        signal.throwIfAborted();
        // Any failure but NotPairedError may be the right watch's. It is thrown once the others have been tried.
        if (error instanceof NotPairedError) skippedAddresses.add(peripheral.id);
        else failure = error as Error;
      }
    }
    if (failure) throw failure;
  }
}
