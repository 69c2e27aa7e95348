package org.talkspan.core;

import java.nio.ByteBuffer;

/** The encoding of audio frames. */
enum Codec {
  PCM(Frame.PCM, 2),
  MU_LAW(Frame.MU_LAW, 1);

  private static final int HEADER_BYTES = 8;

  private final int frameType;
  private final int bytesPerSample;

  Codec(int frameType, int bytesPerSample) {
    this.frameType = frameType;
    this.bytesPerSample = bytesPerSample;
  }

  /** {@code startSample} is counted at 16 kHz, whatever {@code rate} is. */
  Frame encode(int rate, long startSample, short[] samples) {
    ByteBuffer header = Frame.putUnsigned48(Frame.allocate(HEADER_BYTES).putShort((short) rate), startSample);
    return append(new Frame(frameType, header.array()), samples);
  }

  /** Returns a frame of this codec with {@code samples} added at its end. */
  Frame append(Frame audio, short[] samples) {
    ByteBuffer body = Frame.allocate(audio.body.length + bytesPerSample * samples.length).put(audio.body);
    for (short sample : samples) {
      if (this == PCM) body.putShort(sample);
      else body.put(encodeMuLaw(sample));
    }
    return new Frame(frameType, body.array());
  }

  /** ITU-T G.711. */
  private static byte encodeMuLaw(short sample) {
    int magnitude = Math.min(Math.abs((int) sample), 32635) + 132;
    int exponent = 24 - Integer.numberOfLeadingZeros(magnitude);
    return (byte) ~((sample < 0 ? 128 : 0) | exponent << 4 | (magnitude >> (exponent + 3) & 15));
  }
}
