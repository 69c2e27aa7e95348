package org.talkspan.core;

import java.io.IOException;

/** A daemon thread that ends normally when its stream closes or it is interrupted. */
abstract class Worker extends Thread {
  Worker(String name) {
    super(name);
    setDaemon(true);
  }

  abstract void work() throws IOException, InterruptedException;

  /** Runs last, however {@link #work} ended. */
  void onExit() {}

  @Override public final void run() {
    try {
      work();
    } catch (IOException | InterruptedException closed) {
      // The owner of the stream reports its end.
    } finally {
      onExit();
    }
  }
}
