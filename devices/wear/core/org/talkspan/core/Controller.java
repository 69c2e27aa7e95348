package org.talkspan.core;

import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.security.SecureRandom;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.atomic.AtomicReference;

/**
 * The app without Android: it owns the stored state, runs the detector and serves hosts. Getters never block. Methods
 * that throw InterruptedException wait for the runtime to exit, so the UI thread must not call them.
 */
public final class Controller {
  public static final long MAX_STORE_BYTES = 64L << 20;
  /** More than a day produces. */
  private static final int SUMMARY_EVENT_COUNT = 30000;
  private static final int ID_BYTES = 6;

  /** Random, and created with the app's data. */
  public final String id;
  public final Pairing pairing;
  final Watch watch;
  final EventStore store;
  final Summary summary = new Summary();

  private final File settingsFile;
  private final File pausedFile;
  private final Set<Session> sessions = new CopyOnWriteArraySet<Session>();
  private final AtomicReference<Session> streamingSession = new AtomicReference<Session>();
  /** The gate settings as JSON, which only the runtime interprets. It is empty until a host sets them. */
  private volatile String settings;
  private volatile boolean isStarted;
  private volatile boolean isPaused;
  private volatile String problem;
  private volatile Detector detector;

  /** {@code directory} must be private to the app. */
  public Controller(Watch watch, File directory, long maxStoreBytes) throws IOException {
    this.watch = watch;
    store = new EventStore(new File(directory, "events"), maxStoreBytes);
    pairing = new Pairing(new File(directory, "host-keys"));
    id = loadOrCreateId(new File(directory, "id"));
    settingsFile = new File(directory, "settings.json");
    pausedFile = new File(directory, "paused");
    settings = new String(Storage.readFile(settingsFile), StandardCharsets.UTF_8);
    isPaused = pausedFile.exists();
    for (StoredEvent event : store.readLast(SUMMARY_EVENT_COUNT)) summary.add(event);
  }

  /** Starts or stops detection and the service to hosts. */
  public synchronized void setStarted(boolean shouldStart) throws InterruptedException {
    isStarted = shouldStart;
    if (!shouldStart) closeSessions();
    stopDetector();
    startDetector();
  }

  /** A pause closes the microphone for detection and for streaming, and persists. Hosts can still fetch events. */
  public synchronized void setPaused(boolean shouldPause) throws IOException, InterruptedException {
    if (shouldPause) isPaused = true;
    stopDetector();
    if (shouldPause) Storage.writeFileAtomically(pausedFile, new byte[0]);
    else Storage.deleteFile(pausedFile);
    isPaused = shouldPause;
    startDetector();
  }

  /** Deletes every stored event, and what the runtime holds of the current run. */
  public synchronized void deleteEvents() throws IOException, InterruptedException {
    stopDetector();
    try {
      store.clear();
      summary.clear();
    } finally {
      startDetector();
    }
  }

  /** Deletes every host's key, and disconnects all hosts. */
  public void forgetHosts() throws IOException {
    pairing.deleteKeys();
    closeSessions();
  }

  /** Serves a host that the transport has authenticated, such as adb. It returns when the link has closed. */
  public void serveTrustedLink(InputStream input, OutputStream output, Closeable link) throws IOException {
    serveSession(input, output, link, Codec.PCM);
  }

  /** Serves a Bluetooth peer if it proves that it is paired. It returns when the link has closed. */
  public void serveBluetoothLink(InputStream input, OutputStream output, Closeable link) throws IOException {
    try (Closeable closedOnExit = link) {
      SecureChannel channel = Handshake.accept(input, output, link, pairing);
      serveSession(channel.input, channel.output, link, Codec.MU_LAW);
    }
  }

  public boolean isStarted() {
    return isStarted;
  }

  public boolean isPaused() {
    return isPaused;
  }

  public boolean isStreaming() {
    return streamingSession.get() != null;
  }

  public boolean hasHosts() {
    return !sessions.isEmpty();
  }

  public boolean isMicrophoneOpen() {
    Session session = streamingSession.get();
    Detector current = detector;
    return current != null && current.isMicrophoneOpen() || session != null && session.microphone.isOpen();
  }

  public boolean isInConversation() {
    return detector != null && summary.isInConversation();
  }

  public double getSecondsToday() {
    return summary.getSecondsToday(watch);
  }

  /** Returns why the watch cannot detect, or null. */
  public String getProblem() {
    return problem;
  }

  void setProblem(String text) {
    if (text == null ? problem == null : text.equals(problem)) return;
    problem = text;
    if (text != null) watch.logWarning(text);
    watch.onStateChanged();
  }

  synchronized void configure(String json) throws IOException, InterruptedException {
    if (json.equals(settings)) return;
    Storage.writeFileAtomically(settingsFile, json.getBytes(StandardCharsets.UTF_8));
    stopDetector();
    settings = json;
    startDetector();
  }

  String formatStatus() {
    return new JsonObject().put("id", id).put("paused", isPaused).put("microphoneOpen", isMicrophoneOpen())
        .put("streaming", isStreaming()).put("inConversation", isInConversation()).put("secondsToday", getSecondsToday())
        .put("lastSequence", store.getLastSequence()).put("problem", problem).put("settings", settings).toString();
  }

  void storeEvents(List<String> batch) throws IOException {
    List<StoredEvent> events;
    synchronized (store) {
      events = store.append(batch);
      for (StoredEvent event : events) summary.add(event);
    }
    for (StoredEvent event : events) watch.publishEvent(event.json);
  }

  /** Makes {@code session} the one that streams audio, unless another does. It returns why it may not record, or null. */
  String requestMicrophone(Session session) {
    if (streamingSession.compareAndSet(null, session)) watch.onStateChanged();
    if (streamingSession.get() != session) return "the watch is streaming to another host";
    if (isPaused) return "the wearer has paused the watch";
    Detector current = detector;
    // The runtime evaluates the gates, so while it is not running, any stored gate counts as closed.
    boolean hasSettings = !settings.isEmpty() && !settings.equals("{}");
    boolean isGated = hasSettings && (current == null || !current.areContextGatesOpen());
    return isGated ? "a gate that is stored on the watch is closed" : null;
  }

  boolean isMicrophoneClaimedByDetector() {
    Detector current = detector;
    return current != null && current.claimsMicrophone();
  }

  private void serveSession(InputStream input, OutputStream output, Closeable link, Codec codec) throws IOException {
    Session session = new Session(this, input, output, codec);
    sessions.add(session);
    try (Closeable closedOnExit = link) {
      watch.onStateChanged();
      if (isStarted) session.run();
    } finally {
      sessions.remove(session);
      streamingSession.compareAndSet(session, null);
      watch.onStateChanged();
    }
  }

  private void closeSessions() {
    for (Session session : sessions) session.close();
  }

  private void stopDetector() throws InterruptedException {
    if (detector != null) detector.stopAndWait();
    detector = null;
    setProblem(null);
  }

  private void startDetector() {
    if (isStarted && !isPaused) (detector = new Detector(this, settings)).start();
    watch.onStateChanged();
  }

  private static String loadOrCreateId(File file) throws IOException {
    byte[] bytes = Storage.readFile(file);
    if (bytes.length != ID_BYTES) {
      new SecureRandom().nextBytes(bytes = new byte[ID_BYTES]);
      Storage.writeFileAtomically(file, bytes);
    }
    StringBuilder hex = new StringBuilder();
    for (byte value : bytes) hex.append(String.format("%02x", value));
    return hex.toString();
  }
}
