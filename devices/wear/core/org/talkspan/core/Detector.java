package org.talkspan.core;

import java.io.IOException;

/**
 * Runs the pipeline on the watch, and restarts it if it dies. The runtime requests up to a second at a time, at the rate
 * that its gate commands, so the microphone is open only while the runtime is working and asks for it.
 */
final class Detector extends Worker {
  private static final int START_TIMEOUT_MS = 120000;
  private static final int REQUEST_TIMEOUT_MS = 30000;
  private static final int POLL_MS = 100;
  private static final int FIRST_RETRY_MS = 1000;
  private static final int MAX_RETRY_MS = 60000;
  /** A larger step of the wall clock starts a new run, because a run maps its timeline to clock time once. */
  private static final int MAX_CLOCK_STEP_MS = 2000;
  /** Enough to reach back past the last complete window. */
  private static final int HISTORY_EVENT_COUNT = 200;
  private static final int BLOCKS_PER_SECOND = 10;

  private static final int FLAG_CONTEXT_CLOSED = 1;
  private static final int FLAG_NEEDS_WIFI = 2;
  private static final byte IDLE_GATED = 0;
  private static final byte IDLE_MUTED = 1;

  private final Controller controller;
  private final Watch watch;
  private final String settings;
  private volatile boolean isStopRequested;
  private volatile boolean areContextGatesOpen;
  private volatile Microphone microphone;
  private volatile boolean claimsMicrophone;
  private boolean hasMicrophoneFailed;
  private boolean needsWifi;
  private String sentSignals;

  Detector(Controller controller, String settings) {
    super("detector");
    this.controller = controller;
    this.settings = settings;
    watch = controller.watch;
    microphone = new Microphone(watch);
  }

  /** Returns once the runtime has stored its last events and the microphone is closed. */
  void stopAndWait() throws InterruptedException {
    isStopRequested = true;
    join();
  }

  boolean isMicrophoneOpen() {
    return microphone.isOpen();
  }

  /** True from before the microphone opens until after it has closed, and so also during a change of rate. */
  boolean claimsMicrophone() {
    return claimsMicrophone;
  }

  /** False also while the runtime is not answering. */
  boolean areContextGatesOpen() {
    return areContextGatesOpen;
  }

  @Override void work() throws InterruptedException {
    for (long retryMs = FIRST_RETRY_MS; shouldRun(); ) {
      long startMs = watch.getElapsedMs();
      try (RuntimeProcess runtime = new RuntimeProcess(controller)) {
        serveRuntime(runtime);
      } catch (IOException error) {
        controller.setProblem("detection stopped and will restart: " + error.getMessage());
        if (watch.getElapsedMs() - startMs > MAX_RETRY_MS) retryMs = FIRST_RETRY_MS;
        for (long waitedMs = 0; waitedMs < retryMs && shouldRun(); waitedMs += POLL_MS) watch.sleep(POLL_MS);
        retryMs = Math.min(2 * retryMs, MAX_RETRY_MS);
      }
    }
  }

  private boolean shouldRun() {
    return !isStopRequested && !controller.isPaused();
  }

