package org.talkspan.wear;

import android.content.Context;
import android.net.LocalServerSocket;
import android.net.LocalSocket;
import android.net.LocalSocketAddress;
import android.util.Log;
import java.io.Closeable;
import java.io.IOException;
import org.talkspan.core.Controller;

/** Listens on an abstract socket. Any app on the watch could connect to that, so only adbd is served. */
final class AdbServer extends Thread {
  private static final String SOCKET_NAME = "talkspan";
  private static final int ROOT_UID = 0;
  private static final int SHELL_UID = 2000;

  private final Context context;
  private final Controller controller;
  private volatile boolean isClosed;

  AdbServer(Context context, Controller controller) {
    this.context = context;
    this.controller = controller;
  }

  @Override public void run() {
    try {
      LocalServerSocket server = new LocalServerSocket(SOCKET_NAME);
      try {
        while (!isClosed) startSession(server.accept());
      } finally {
        server.close();
      }
    } catch (IOException error) {
      Log.w(AndroidWatch.TAG, "cannot listen on the socket " + SOCKET_NAME, error);
    }
  }

  /** Only a connection wakes a thread that is blocked in accept(). */
  void close() {
    isClosed = true;
    try (LocalSocket socket = new LocalSocket()) {
      socket.connect(new LocalSocketAddress(SOCKET_NAME));
    } catch (IOException alreadyStopped) {
      Log.d(AndroidWatch.TAG, "the adb server was not running");
    }
  }

  private void startSession(final LocalSocket socket) throws IOException {
    int uid = socket.getPeerCredentials().getUid();
    if (uid != SHELL_UID && uid != ROOT_UID) {
      socket.close();
      return;
    }
    new Thread("adb-session") {
      @Override public void run() {
        serveSocket(socket);
      }
    }.start();
  }

  private void serveSocket(final LocalSocket socket) {
    // Wireless debugging ends when Wi-Fi goes off.
    WifiRequest wifiRequest = new WifiRequest(context);
    wifiRequest.setHeld(true);
    try {
      controller.serveTrustedLink(socket.getInputStream(), socket.getOutputStream(), new Closeable() {
        /** close() alone would leave the session's threads blocked. */
        @Override public void close() throws IOException {
          try {
            socket.shutdownInput();
            socket.shutdownOutput();
          } finally {
            socket.close();
          }
        }
      });
    } catch (IOException error) {
      Log.w(AndroidWatch.TAG, "the adb session failed", error);
    } finally {
      wifiRequest.setHeld(false);
    }
  }
}
