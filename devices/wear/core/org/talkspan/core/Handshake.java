package org.talkspan.core;

import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.MessageDigest;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.X509EncodedKeySpec;
import java.util.Arrays;
import java.util.Locale;
import javax.crypto.KeyAgreement;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * The watch's side of the Bluetooth handshake: ephemeral ECDH on P-256, authenticated by a key from pairing. Pairing is
 * a numeric comparison with a commitment. docs/watch-protocol.md specifies both.
 */
final class Handshake {
  private static final int TIMEOUT_MS = 15000;
  private static final byte[] NO_KEY = new byte[Pairing.KEY_BYTES];

  private final InputStream input;
  private final OutputStream output;
  private final Pairing pairing;
  private volatile boolean isPairing;
  private byte[] sharedSecret;
  private byte[] transcriptHash;

  private Handshake(InputStream input, OutputStream output, Pairing pairing) {
    this.input = input;
    this.output = output;
    this.pairing = pairing;
  }

  /** Returns a channel to a paired host. It throws for any other peer, and closes {@code link} if the peer stalls. */
  static SecureChannel accept(InputStream input, OutputStream output, final Closeable link, Pairing pairing) throws IOException {
    final Handshake handshake = new Handshake(input, output, pairing);
    Thread timeout = new Worker("handshake-timeout") {
      @Override void work() throws IOException, InterruptedException {
        Thread.sleep(TIMEOUT_MS);
        if (handshake.isPairing) Thread.sleep(Pairing.APPROVAL_TIMEOUT_MS);
        link.close();
      }
    };
    timeout.start();
    try {
      handshake.exchangeKeys();
      if (handshake.isPairing) handshake.pairHost();
      return handshake.exchangeProofs();
    } catch (GeneralSecurityException | IllegalStateException error) {
      throw new IOException("the handshake failed: " + error, error);
    } catch (InterruptedException stopped) {
      throw new InterruptedIOException();
    } finally {
      timeout.interrupt();
    }
  }

  private void exchangeKeys() throws IOException, GeneralSecurityException {
    KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
    generator.initialize(new ECGenParameterSpec("secp256r1"));
    KeyPair keyPair = generator.generateKeyPair();
    byte[] watchKey = keyPair.getPublic().getEncoded();

    MessageDigest sha256 = MessageDigest.getInstance("SHA-256");
    byte[] keyHash = sha256.digest(watchKey);
    byte[] commitment = Frame.allocate(1 + keyHash.length).put((byte) (pairing.isWindowOpen() ? 1 : 0)).put(keyHash).array();
    new Frame(Frame.COMMITMENT, commitment).write(output);
    Frame hostFrame = Frame.read(input, Frame.HOST_KEY);
    isPairing = hostFrame.getUnsigned(0, 1) == 1;
    // The host can compute the code as soon as it has the watch's key, so the attempt counts from here.
    if (isPairing) pairing.beginAttempt();
    new Frame(Frame.WATCH_KEY, watchKey).write(output);

    X509EncodedKeySpec hostKey = new X509EncodedKeySpec(Arrays.copyOfRange(hostFrame.body, 1, hostFrame.body.length));
    KeyAgreement agreement = KeyAgreement.getInstance("ECDH");
    agreement.init(keyPair.getPrivate());
    agreement.doPhase(KeyFactory.getInstance("EC").generatePublic(hostKey), true);
    sharedSecret = agreement.generateSecret();
    sha256.update(commitment);
    sha256.update(hostFrame.body);
    transcriptHash = sha256.digest(watchKey);
  }

  private void pairHost() throws IOException, GeneralSecurityException, InterruptedException {
    long code = (ByteBuffer.wrap(deriveKey(NO_KEY, "code")).getInt() & 0xffffffffL) % 1000000;
    pairing.requestApproval(String.format(Locale.ROOT, "%06d", code), deriveKey(NO_KEY, "pairing key"));
  }

  private SecureChannel exchangeProofs() throws IOException, GeneralSecurityException {
    ByteArrayOutputStream proofs = new ByteArrayOutputStream();
    for (byte[] key : pairing.getKeys()) proofs.write(deriveKey(key, "watch proof"));
    new Frame(Frame.WATCH_PROOFS, proofs.toByteArray()).write(output);

    byte[] hostProof = Frame.read(input, Frame.HOST_PROOF).body;
    for (byte[] key : pairing.getKeys()) {
      if (!MessageDigest.isEqual(hostProof, deriveKey(key, "host proof"))) continue;
      return new SecureChannel(input, deriveKey(key, "host to watch"), output, deriveKey(key, "watch to host"));
    }
    throw new IOException("the host is not paired");
  }

  /** HKDF-SHA256 (RFC 5869) of the shared secret, for one 32-byte block. Android has no HKDF class. */
  private byte[] deriveKey(byte[] salt, String label) throws GeneralSecurityException {
    Mac hmac = Mac.getInstance("HmacSHA256");
    hmac.init(new SecretKeySpec(salt, "HmacSHA256"));
    hmac.init(new SecretKeySpec(hmac.doFinal(sharedSecret), "HmacSHA256"));
    hmac.update(("talkspan " + label).getBytes(StandardCharsets.US_ASCII));
    hmac.update(transcriptHash);
    return hmac.doFinal(new byte[] {1});
  }
}
