import { execFile } from 'node:child_process';
import { connect as connectSocket, type NetConnectOpts } from 'node:net';
import { promisify } from 'node:util';
import { describeError } from '../common/errors.ts';
import { runWithTimeout } from '../common/timeout.ts';
import { ByteReader } from '../recordings/decoding/byte-reader.ts';
import { Unavailable, type DiscoveryResult, type Link } from './link.ts';
import { liveDevice, type LiveDevice } from './live.ts';
import { createWatchLink, WATCH_ABILITIES, type WatchOptions } from './watch.ts';
import type { WatchTransport } from './watch/client.ts';
import type { Duplex } from './watch/frames.ts';

const APP_SOCKET = 'localabstract:talkspan';
const DEFAULT_SERVER_PORT = 5_037;
const COMMAND_TIMEOUT_MS = 10_000;

/**
 * Returns a device that streams audio from the watch app, over USB or wireless debugging. Like adb, it obeys
 * `ADB_SERVER_SOCKET`, `ANDROID_ADB_SERVER_ADDRESS` and `ANDROID_ADB_SERVER_PORT`.
 *
 * @param serial - As `adb devices` lists it. The default is `ANDROID_SERIAL`, or else the only device that adb knows.
 */
export function adbWatch(serial?: string, options: WatchOptions = {}): LiveDevice {
  const transport = createAdbTransport(serial);
  const connect = async (signal: AbortSignal): Promise<Link> => {
    const { incoming, send } = await transport.connect(signal);
    return createWatchLink(incoming, send, options.onWarning);
  };
  return liveDevice(serial ? `adb:${serial}` : 'adb', WATCH_ABILITIES, connect, options);
}

/** Reaches the watch app through adb. `serial` is as for {@link adbWatch}. */
export function createAdbTransport(serial = process.env.ANDROID_SERIAL || undefined): WatchTransport {
  async function connect(signal: AbortSignal): Promise<Duplex> {
    const serverAddress = getServerAddress();
    await runAdb(['start-server'], signal);
    // "adb connect" exits with 0 when it fails, and only its output has the reason.
    const output = serial && /:\d+$/.test(serial) ? (await runAdb(['connect', serial], signal)).trim() : '';
    return openAppSocket(serverAddress, serial, signal, /^(already )?connected/.test(output) ? '' : output);
  }
  return { connect, close() {} };
}

/** Lists the devices that adb knows, and whether the app is running on each. */
export async function discoverAdbDevices(): Promise<DiscoveryResult> {
  try {
    const devices = [...(await runAdb(['devices'])).matchAll(/^(\S+)\t(.+?)\r?$/gm)];
    const found = await Promise.all(
      devices.map(async ([, serial, state]) => ({
        source: `adb:${serial}`,
        description: state === 'device' ? await describeAppState(serial) : state,
      })),
    );
    return { found, missing: found.length > 0 ? undefined : 'adb knows no device; pair and connect the watch' };
  } catch (error) {
    return { found: [], missing: describeError(error) };
  }
}

async function runAdb(args: string[], signal?: AbortSignal): Promise<string> {
  try {
    return (await promisify(execFile)('adb', args, { signal, timeout: COMMAND_TIMEOUT_MS })).stdout;
  } catch (cause) {
    const { code, killed, stderr } = cause as { code?: string; killed?: boolean; stderr?: string };
    if (code === 'ENOENT') throw new Unavailable('a watch needs adb, which is not on the PATH', { cause });
    const reason = killed ? `timed out after ${COMMAND_TIMEOUT_MS} ms` : stderr?.trim().split('\n').at(-1);
    throw reason ? new Error(`adb ${args[0]}: ${reason}`, { cause }) : cause;
  }
}

/** Finds adb's server from the environment, with the precedence that adb uses. */
function getServerAddress(): NetConnectOpts {
  const { ADB_SERVER_SOCKET, ANDROID_ADB_SERVER_ADDRESS, ANDROID_ADB_SERVER_PORT } = process.env;
  if (!ADB_SERVER_SOCKET) {
    const port = Number(ANDROID_ADB_SERVER_PORT || DEFAULT_SERVER_PORT);
    return { host: ANDROID_ADB_SERVER_ADDRESS || '127.0.0.1', port };
  }
  const [, host, port] = /^tcp:(?:\[?(.*?)\]?:)?(\d+)$/.exec(ADB_SERVER_SOCKET) ?? [];
  if (port) return { host: host || '127.0.0.1', port: Number(port) };
  const [, namespace, name] = /^local(filesystem|abstract|):(.+)$/.exec(ADB_SERVER_SOCKET) ?? [];
  if (name) return { path: namespace === 'abstract' ? `\0${name}` : name };
  throw new Unavailable(
    `ADB_SERVER_SOCKET is "${ADB_SERVER_SOCKET}"; expected tcp:[HOST:]PORT, localfilesystem:PATH or localabstract:NAME`,
  );
}

/**
 * Goes through adb's server directly, because a port forward would stay open to every user of this machine.
 *
 * @param connectError - The output of a failed `adb connect`, which explains a missing device better than the server.
 */
async function openAppSocket(
  serverAddress: NetConnectOpts,
  serial: string | undefined,
  signal: AbortSignal,
  connectError = '',
): Promise<Duplex> {
  const socket = connectSocket({ ...serverAddress, signal, noDelay: true }).on('error', () => {});
  const reader = new ByteReader(socket);
  /** Returns the server's reason if it rejects the request. */
  async function requestService(service: string): Promise<string | undefined> {
    socket.write(Buffer.byteLength(service).toString(16).padStart(4, '0') + service);
    if ((await reader.read(4)).toString() === 'OKAY') return undefined;
    const reasonLength = parseInt((await reader.read(4)).toString(), 16) || 0;
    return (await reader.read(reasonLength)).toString() || 'adb closed the connection';
  }

  const rejection = await requestService(serial ? `host:transport:${serial}` : 'host:transport-any');
  if (rejection?.includes('more than one')) {
    throw new Unavailable('adb knows more than one device; name one, as adb:SERIAL');
  }
  if (rejection) throw new Error((connectError || rejection).split('\n')[0]);
  if (await requestService(APP_SOCKET)) throw new Error('the talkspan app is not started on the watch');
  return { incoming: reader.stream(), send: (bytes) => socket.write(bytes) };
}

/** It requests no lease, so the microphone is not opened. */
async function describeAppState(serial: string): Promise<string> {
  const connection = new AbortController();
  try {
    const connect = (): Promise<Duplex> => openAppSocket(getServerAddress(), serial, connection.signal);
    await runWithTimeout('connecting', COMMAND_TIMEOUT_MS, connect);
    return 'the talkspan app is ready';
  } catch (error) {
    return describeError(error);
  } finally {
    connection.abort();
  }
}
