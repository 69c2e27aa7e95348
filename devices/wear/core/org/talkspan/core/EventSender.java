package org.talkspan.core;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.zip.DeflaterOutputStream;

/** Sends a host the stored events after a sequence number, and then each new one. A slow link slows it; none is dropped. */
final class EventSender {
  /** Subscribes to new events only, preceded by the events that opened the current run and conversation. */
  static final long LIVE = -1;
  /** Compressed, this takes about a second on a slow Bluetooth link. */
  private static final int BATCH_CHARACTERS = 16384;

  private final Controller controller;
  private final OutputStream output;
  private long sentSequence;

  EventSender(Controller controller, OutputStream output, long afterSequence) {
    this.controller = controller;
    this.output = output;
    sentSequence = afterSequence;
  }

  /** Runs until the link fails or the thread is interrupted. */
  void run() throws IOException, InterruptedException {
    EventStore store = controller.store;
    if (sentSequence == LIVE) {
      List<StoredEvent> openEvents;
      synchronized (store) {
        openEvents = controller.summary.getOpenEvents();
        sentSequence = store.getLastSequence();
      }
      sendEvents(openEvents);
    }
    while (true) {
      // Everything up to this number has been sent, or has been deleted, once the loop below has ended.
      long lastSequence = store.getLastSequence();
      for (List<StoredEvent> page; !(page = store.readAfter(sentSequence)).isEmpty(); ) {
        sendEvents(page);
        sentSequence = page.get(page.size() - 1).sequence;
      }
      sentSequence = Math.max(sentSequence, lastSequence);
      new Frame(Frame.CAUGHT_UP, Frame.putUnsigned48(Frame.allocate(6), sentSequence).array()).write(output);
      store.waitForEventAfter(sentSequence);
    }
  }

  private void sendEvents(List<StoredEvent> events) throws IOException {
    for (int index = 0; index < events.size(); ) {
      StringBuilder lines = new StringBuilder();
      while (index < events.size() && lines.length() < BATCH_CHARACTERS) lines.append(events.get(index++).formatLine());
      ByteArrayOutputStream compressed = new ByteArrayOutputStream();
      try (OutputStream deflater = new DeflaterOutputStream(compressed)) {
        deflater.write(lines.toString().getBytes(StandardCharsets.UTF_8));
      }
      new Frame(Frame.EVENTS, compressed.toByteArray()).write(output);
    }
  }
}
