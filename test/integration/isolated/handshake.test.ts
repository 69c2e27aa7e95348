// The host's handshake against the app's core on a JVM, over a socket in place of Bluetooth.
import { connect } from 'node:net';
import { WatchClient } from '../../../src/devices/watch/client.ts';
import { encodeFrame, FRAME_TYPES } from '../../../src/devices/watch/frames.ts';
import { createPairing, resumePairing } from '../../../src/devices/watch/handshake.ts';
import { waitUntil } from '../../support/audio.ts';
import { startJvmWatch } from '../../support/devices.ts';

let watch;
let pairingKey;

/** `transform` can change each write of the host. */
function openLink(transform = (bytes) => bytes) {
  const socket = connect(watch.bluetoothPort, '127.0.0.1').on('error', () => {});
  const chunks = [];
  async function* readChunks() {
    for await (const chunk of socket) yield chunks[chunks.push(chunk) - 1];
  }
  function listFrameTypes() {
    const [bytes, types] = [Buffer.concat(chunks), []];
    for (let offset = 0; offset < bytes.length; offset += 3 + bytes.readUInt16LE(offset + 1)) types.push(bytes[offset]);
    return types;
  }
  return { socket, listFrameTypes, incoming: readChunks(), send: (bytes) => socket.write(transform(bytes)) };
}

const connectClient = (connection) => WatchClient.connect({ connect: async () => connection });
const flipLastBit = (type) => (bytes) => (bytes[0] === type ? Buffer.from(bytes.with(-1, bytes.at(-1) ^ 1)) : bytes);

beforeAll(async () => {
  watch = await startJvmWatch({ runtime: ['sleep', '600'] });
  await watch.send('pair');
  const link = openLink();
  const { promise: hostCode, resolve } = Promise.withResolvers();
  const pairing = createPairing(link, resolve);
  const code = await hostCode;
  await waitUntil(async () => (await watch.send('get-code')) === code);
  await watch.send(`allow ${code}`);
  ({ pairingKey } = await pairing);
  link.socket.destroy();
});

test('a paired host finds its key among others, and gets the status', async () => {
  const link = openLink();
  using client = await connectClient(await resumePairing(link, [Buffer.alloc(32, 1), pairingKey]));
  expect(await client.getStatus()).toMatchObject({ id: watch.id, streaming: false });
  link.socket.destroy();
});

test('a wrong proof gets nothing after the handshake', async () => {
  const link = openLink(flipLastBit(FRAME_TYPES.hostProof));
  await expect(connectClient(await resumePairing(link, [pairingKey]))).rejects.toThrow('closed the connection');
  expect(link.listFrameTypes()).toEqual([FRAME_TYPES.commitment, FRAME_TYPES.watchKey, FRAME_TYPES.watchProofs]);
});

test('a lease with no handshake is not served', async () => {
  const link = openLink();
  link.send(encodeFrame(FRAME_TYPES.lease, Buffer.of(128, 62, 160, 15)));
  await Array.fromAsync(link.incoming);
  expect([link.listFrameTypes(), watch.readLog('session')]).toEqual([[FRAME_TYPES.commitment], []]);
});

test('a corrupted record ends the session', async () => {
  using client = await connectClient(await resumePairing(openLink(flipLastBit(FRAME_TYPES.ciphertext)), [pairingKey]));
  await expect(client.getStatus()).rejects.toThrow('closed the connection');
});

test('one press of Pair allows one attempt, even if the host abandons it', async () => {
  await watch.send('pair');
  const link = openLink();
  await expect(createPairing(link, () => link.socket.destroy())).rejects.toThrow('not allowed');
  await expect(createPairing(openLink(), () => {})).rejects.toThrow('not paired');

  // The watch checks this too, for a host that ignores the flag in the commitment.
  const insistent = openLink((bytes) => Buffer.from(bytes.with(3, 1)));
  await expect(resumePairing(insistent, [pairingKey])).rejects.toThrow('closed the connection');
  expect(insistent.listFrameTypes()).toEqual([FRAME_TYPES.commitment]);
});
