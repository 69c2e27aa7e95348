package org.talkspan.core;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

/** One message to or from a host or the runtime. docs/watch-protocol.md specifies each type. */
final class Frame {
  static final int LEASE = 1;
  static final int SIGNALS = 2;
  static final int PCM = 3;
  static final int MU_LAW = 4;
  static final int SUBSCRIBE = 5;
  static final int EVENTS = 6;
  static final int CONFIGURE = 7;
  static final int GET_STATUS = 8;
  static final int STATUS = 9;
  static final int CAUGHT_UP = 10;

  static final int COMMITMENT = 16;
  static final int HOST_KEY = 17;
  static final int WATCH_KEY = 18;
  static final int WATCH_PROOFS = 19;
  static final int HOST_PROOF = 20;
  static final int CIPHERTEXT = 21;

  static final int READY = 32;
  static final int HISTORY = 33;
  static final int START = 34;
  static final int CAPTURE = 35;
  static final int IDLE = 36;
  static final int STOP = 37;
  static final int EVENT = 38;
  static final int COMMIT = 39;
  static final int PROBLEM = 40;

  private static final int HEADER_BYTES = 3;
  private static final int MAX_BODY_BYTES = 65535;

  final int type;
  final byte[] body;

  Frame(int type, byte[] body) {
    this.type = type;
    this.body = body;
  }

  Frame(int type, String text) {
    this(type, text.getBytes(StandardCharsets.UTF_8));
  }

  /** Blocks until a whole frame has arrived. It throws EOFException at the end of the stream. */
  static Frame read(InputStream input) throws IOException {
    DataInputStream data = new DataInputStream(input);
    int type = data.readUnsignedByte();
    byte[] body = new byte[data.readUnsignedByte() | data.readUnsignedByte() << 8];
    data.readFully(body);
    return new Frame(type, body);
  }

  static Frame read(InputStream input, int expectedType) throws IOException {
    Frame frame = read(input);
    if (frame.type != expectedType) throw new IOException("expected frame type " + expectedType + ", got " + frame.type);
    return frame;
  }

  /** Writes the frame in one call. Several threads may share {@code output}. */
  void write(OutputStream output) throws IOException {
    if (body.length > MAX_BODY_BYTES) throw new IOException("frame of " + body.length + " bytes exceeds " + MAX_BODY_BYTES);
    byte[] bytes = allocate(HEADER_BYTES + body.length).put((byte) type).putShort((short) body.length).put(body).array();
    synchronized (output) {
      output.write(bytes);
      output.flush();
    }
  }

  String getText() {
    return new String(body, StandardCharsets.UTF_8);
  }

  /** Reads an unsigned little-endian integer from the body. */
  long getUnsigned(int offset, int byteCount) throws IOException {
    if (offset + byteCount > body.length) throw new IOException("frame of type " + type + " has only " + body.length + " bytes");
    long value = 0;
    for (int i = byteCount - 1; i >= 0; i--) value = value << 8 | body[offset + i] & 255;
    return value;
  }

  static ByteBuffer allocate(int byteCount) {
    return ByteBuffer.allocate(byteCount).order(ByteOrder.LITTLE_ENDIAN);
  }

  static ByteBuffer putUnsigned48(ByteBuffer buffer, long value) {
    return buffer.putInt((int) value).putShort((short) (value >>> 32));
  }
}
