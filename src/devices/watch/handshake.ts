// The host's side of the Bluetooth handshake: ephemeral ECDH on P-256, authenticated by a key from pairing, and then
// AES-256-GCM. docs/watch-protocol.md specifies it.
import * as crypto from 'node:crypto';
import { ByteReader } from '../../recordings/decoding/byte-reader.ts';
import { Unavailable } from '../link.ts';
import { encodeFrame, FRAME_TYPES, readFrame, type Duplex } from './frames.ts';

const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const MAX_RECORD_BYTES = 4_096;
const NO_KEY = Buffer.alloc(KEY_BYTES);

/** The watch holds none of the host's keys. */
export class NotPairedError extends Error {
  /** Whether the wearer has pressed Pair. */
  readonly isReadyToPair: boolean;

  constructor(isReadyToPair: boolean) {
    super('the watch is not paired with this computer; press Pair on the watch, and run "talkspan watch pair"');
    this.isReadyToPair = isReadyToPair;
  }
}

/** An encrypted connection, and the key that authenticated it. */
export interface SecureConnection extends Duplex {
  pairingKey: Buffer;
}

/**
 * Authenticates a watch that was paired earlier.
 *
 * @param pairingKeys - The keys of the watches to accept.
 * @throws {@link NotPairedError} if the watch has none of them.
 */
export async function resumePairing(link: Duplex, pairingKeys: readonly Buffer[]): Promise<SecureConnection> {
  const handshake = new Handshake(link);
  await handshake.exchangeKeys(false);
  return handshake.exchangeProofs(pairingKeys);
}

/**
 * Makes a new key with a watch whose wearer has pressed Pair, and waits for the wearer to approve.
 *
 * @param onCode - Receives the six digits that the wearer must see on the watch.
 * @throws {@link NotPairedError} if the wearer has not pressed Pair.
 */
export async function createPairing(link: Duplex, onCode: (code: string) => void): Promise<SecureConnection> {
  const handshake = new Handshake(link);
  await handshake.exchangeKeys(true);
  onCode(String(handshake.deriveKey(NO_KEY, 'code').readUInt32BE(0) % 1e6).padStart(6, '0'));
  return handshake.exchangeProofs([handshake.deriveKey(NO_KEY, 'pairing key')]).catch((cause: unknown) => {
    throw new Error('the pairing was not allowed on the watch', { cause });
  });
}

class Handshake {
  private readonly reader: ByteReader;
  private readonly send: Duplex['send'];
  private isReadyToPair = false;
  private sharedSecret!: Buffer;
  private transcriptHash!: Buffer;

  constructor({ incoming, send }: Duplex) {
    this.reader = new ByteReader(incoming);
    this.send = send;
  }

  async exchangeKeys(isPairing: boolean): Promise<void> {
    const commitment = await this.readBody('commitment');
    this.isReadyToPair = commitment[0] === 1;
    if (isPairing && !this.isReadyToPair) throw new NotPairedError(false);

    const { publicKey, privateKey } = crypto.generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const hostBody = Buffer.concat([Buffer.of(Number(isPairing)), publicKey.export({ type: 'spki', format: 'der' })]);
    this.send(encodeFrame(FRAME_TYPES.hostKey, hostBody));
    const watchKey = await this.readBody('watchKey');
    if (!crypto.hash('sha256', watchKey, 'buffer').equals(commitment.subarray(1))) {
      throw new Error("the watch's public key does not match its commitment");
    }
    const watchPublicKey = crypto.createPublicKey({ key: watchKey, type: 'spki', format: 'der' });
    this.sharedSecret = crypto.diffieHellman({ privateKey, publicKey: watchPublicKey });
    this.transcriptHash = crypto.hash('sha256', Buffer.concat([commitment, hostBody, watchKey]), 'buffer');
  }

  async exchangeProofs(pairingKeys: readonly Buffer[]): Promise<SecureConnection> {
    const body = await this.readBody('watchProofs');
    const proofs = Array.from({ length: body.length / KEY_BYTES }, (_, i) =>
      body.subarray(i * KEY_BYTES, (i + 1) * KEY_BYTES),
    );
    const pairingKey = pairingKeys.find((key) => {
      const expected = this.deriveKey(key, 'watch proof');
      return proofs.some((proof) => crypto.timingSafeEqual(proof, expected));
    });
    if (!pairingKey) throw new NotPairedError(this.isReadyToPair);
    this.send(encodeFrame(FRAME_TYPES.hostProof, this.deriveKey(pairingKey, 'host proof')));
    return {
      pairingKey,
      incoming: decryptRecords(this.reader, this.deriveKey(pairingKey, 'watch to host')),
      send: createRecordSender(this.send, this.deriveKey(pairingKey, 'host to watch')),
    };
  }

  deriveKey(salt: Buffer, label: string): Buffer {
    const info = Buffer.concat([Buffer.from(`talkspan ${label}`), this.transcriptHash]);
    return Buffer.from(crypto.hkdfSync('sha256', this.sharedSecret, salt, info, KEY_BYTES));
  }

  private async readBody(typeName: keyof typeof FRAME_TYPES): Promise<Buffer> {
    const frame = await readFrame(this.reader);
    if (!frame) throw new Error('the watch closed the connection during the handshake');
    if (frame.type === FRAME_TYPES.signals) {
      throw new Unavailable("the watch app is from a release that cannot pair; install this release's app");
    }
    if (frame.type !== FRAME_TYPES[typeName]) throw new Error(`expected a ${typeName} frame, got type ${frame.type}`);
    return frame.body;
  }
}

function createNonce(recordIndex: number): Buffer {
  const nonce = Buffer.alloc(NONCE_BYTES);
  nonce.writeUIntLE(recordIndex, 0, 6);
  return nonce;
}

function createRecordSender(send: Duplex['send'], key: Buffer): Duplex['send'] {
  let recordCount = 0;
  return (bytes) => {
    for (let offset = 0; offset < bytes.length; offset += MAX_RECORD_BYTES) {
      const cipher = crypto.createCipheriv('aes-256-gcm', key, createNonce(recordCount++));
      const ciphertext = cipher.update(bytes.subarray(offset, offset + MAX_RECORD_BYTES));
      send(encodeFrame(FRAME_TYPES.ciphertext, Buffer.concat([ciphertext, cipher.final(), cipher.getAuthTag()])));
    }
  };
}

async function* decryptRecords(reader: ByteReader, key: Buffer): AsyncGenerator<Buffer> {
  for (let recordIndex = 0, frame; (frame = await readFrame(reader)); recordIndex++) {
    const decipher = crypto.createDecipheriv('aes-256-gcm', key, createNonce(recordIndex), {
      authTagLength: TAG_BYTES,
    });
    let plaintext: Buffer;
    try {
      decipher.setAuthTag(frame.body.subarray(-TAG_BYTES));
      plaintext = Buffer.concat([decipher.update(frame.body.subarray(0, -TAG_BYTES)), decipher.final()]);
    } catch (cause) {
      throw new Error(`Bluetooth record ${recordIndex} failed authentication`, { cause });
    }
    yield plaintext;
  }
}
