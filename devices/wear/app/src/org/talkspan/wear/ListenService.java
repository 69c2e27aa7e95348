package org.talkspan.wear;

import android.app.Service;
import android.content.Intent;
import android.os.Handler;
import android.os.IBinder;
import android.os.Looper;
import android.os.PowerManager;
import org.talkspan.core.Controller;
import org.talkspan.core.StatusText;

/** The foreground service that Android requires for the microphone. Detection and both servers run while it does. */
public final class ListenService extends Service implements Runnable {
  private final Handler handler = new Handler(Looper.getMainLooper());
  private AndroidWatch watch;
  private ServiceNotification notification;
  private PowerManager.WakeLock wakeLock;
  private AdbServer adbServer;
  private BleAdvertiser bleAdvertiser;
  private boolean isDestroyed;

  @Override public void onCreate() {
    notification = new ServiceNotification(this);
    notification.startForeground("Starting");
    wakeLock = getSystemService(PowerManager.class).newWakeLock(PowerManager.PARTIAL_WAKE_LOCK, AndroidWatch.TAG + ":listen");
    wakeLock.setReferenceCounted(false);
    watch = AndroidWatch.getInstance(this);
    watch.stateListener = new Runnable() {
      @Override public void run() {
        handler.post(ListenService.this);
      }
    };
    watch.motionSensors.start();
    ControllerTask.START.submit(this);
    adbServer = new AdbServer(this, watch.controller);
    adbServer.start();
    bleAdvertiser = new BleAdvertiser(this, watch);
    bleAdvertiser.start();
  }

  /** A service that Android restarts in the background may not use the microphone, so only the wearer restarts it. */
  @Override public int onStartCommand(Intent intent, int flags, int startId) {
    return START_NOT_STICKY;
  }

  /** Applies the controller's state to the notification and the wake lock. */
  @Override public void run() {
    if (isDestroyed) return;
    Controller controller = watch.controller;
    notification.showText(StatusText.describeMode(controller));
    if (!controller.isPaused() || controller.hasHosts()) wakeLock.acquire();
    else wakeLock.release();
  }

  @Override public void onDestroy() {
    isDestroyed = true;
    watch.stateListener = null;
    ControllerTask.STOP.submit(this);
    adbServer.close();
    bleAdvertiser.stop();
    watch.motionSensors.stop();
    wakeLock.release();
  }

  @Override public IBinder onBind(Intent intent) {
    return null;
  }
}
