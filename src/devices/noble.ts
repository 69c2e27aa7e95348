import { on, type EventEmitter } from 'node:events';
import { createRequire } from 'node:module';
import { describeError } from '../common/errors.ts';
import { runWithTimeout } from '../common/timeout.ts';
import { assertPeersInstalled } from '../io/package.ts';
import { Unavailable } from './link.ts';

// noble is an optional peer, so the parts that are used here are declared without its types.

export interface Characteristic extends EventEmitter {
  uuid: string;
  readAsync(): Promise<Buffer>;
  writeAsync(data: Buffer, withoutResponse: boolean): Promise<void>;
  subscribeAsync(): Promise<void>;
}

export interface Peripheral extends EventEmitter {
  id: string;
  state: string;
  advertisement: { localName?: string; serviceUuids?: string[] };
  connectAsync(options: { timeout: number }): Promise<void>;
  cancelConnect(): void;
  disconnectAsync(): Promise<void>;
  discoverAllServicesAndCharacteristicsAsync(): Promise<{ characteristics: Characteristic[] }>;
}

interface Noble extends EventEmitter {
  state: string;
  waitForPoweredOnAsync(timeoutMs: number): Promise<void>;
  startScanningAsync(services: string[], allowDuplicates: boolean): Promise<void>;
  stopScanningAsync(): Promise<void>;
  stop(): void;
}

const POWER_ON_TIMEOUT_MS = 4_000;
/** A little over the interval at which Android advertises by default. */
const ADVERTISING_INTERVAL_MS = 1_200;
const UART_POLL_MS = 10;
const CLEANUP_TIMEOUT_MS = 1_000;
/** In units of 10 ms. noble's default of 420 ms drops a link on any brief loss of signal. */
const SUPERVISION_TIMEOUT = 400;

/** noble's calls never settle after a disconnection, so each must be raced against a signal. */
export function raceWithSignal<T>(signal: AbortSignal, call: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error);
    call
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', abort))
      .catch(reject);
    if (signal.aborted) abort();
    else signal.addEventListener('abort', abort);
  });
}

/** Waits a bounded time for a call whose failure needs no handling. */
function waitForCleanup(call: Promise<void>): Promise<void> {
  return runWithTimeout('Bluetooth cleanup', CLEANUP_TIMEOUT_MS, () => call).catch(() => {});
}

/** The machine's Bluetooth adapter. It keeps the process alive until it is closed. */
export class Adapter {
  private readonly noble: Noble;
  private readonly uartTimer?: NodeJS.Timeout;
  private lastDisconnect: Promise<void> = Promise.resolve();

  private constructor(noble: Noble) {
    this.noble = noble;
    // The UART driver calls into JavaScript outside a callback scope, so its reads resolve only when a timer next runs.
    const { BLUETOOTH_HCI_SOCKET_UART_PORT, BLUETOOTH_HCI_SOCKET_FORCE_UART } = process.env;
    const isUart = BLUETOOTH_HCI_SOCKET_UART_PORT || BLUETOOTH_HCI_SOCKET_FORCE_UART;
    if (isUart) this.uartTimer = setInterval(() => {}, UART_POLL_MS).unref();
  }

  /** @throws MissingPeerError if noble is not installed, or {@link Unavailable} if there is no usable adapter. */
  static async open(): Promise<Adapter> {
    assertPeersInstalled('Bluetooth', '@stoprocent/noble');
    let noble: Noble;
    try {
      noble = createRequire(import.meta.url)('@stoprocent/noble') as Noble;
    } catch (cause) {
      const reason = describeError(cause).split('\n')[0];
      throw new Unavailable(`@stoprocent/noble failed to load: ${reason}`, { cause });
    }
    await noble.waitForPoweredOnAsync(POWER_ON_TIMEOUT_MS).catch((cause: unknown) => {
      const { state } = noble;
      noble.stop();
      throw new Unavailable(`Bluetooth is not usable: its state is ${state}, and must be poweredOn`, { cause });
    });
    return new Adapter(noble);
  }

