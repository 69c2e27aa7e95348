package org.talkspan.core;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.security.GeneralSecurityException;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** A pair of byte streams under AES-256-GCM. Each direction has its own key, and numbers its records as the nonce. */
final class SecureChannel {
  private static final int MAX_RECORD_BYTES = 4096;

  final InputStream input;
  final OutputStream output;

  SecureChannel(final InputStream rawInput, byte[] inputKey, final OutputStream rawOutput, byte[] outputKey) {
    final RecordCipher decryption = new RecordCipher(Cipher.DECRYPT_MODE, inputKey);
    final RecordCipher encryption = new RecordCipher(Cipher.ENCRYPT_MODE, outputKey);
    input = new InputStream() {
      private InputStream record = new ByteArrayInputStream(new byte[0]);

      @Override public int read() throws IOException {
        while (record.available() == 0) {
          byte[] ciphertext = Frame.read(rawInput, Frame.CIPHERTEXT).body;
          record = new ByteArrayInputStream(decryption.transform(ciphertext, 0, ciphertext.length));
        }
        return record.read();
      }

      /** The inherited method would swallow an authentication failure after the first byte. */
      @Override public int read(byte[] bytes, int offset, int length) throws IOException {
        if (length > 0) bytes[offset] = (byte) read();
        return Math.min(length, 1);
      }
    };
    output = new OutputStream() {
      @Override public void write(int value) throws IOException {
        write(new byte[] {(byte) value});
      }

      @Override public void write(byte[] bytes, int offset, int length) throws IOException {
        for (int index = 0; index < length; index += MAX_RECORD_BYTES) {
          int count = Math.min(length - index, MAX_RECORD_BYTES);
          new Frame(Frame.CIPHERTEXT, encryption.transform(bytes, offset + index, count)).write(rawOutput);
        }
      }
    };
  }

  private static final class RecordCipher {
    private static final int NONCE_BYTES = 12;
    private static final int TAG_BITS = 128;

    private final int mode;
    private final SecretKeySpec key;
    private long recordCount;

    RecordCipher(int mode, byte[] key) {
      this.mode = mode;
      this.key = new SecretKeySpec(key, "AES");
    }

    synchronized byte[] transform(byte[] bytes, int offset, int length) throws IOException {
      if (mode == Cipher.DECRYPT_MODE && length < TAG_BITS / 8) throw new IOException("a record has only " + length + " bytes");
      try {
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(mode, key, new GCMParameterSpec(TAG_BITS, Frame.allocate(NONCE_BYTES).putLong(recordCount++).array()));
        return cipher.doFinal(bytes, offset, length);
      } catch (GeneralSecurityException error) {
        throw new IOException("AES-GCM failed on record " + (recordCount - 1), error);
      }
    }
  }
}
