package org.talkspan.core;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The keys of the paired hosts, and the wearer's part in adding one. */
public final class Pairing {
  static final int KEY_BYTES = 32;
  static final int APPROVAL_TIMEOUT_MS = 60000;
  private static final long WINDOW_NANOSECONDS = 120L * 1000000000;
  /** Pairing one more host removes the oldest. */
  private static final int MAX_KEY_COUNT = 8;

  private final File file;
  private List<byte[]> keys = new ArrayList<byte[]>();
  private Long windowStartNanoseconds;
  private String code;
  private Boolean isApproved;

  Pairing(File file) throws IOException {
    this.file = file;
    byte[] bytes = Storage.readFile(file);
    for (int end = KEY_BYTES; end <= bytes.length; end += KEY_BYTES) keys.add(Arrays.copyOfRange(bytes, end - KEY_BYTES, end));
  }

  /** Allows one pairing attempt in the next two minutes. */
  public synchronized void openWindow() {
    windowStartNanoseconds = System.nanoTime();
  }

  public synchronized boolean isWindowOpen() {
    return windowStartNanoseconds != null && System.nanoTime() - windowStartNanoseconds < WINDOW_NANOSECONDS;
  }

  /** Returns the six digits that the wearer must compare with the host's, or null if no host is waiting. */
  public synchronized String getCode() {
    return code;
  }

  /** Gives the wearer's decision. It is ignored unless {@code shownCode} is still the current code. */
  public synchronized void answer(String shownCode, boolean approves) {
    if (shownCode.equals(code)) isApproved = approves;
    notifyAll();
  }

  public synchronized int getHostCount() {
    return keys.size();
  }

  synchronized List<byte[]> getKeys() {
    return keys;
  }

  /** Uses up the window. With unlimited attempts, a peer in the middle could retry until the two codes are equal. */
  synchronized void beginAttempt() throws IOException {
    if (!isWindowOpen() || code != null) throw new IOException("a host asked to pair while the pairing window was closed");
    windowStartNanoseconds = null;
  }

  /** Shows {@code attemptCode}, and stores {@code key} if the wearer approves in time. */
  synchronized void requestApproval(String attemptCode, byte[] key) throws IOException, InterruptedException {
    code = attemptCode;
    isApproved = null;
    try {
      long startNanoseconds = System.nanoTime();
      while (isApproved == null && (System.nanoTime() - startNanoseconds) / 1000000 < APPROVAL_TIMEOUT_MS) wait(1000);
      if (!Boolean.TRUE.equals(isApproved)) throw new IOException("the wearer did not approve the pairing");
    } finally {
      code = null;
    }
    List<byte[]> updatedKeys = new ArrayList<byte[]>(keys.subList(keys.size() < MAX_KEY_COUNT ? 0 : 1, keys.size()));
    updatedKeys.add(key);
    saveKeys(updatedKeys);
  }

  synchronized void deleteKeys() throws IOException {
    saveKeys(new ArrayList<byte[]>());
  }

  private void saveKeys(List<byte[]> updatedKeys) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (byte[] key : updatedKeys) bytes.write(key);
    Storage.writeFileAtomically(file, bytes.toByteArray());
    keys = updatedKeys;
  }
}
