package org.talkspan.core;

import java.io.IOException;

/** Reads 100 ms blocks at a requested rate, and gives each its position on a 100 ms grid that starts at construction. */
final class Microphone {
  static final int CLOSED = 0;
  /** Less than the recorder's buffer, so that an overrun always appears as a jump in position. */
  static final int MAX_LAG_MS = 1000 * (Watch.Recorder.BUFFER_SECONDS - 1);

  private static final int PROBE_RATE = 4000;
  private static final int FULL_RATE = 16000;
  private static final int BLOCK_MS = 100;
  private static final int BLOCK_SAMPLES = FULL_RATE * BLOCK_MS / 1000;

  private final Watch watch;
  private final long originMs;
  private volatile Watch.Recorder recorder;
  private int rate;
  private int decimation;
  /** The index of the next block. */
  private long blockIndex;

  Microphone(Watch watch) {
    this.watch = watch;
    originMs = watch.getElapsedMs();
  }

  static int validateRate(long rate) throws IOException {
    if (rate == CLOSED || rate == PROBE_RATE || rate == FULL_RATE) return (int) rate;
    throw new IOException("expected a rate of 0, 4000 or 16000 Hz, got " + rate);
  }

  /** Blocks for up to 100 ms. The microphone opens, or reopens at {@code requestedRate}, as needed. */
  Frame readBlock(int requestedRate, Codec codec) throws IOException {
    boolean needsOpening = requestedRate != rate || isLagging();
    if (needsOpening) open(requestedRate);
    short[] samples = readSamples();
    if (needsOpening) blockIndex = Math.max(blockIndex, Math.round((double) getClockMs() / BLOCK_MS));
    return codec.encode(rate, BLOCK_SAMPLES * (blockIndex - 1), samples);
  }

  /** Returns the block that follows the last one. The microphone must be open. */
  short[] readSamples() throws IOException {
    short[] recorded = new short[decimation * rate * BLOCK_MS / 1000];
    recorder.read(recorded);
    short[] samples = new short[recorded.length / decimation];
    for (int i = 0; i < samples.length; i++) {
      samples[i] = (short) ((recorded[decimation * i] + recorded[decimation * (i + 1) - 1]) / 2);
    }
    blockIndex++;
    return samples;
  }

  /** Whether so much audio is unread that the recorder may have lost some. */
  boolean isLagging() {
    return getClockMs() - blockIndex * BLOCK_MS > MAX_LAG_MS;
  }

  /** Closes the microphone, waits until {@code blockCount} blocks have passed, and returns the position at 16 kHz. */
  long skipBlocks(int blockCount) throws InterruptedException {
    close();
    blockIndex += blockCount;
    watch.sleep(Math.max(0, blockIndex * BLOCK_MS - getClockMs()));
    blockIndex = Math.max(blockIndex, getClockMs() / BLOCK_MS);
    return BLOCK_SAMPLES * blockIndex;
  }

  /** Any thread may call this. */
  boolean isOpen() {
    return recorder != null;
  }

  void close() {
    if (recorder != null) recorder.close();
    recorder = null;
    rate = CLOSED;
  }

  private void open(int requestedRate) throws IOException {
    close();
    try {
      recorder = watch.openRecorder(requestedRate);
      decimation = 1;
    } catch (IOException unsupported) {
      // Android requires 8 kHz of every device, but not 4 kHz.
      if (requestedRate != PROBE_RATE) throw unsupported;
      recorder = watch.openRecorder(2 * PROBE_RATE);
      decimation = 2;
    }
    rate = requestedRate;
  }

  private long getClockMs() {
    return watch.getElapsedMs() - originMs;
  }
}