  private void serveRuntime(RuntimeProcess runtime) throws IOException, InterruptedException {
    if (takeRequest(runtime, Frame.READY, START_TIMEOUT_MS) == null) return;
    controller.setProblem(null);
    for (StoredEvent event : controller.store.readLast(HISTORY_EVENT_COUNT)) runtime.send(new Frame(Frame.HISTORY, event.json));

    microphone = new Microphone(watch);
    long bootTimeMs = watch.getUnixTimeMs() - watch.getElapsedMs();
    String timeZoneId = watch.getTimeZone().getID();
    runtime.send(new Frame(Frame.SIGNALS, sentSignals = formatSignals()));
    runtime.send(new Frame(Frame.START, new JsonObject().put("source", "watch:" + controller.id).put("timezone", timeZoneId)
        .put("nowMs", watch.getUnixTimeMs()).put("settings", settings).toString()));
    try {
      for (Frame request; (request = takeRequest(runtime, Frame.CAPTURE, REQUEST_TIMEOUT_MS)) != null; ) {
        long clockStepMs = Math.abs(watch.getUnixTimeMs() - watch.getElapsedMs() - bootTimeMs);
        if (clockStepMs > MAX_CLOCK_STEP_MS || !timeZoneId.equals(watch.getTimeZone().getID())) break;
        long flags = request.getUnsigned(3, 1);
        areContextGatesOpen = (flags & FLAG_CONTEXT_CLOSED) == 0;
        needsWifi = (flags & FLAG_NEEDS_WIFI) != 0;
        Frame reply = capture(Microphone.validateRate(request.getUnsigned(0, 2)), (int) request.getUnsigned(2, 1));
        String signals = formatSignals();
        if (!signals.equals(sentSignals)) runtime.send(new Frame(Frame.SIGNALS, sentSignals = signals));
        runtime.send(reply);
      }
    } finally {
      closeMicrophone();
    }

    runtime.send(new Frame(Frame.STOP, ""));
    for (Frame last = null; last != RuntimeProcess.EXITED; ) {
      last = runtime.pollRequest(REQUEST_TIMEOUT_MS);
      if (last == null) throw new IOException("the runtime did not exit within " + REQUEST_TIMEOUT_MS + " ms");
    }
  }

  /** Returns null if the detector should stop. */
  private Frame takeRequest(RuntimeProcess runtime, int expectedType, int timeoutMs) throws IOException, InterruptedException {
    for (int waitedMs = 0; shouldRun(); waitedMs += POLL_MS) {
      if (waitedMs >= timeoutMs) throw new IOException("the runtime sent no request for " + timeoutMs + " ms");
      if (waitedMs >= Microphone.MAX_LAG_MS) closeMicrophone();
      Frame request = runtime.pollRequest(POLL_MS);
      if (request == null) continue;
      if (request == RuntimeProcess.EXITED) throw new IOException(runtime.getLastError());
      if (request.type != expectedType) throw new IOException("expected frame type " + expectedType + ", got " + request.type);
      return request;
    }
    return null;
  }

  private Frame capture(int rate, int blockCount) throws InterruptedException {
    if (rate == Microphone.CLOSED) return skipBlocks(blockCount, IDLE_GATED);
    // A session starts streaming and then checks the claim. This does the reverse, so at least one sees the other.
    if (!controller.isStreaming()) claimsMicrophone = true;
    if (!claimsMicrophone || controller.isStreaming()) return skipBlocks(1, IDLE_GATED);
    try {
      Frame audio = recordBlocks(rate, blockCount);
      if (hasMicrophoneFailed) controller.setProblem(null);
      hasMicrophoneFailed = false;
      return audio;
    } catch (IOException error) {
      hasMicrophoneFailed = true;
      controller.setProblem(error.getMessage());
      return skipBlocks(BLOCKS_PER_SECOND, IDLE_MUTED);
    }
  }

  /** Ends early, so that the runtime need not wake for every block, and a gate or a pause still applies after one. */
  private Frame recordBlocks(int rate, int maxBlockCount) throws IOException {
    Frame audio = microphone.readBlock(rate, Codec.PCM);
    for (int count = 1; count < maxBlockCount; count++) {
      if (!shouldRun() || controller.isStreaming() || microphone.isLagging() || !formatSignals().equals(sentSignals)) break;
      audio = Codec.PCM.append(audio, microphone.readSamples());
    }
    return audio;
  }

  private Frame skipBlocks(int blockCount, byte reason) throws InterruptedException {
    releaseMicrophone();
    return new Frame(Frame.IDLE, Frame.putUnsigned48(Frame.allocate(7), microphone.skipBlocks(blockCount)).put(reason).array());
  }

  private void closeMicrophone() {
    areContextGatesOpen = false;
    releaseMicrophone();
  }

  private void releaseMicrophone() {
    microphone.close();
    claimsMicrophone = false;
  }

  private String formatSignals() {
    int utcOffsetMs = watch.getTimeZone().getOffset(watch.getUnixTimeMs());
    return watch.readSignals(needsWifi).toJson().put("utcOffsetMs", utcOffsetMs).toString();
  }
}