  /** Yields the peripheral of each advertisement for any of `services`, until `signal` aborts. */
  async *scan(services: string[], signal: AbortSignal): AsyncGenerator<Peripheral> {
    try {
      const discoveries = on(this.noble, 'discover', { signal }) as AsyncIterable<[Peripheral]>;
      await raceWithSignal(signal, this.noble.startScanningAsync(services, true));
      for await (const [peripheral] of discoveries) yield peripheral;
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      // A scan that starts before the previous one has stopped is silently stopped with it.
      await waitForCleanup(this.noble.stopScanningAsync());
    }
  }

  /**
   * Scans until a peripheral that advertises `service` satisfies `predicate`, and returns all that do within the next
   * moment, so that a device that advertises more often cannot hide the others. It throws when `signal` aborts.
   */
  async findPeripherals(
    service: string,
    predicate: (peripheral: Peripheral) => boolean,
    signal: AbortSignal,
  ): Promise<Peripheral[]> {
    const matches = new Set<Peripheral>();
    const scanEnd = new AbortController();
    for await (const peripheral of this.scan([service], AbortSignal.any([signal, scanEnd.signal]))) {
      if (!peripheral.advertisement.serviceUuids?.includes(service) || !predicate(peripheral)) continue;
      if (matches.size === 0) setTimeout(() => scanEnd.abort(), ADVERTISING_INTERVAL_MS);
      matches.add(peripheral);
    }
    if (signal.aborted) throw new Error('the device is out of range');
    return [...matches];
  }

  /** Connects until `signal` aborts. The result's `disconnected` aborts then too, and when the link is lost. */
  async connect(
    peripheral: Peripheral,
    signal: AbortSignal,
  ): Promise<{ characteristics: Map<string, Characteristic>; disconnected: AbortSignal }> {
    await this.lastDisconnect;
    signal.throwIfAborted();
    const link = new AbortController();
    const onDisconnect = (): void => link.abort(new Error('the Bluetooth link was lost'));
    peripheral.once('disconnect', onDisconnect);
    signal.addEventListener('abort', () => {
      link.abort(signal.reason);
      peripheral.off('disconnect', onDisconnect);
      if (peripheral.state === 'connecting') peripheral.cancelConnect();
      else if (peripheral.state === 'connected') this.lastDisconnect = waitForCleanup(peripheral.disconnectAsync());
    });
    await raceWithSignal(link.signal, peripheral.connectAsync({ timeout: SUPERVISION_TIMEOUT }));
    const { characteristics } = await raceWithSignal(
      link.signal,
      peripheral.discoverAllServicesAndCharacteristicsAsync(),
    );
    const byUuid = new Map(characteristics.map((characteristic) => [characteristic.uuid, characteristic]));
    return { characteristics: byUuid, disconnected: link.signal };
  }

  /** Stops noble once any disconnection has been sent, so that the peer does not wait for a timeout. */
  close(): void {
    void this.lastDisconnect.then(() => {
      clearInterval(this.uartTimer);
      this.noble.stop();
    });
  }
}

export function getCharacteristic(characteristics: ReadonlyMap<string, Characteristic>, uuid: string): Characteristic {
  const characteristic = characteristics.get(uuid);
  if (!characteristic) throw new Error(`the device lacks the characteristic ${uuid}`);
  return characteristic;
}

/** Subscribes, and returns the notifications that arrive until `signal` aborts. */
export async function subscribeToNotifications(
  characteristic: Characteristic,
  signal: AbortSignal,
): Promise<AsyncIterable<Buffer>> {
  const events = on(characteristic, 'data', { signal }) as AsyncIterable<[Buffer]>;
  await raceWithSignal(signal, characteristic.subscribeAsync());
  return (async function* () {
    try {
      for await (const [bytes] of events) yield bytes;
    } catch (error) {
      throw signal.reason ?? error;
    }
  })();
}
