package org.talkspan.wear;

import android.content.Context;
import android.content.Intent;
import android.content.pm.PackageManager;
import android.os.BatteryManager;
import android.os.SystemClock;
import android.util.Log;
import java.io.IOException;
import java.util.TimeZone;
import org.talkspan.core.Controller;
import org.talkspan.core.Signals;
import org.talkspan.core.Watch;

/** Connects the core to Android. The process has one, which the screen and the service share. */
final class AndroidWatch implements Watch {
  static final String TAG = "talkspan";
  private static final String ACTION_EVENT = "org.talkspan.wear.EVENT";
  private static final String PERMISSION_RECEIVE_EVENTS = "org.talkspan.wear.permission.RECEIVE_EVENTS";
  /** Each reading is several calls into the system, so it is reused for this long. */
  private static final int SIGNALS_MAX_AGE_MS = 1000;

  private static AndroidWatch instance;

  final Controller controller;
  final MotionSensors motionSensors;
  final WifiMonitor wifiMonitor;
  /** Why hosts cannot connect over Bluetooth, or null. */
  volatile String bluetoothProblem;
  volatile Runnable stateListener;

  private final Context context;
  private Signals signals;
  private long signalsMs;

  private AndroidWatch(Context context) throws IOException {
    this.context = context;
    motionSensors = new MotionSensors(context);
    wifiMonitor = new WifiMonitor(context);
    controller = new Controller(this, context.getNoBackupFilesDir(), Controller.MAX_STORE_BYTES);
  }

  static synchronized AndroidWatch getInstance(Context context) {
    try {
      if (instance == null) instance = new AndroidWatch(context.getApplicationContext());
      return instance;
    } catch (IOException error) {
      throw new IllegalStateException("cannot open the app's storage", error);
    }
  }

  static boolean hasPermission(Context context, String permission) {
    return context.checkSelfPermission(permission) == PackageManager.PERMISSION_GRANTED;
  }

  @Override public Recorder openRecorder(int rate) throws IOException {
    return new AndroidRecorder(rate);
  }

  @Override public synchronized Signals readSignals(boolean needsWifi) {
    if (needsWifi) wifiMonitor.keepScanning();
    if (signals != null && getElapsedMs() - signalsMs < SIGNALS_MAX_AGE_MS) return signals;
    signalsMs = getElapsedMs();
    signals = new Signals();
    motionSensors.fillSignals(signals);
    wifiMonitor.fillSignals(signals);
    int percent = context.getSystemService(BatteryManager.class).getIntProperty(BatteryManager.BATTERY_PROPERTY_CAPACITY);
    if (percent > 0) signals.battery = percent;
    return signals;
  }

  @Override public long getElapsedMs() {
    return SystemClock.elapsedRealtime();
  }

  @Override public void sleep(long durationMs) throws InterruptedException {
    Thread.sleep(durationMs);
  }

  @Override public long getUnixTimeMs() {
    return System.currentTimeMillis();
  }

  @Override public TimeZone getTimeZone() {
    return TimeZone.getDefault();
  }

  @Override public Process startRuntime() throws IOException {
    return BareLauncher.start(context);
  }

  @Override public void publishEvent(String json) {
    context.sendBroadcast(new Intent(ACTION_EVENT).putExtra("json", json), PERMISSION_RECEIVE_EVENTS);
  }

  @Override public void onStateChanged() {
    Runnable listener = stateListener;
    if (listener != null) listener.run();
  }

  @Override public void logWarning(String message) {
    Log.w(TAG, message);
  }
}
