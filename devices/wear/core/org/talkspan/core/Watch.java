package org.talkspan.core;

import java.io.IOException;
import java.util.TimeZone;

/** What the core needs from the device. The app implements it with Android, and the tests with a WAV file. */
public interface Watch {
  /** Opens the microphone for 16-bit mono. It throws if the device cannot record at {@code rate} Hz. */
  Recorder openRecorder(int rate) throws IOException;

  /** Returns the current readings. Wi-Fi scans cost power, so they run only while a caller passes true. */
  Signals readSignals(boolean needsWifi);

  /** A monotonic clock that also advances while the device is suspended. */
  long getElapsedMs();

  /** Waits for {@code durationMs} on the clock of {@link #getElapsedMs}. */
  void sleep(long durationMs) throws InterruptedException;

  long getUnixTimeMs();

  TimeZone getTimeZone();

  /** Starts Bare on the bundled pipeline. */
  Process startRuntime() throws IOException;

  /** Offers a stored event to other apps. */
  void publishEvent(String json);

  /** Called when detection or streaming starts or stops, a host connects or leaves, or the problem changes. */
  void onStateChanged();

  void logWarning(String message);

  interface Recorder {
    /** The device must buffer this much unread audio. */
    int BUFFER_SECONDS = 4;

    /** Blocks until {@code samples} is full. */
    void read(short[] samples) throws IOException;

    /** Releases the microphone. */
    void close();
  }
}
