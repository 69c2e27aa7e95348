package org.talkspan.core;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/**
 * Serves one host: its requests, and audio while it holds a lease. Reading and writing have their own threads, so a
 * link that hangs cannot keep the microphone open.
 */
final class Session {
  private static final int PROTOCOL_VERSION = 1;
  private static final int HEARTBEAT_MS = 1500;
  private static final int POLL_MS = 100;
  /** The session ends when the host has sent nothing for this long. */
  private static final int IDLE_TIMEOUT_MS = 15000;
  /** About 3 s of audio. Beyond that the oldest frame is dropped, which the host sees as a jump in position. */
  private static final int SEND_QUEUE_FRAMES = 32;

  final Microphone microphone;
  private final Controller controller;
  private final InputStream input;
  private final OutputStream output;
  private final Codec codec;
  private final BlockingQueue<Frame> sendQueue = new ArrayBlockingQueue<Frame>(SEND_QUEUE_FRAMES);
  private volatile long lastRequestMs = getMonotonicMs();
  private volatile boolean hasLeased;
  private Thread eventSender;
  private int leasedRate;
  private long leaseEndMs;
  private boolean isClosed;

  Session(Controller controller, InputStream input, OutputStream output, Codec codec) {
    this.controller = controller;
    this.input = input;
    this.output = output;
    this.codec = codec;
    microphone = new Microphone(controller.watch);
  }

  /** Returns when the session has ended, with the microphone closed. The caller closes the link. */
  void run() throws IOException {
    // The first frame gives the protocol version, so it must precede any reply.
    String sentSignals = formatSignals(null);
    new Frame(Frame.SIGNALS, sentSignals).write(output);
    new SessionWorker("session-reader") {
      @Override void work() throws IOException, InterruptedException {
        while (true) handleRequest(Frame.read(input));
      }
    }.start();
    Thread writer = new SessionWorker("session-writer") {
      @Override void work() throws IOException, InterruptedException {
        while (true) sendQueue.take().write(output);
      }
    };
    writer.start();

    try {
      sendSignalsAndAudio(sentSignals);
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
    } finally {
      microphone.close();
      writer.interrupt();
      close();
    }
  }

  synchronized void close() {
    isClosed = true;
    if (eventSender != null) eventSender.interrupt();
    notifyAll();
  }

  private void handleRequest(Frame request) throws IOException, InterruptedException {
    lastRequestMs = getMonotonicMs();
    switch (request.type) {
      case Frame.LEASE:
        renewLease(Microphone.validateRate(request.getUnsigned(0, 2)), request.getUnsigned(2, 2));
        return;
      case Frame.SUBSCRIBE:
        subscribe(request.body.length == 0 ? EventSender.LIVE : request.getUnsigned(0, 6));
        return;
      case Frame.CONFIGURE:
        controller.configure(request.getText());
        break;
      case Frame.GET_STATUS:
        break;
      default:
        throw new IOException("unknown frame type " + request.type);
    }
    new Frame(Frame.STATUS, controller.formatStatus()).write(output);
  }

  private void sendSignalsAndAudio(String sentSignals) throws IOException, InterruptedException {
    for (long sentSignalsMs = getMonotonicMs(); isActive(); ) {
      int rate = getLeasedRate();
      String closedReason = hasLeased ? controller.requestMicrophone(this) : null;
      String signals = formatSignals(closedReason);
      if (!signals.equals(sentSignals) || getMonotonicMs() - sentSignalsMs >= HEARTBEAT_MS) {
        enqueueFrame(new Frame(Frame.SIGNALS, sentSignals = signals));
        sentSignalsMs = getMonotonicMs();
      }
      if (rate != Microphone.CLOSED && closedReason == null && !controller.isMicrophoneClaimedByDetector()) {
        enqueueFrame(microphone.readBlock(rate, codec));
      } else {
        microphone.close();
        waitForLeaseChange(rate);
      }
    }
  }

  private String formatSignals(String closedReason) {
    return controller.watch.readSignals(hasLeased).toJson().put("version", PROTOCOL_VERSION).put("id", controller.id)
        .put("closedReason", closedReason).toString();
  }

  private void enqueueFrame(Frame frame) {
    while (!sendQueue.offer(frame)) sendQueue.poll();
  }

  private synchronized void subscribe(long afterSequence) throws IOException {
    if (eventSender != null || isClosed) throw new IOException("a session can subscribe only once");
    final EventSender sender = new EventSender(controller, output, afterSequence);
    eventSender = new SessionWorker("session-events") {
      @Override void work() throws IOException, InterruptedException {
        sender.run();
      }
    };
    eventSender.start();
  }

  private synchronized boolean isActive() {
    return !isClosed && getMonotonicMs() - lastRequestMs < IDLE_TIMEOUT_MS;
  }

  private synchronized int getLeasedRate() {
    return getMonotonicMs() < leaseEndMs ? leasedRate : Microphone.CLOSED;
  }

  private synchronized void waitForLeaseChange(int rate) throws InterruptedException {
    if (!isClosed && getLeasedRate() == rate) wait(POLL_MS);
  }

  private synchronized void renewLease(int rate, long durationMs) {
    leasedRate = rate;
    leaseEndMs = getMonotonicMs() + durationMs;
    hasLeased = true;
    notifyAll();
  }

  private static long getMonotonicMs() {
    return System.nanoTime() / 1000000;
  }

  /** A thread that ends the session when it exits. */
  private abstract class SessionWorker extends Worker {
    SessionWorker(String name) {
      super(name);
    }

    @Override void onExit() {
      close();
    }
  }
}
