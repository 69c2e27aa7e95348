import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteOrder;
import java.nio.ShortBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.TimeZone;
import java.util.concurrent.atomic.AtomicInteger;
import org.talkspan.core.Controller;
import org.talkspan.core.Signals;
import org.talkspan.core.StatusText;
import org.talkspan.core.Watch;

/**
 * The app's core on a JVM. A 16 kHz WAV file is its microphone, two loopback ports are its adb and Bluetooth links, and
 * lines on stdin are its wearer and sensors. Like some watches, it cannot record at 4 kHz.
 *
 * <p>Usage: JvmWatch DIRECTORY WAV START STORE_BYTES RUNTIME_COMMAND... With START "now" it runs in real time. With an ISO
 * instant its clock is simulated: it starts there, and advances as fast as the runtime takes audio, up to the limit
 * that the command "run" sets. It prints the two ports, and then one line for each command.
 */
public final class JvmWatch implements Watch {
  private static final int WAV_HEADER_BYTES = 44;
  private static final int SAMPLES_PER_MS = 16;

  private final Path directory;
  private final ShortBuffer audio;
  private final boolean isRealTime;
  private final List<String> runtimeCommand;
  private final Controller controller;
  private final AtomicInteger openRecorderCount = new AtomicInteger();
  /** In real time, each session and each detector reads the file from its start. */
  private final ThreadLocal<Long> realTimePosition = ThreadLocal.withInitial(() -> 0L);
  private volatile long startUnixMs;
  private volatile long simulatedMs;
  private long limitMs;
  private volatile Process runtime;
  private volatile String wifi;
  private volatile String wornError;

  private JvmWatch(String[] args) throws IOException {
    directory = Path.of(args[0]);
    try (FileChannel file = FileChannel.open(Path.of(args[1]))) {
      audio = file.map(FileChannel.MapMode.READ_ONLY, WAV_HEADER_BYTES, file.size() - WAV_HEADER_BYTES)
          .order(ByteOrder.LITTLE_ENDIAN).asShortBuffer();
    }
    isRealTime = args[2].equals("now");
    startUnixMs = isRealTime ? System.currentTimeMillis() - getElapsedMs() : Instant.parse(args[2]).toEpochMilli();
    runtimeCommand = Arrays.asList(args).subList(4, args.length);
    controller = new Controller(this, new File(args[0], "data"), Long.parseLong(args[3]));
  }

  public static void main(String[] args) throws Exception {
    JvmWatch watch = new JvmWatch(args);
    watch.controller.setStarted(true);
    System.out.println(watch.listen(false) + " " + watch.listen(true) + " " + watch.controller.id);
    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = commands.readLine()) != null; ) {
      String[] words = line.split(" ", 2);
      System.out.println(watch.runCommand(words[0], words.length > 1 ? words[1] : null));
    }
    System.exit(0);
  }

  private Object runCommand(String name, String argument) throws Exception {
    switch (name) {
      case "run" -> runUntil(Math.round(1000 * Double.parseDouble(argument)));
      case "step-clock" -> startUnixMs += 1000 * Long.parseLong(argument);
      case "wifi" -> wifi = argument;
      case "worn-error" -> wornError = argument;
      case "pause", "resume" -> controller.setPaused(name.equals("pause"));
      case "delete" -> controller.deleteEvents();
      case "pair" -> controller.pairing.openWindow();
      case "allow", "deny" -> controller.pairing.answer(argument, name.equals("allow"));
      case "unpair" -> controller.forgetHosts();
      case "get-code" -> {
        return controller.pairing.getCode();
      }
      case "get-pid" -> {
        return runtime.pid();
      }
      case "get-screen" -> {
        return StatusText.describeState(controller).replace("\n", " | ");
      }
      default -> throw new IllegalArgumentException(name);
    }
    return "ok";
  }

  private int listen(boolean isBluetooth) throws IOException {
    ServerSocket server = new ServerSocket(0, 8, InetAddress.getLoopbackAddress());
    new Thread(() -> {
      try {
        while (true) {
          Socket socket = server.accept();
          new Thread(() -> serveSocket(socket, isBluetooth), "session").start();
        }
      } catch (IOException error) {
        throw new UncheckedIOException(error);
      }
    }).start();
    return server.getLocalPort();
  }

  private void serveSocket(Socket socket, boolean isBluetooth) {
    try {
      socket.setTcpNoDelay(true);
      if (isBluetooth) controller.serveBluetoothLink(socket.getInputStream(), socket.getOutputStream(), socket);
      else controller.serveTrustedLink(socket.getInputStream(), socket.getOutputStream(), socket);
    } catch (IOException error) {
      logWarning(error.toString());
    }
  }

  @Override public Recorder openRecorder(int rate) throws IOException {
    if (rate == 4000) throw new IOException("cannot start recording at 4000 Hz");
    // The log is "detector" or "session".
    String logName = Thread.currentThread().getName();
    appendLog(logName, openRecorderCount.incrementAndGet() == 1 ? "open " + rate : "opened twice");
    return new Recorder() {
      private long dueMs = getElapsedMs();

      @Override public void read(short[] samples) throws IOException {
        int decimation = 16000 / rate;
        long position = isRealTime ? realTimePosition.get() : simulatedMs * SAMPLES_PER_MS;
        for (int i = 0; i < samples.length; i++) {
          int total = 0;
          for (int k = 0; k < decimation; k++) total += audio.get((int) (position++ % audio.limit()));
          samples[i] = (short) (total / decimation);
        }
        realTimePosition.set(position);
        dueMs += 1000L * samples.length / rate;
        try {
          sleep(Math.max(0, dueMs - getElapsedMs()));
        } catch (InterruptedException stopped) {
          throw new IOException(stopped);
        }
      }

      @Override public void close() {
        appendLog(logName, "close");
        openRecorderCount.decrementAndGet();
      }
    };
  }

  @Override public Signals readSignals(boolean needsWifi) {
    Signals signals = new Signals();
    signals.wornError = wornError;
    signals.worn = wornError == null ? true : null;
    signals.wifi = wifi;
    signals.activity = "still";
    signals.battery = 80;
    return signals;
  }

  @Override public long getElapsedMs() {
    return isRealTime ? System.nanoTime() / 1000000 : simulatedMs;
  }

  @Override public void sleep(long durationMs) throws InterruptedException {
    if (isRealTime) {
      Thread.sleep(durationMs);
      return;
    }
    synchronized (this) {
      simulatedMs += durationMs;
      if (simulatedMs >= limitMs) notifyAll();
      while (simulatedMs >= limitMs && !controller.isPaused()) wait(10);
    }
  }

  private synchronized void runUntil(long endMs) throws InterruptedException {
    limitMs = endMs;
    if (controller.isPaused()) simulatedMs = endMs;
    while (simulatedMs < endMs) wait();
  }

  @Override public long getUnixTimeMs() {
    return startUnixMs + getElapsedMs();
  }

  @Override public TimeZone getTimeZone() {
    return TimeZone.getTimeZone("Europe/Oslo");
  }

  @Override public Process startRuntime() throws IOException {
    return runtime = new ProcessBuilder(runtimeCommand).start();
  }

  @Override public void publishEvent(String json) {
    appendLog("published", json);
  }

  @Override public void onStateChanged() {}

  @Override public void logWarning(String message) {
    appendLog("warnings", message);
  }

  private void appendLog(String name, String line) {
    try {
      Files.writeString(directory.resolve(name + ".log"), line + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
