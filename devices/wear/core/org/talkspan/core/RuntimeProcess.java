package org.talkspan.core;

import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** One process of the JavaScript runtime. Its events go to the controller, and its requests wait in a queue. */
final class RuntimeProcess implements Closeable {
  /** Follows the last request, once the process has closed its output. */
  static final Frame EXITED = new Frame(Frame.STOP, "");

  private final Controller controller;
  private final Process process;
  private final BlockingQueue<Frame> requests = new LinkedBlockingQueue<Frame>();
  private boolean isClosed;
  private volatile String lastError = "the process exited";

  RuntimeProcess(Controller controller) throws IOException {
    this.controller = controller;
    process = controller.watch.startRuntime();
    new Worker("runtime-stdout") {
      @Override void work() {
        readOutput();
      }
    }.start();
    new Worker("runtime-stderr") {
      @Override void work() throws IOException {
        logErrorOutput();
      }
    }.start();
  }

  void send(Frame frame) throws IOException {
    frame.write(process.getOutputStream());
  }

  /** Returns the next request, {@link #EXITED}, or null after {@code timeoutMs}. */
  Frame pollRequest(long timeoutMs) throws InterruptedException {
    return requests.poll(timeoutMs, TimeUnit.MILLISECONDS);
  }

  String getLastError() {
    return lastError;
  }

  /** Kills the process. No event is stored after this returns. */
  @Override public synchronized void close() {
    isClosed = true;
    process.destroy();
  }

  private void readOutput() {
    InputStream input = new BufferedInputStream(process.getInputStream());
    List<String> batch = new ArrayList<String>();
    try {
      while (true) {
        Frame frame = Frame.read(input);
        if (frame.type == Frame.EVENT) batch.add(frame.getText());
        else if (frame.type == Frame.COMMIT) commitBatch(batch);
        else if (frame.type == Frame.PROBLEM) reportProblem(frame.getText());
        else requests.add(frame);
      }
    } catch (EOFException exited) {
      // The consumer of EXITED decides whether the exit was expected.
    } catch (IOException error) {
      lastError = String.valueOf(error.getMessage());
    } finally {
      requests.add(EXITED);
    }
  }

  private synchronized void commitBatch(List<String> batch) throws IOException {
    if (!isClosed) controller.storeEvents(batch);
    batch.clear();
  }

  private void reportProblem(String text) {
    if (!text.isEmpty()) lastError = text;
    controller.setProblem(text.isEmpty() ? null : text);
  }

  private void logErrorOutput() throws IOException {
    BufferedReader reader = new BufferedReader(new InputStreamReader(process.getErrorStream(), StandardCharsets.UTF_8));
    for (String line; (line = reader.readLine()) != null; ) controller.watch.logWarning("runtime: " + line);
  }
}
