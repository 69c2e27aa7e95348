package org.talkspan.wear;

import android.Manifest;
import android.content.Context;
import android.hardware.Sensor;
import android.hardware.SensorEvent;
import android.hardware.SensorEventListener;
import android.hardware.SensorManager;
import android.os.Build;
import android.os.SystemClock;
import java.util.ArrayDeque;
import java.util.Deque;
import org.talkspan.core.Signals;

/** Whether the watch is worn, and the wearer's activity. Either is an error while its sensor or permission is missing. */
final class MotionSensors implements SensorEventListener {
  static final String ACTIVITY_RECOGNITION = "android.permission.ACTIVITY_RECOGNITION";
  private static final int TYPE_LOW_LATENCY_OFFBODY_DETECT = 34;
  /** Activity is classified by the step count in this window. Walking is about 1.8 steps a second, and running 2.7. */
  private static final int STEP_WINDOW_MS = 10000;
  private static final int MIN_WALKING_STEPS = 8;
  private static final int MIN_RUNNING_STEPS = 24;
  private static final String NOT_STARTED = "the sensors are not started";

  private final Context context;
  private final SensorManager manager;
  private final Deque<Long> stepTimesMs = new ArrayDeque<Long>();
  private Boolean worn;
  private String wornError = NOT_STARTED;
  private String activityError = NOT_STARTED;

  MotionSensors(Context context) {
    this.context = context;
    manager = context.getSystemService(SensorManager.class);
  }

  synchronized void start() {
    worn = null;
    wornError = registerSensor(TYPE_LOW_LATENCY_OFFBODY_DETECT, "off-body", Manifest.permission.BODY_SENSORS);
    activityError = registerSensor(Sensor.TYPE_STEP_DETECTOR, "step", Build.VERSION.SDK_INT < 29 ? null : ACTIVITY_RECOGNITION);
  }

  synchronized void stop() {
    manager.unregisterListener(this);
    wornError = activityError = NOT_STARTED;
  }

  synchronized void fillSignals(Signals signals) {
    signals.wornError = wornError == null && worn == null ? "the off-body sensor has given no reading" : wornError;
    if (signals.wornError == null) signals.worn = worn;
    signals.activityError = activityError;
    if (activityError != null) return;
    int stepCount = countRecentSteps();
    signals.activity = stepCount >= MIN_RUNNING_STEPS ? "running" : stepCount >= MIN_WALKING_STEPS ? "walking" : "still";
  }

  @Override public synchronized void onSensorChanged(SensorEvent event) {
    if (event.sensor.getType() == TYPE_LOW_LATENCY_OFFBODY_DETECT) {
      worn = event.values[0] != 0;
    } else {
      countRecentSteps();
      stepTimesMs.add(SystemClock.elapsedRealtime());
    }
  }

  @Override public void onAccuracyChanged(Sensor sensor, int accuracy) {}

  /** Returns why the sensor cannot be used, or null. */
  private String registerSensor(int type, String name, String permission) {
    if (permission != null && !AndroidWatch.hasPermission(context, permission)) return permission + " is not granted";
    Sensor sensor = manager.getDefaultSensor(type);
    if (sensor == null) sensor = manager.getDefaultSensor(type, true);
    if (sensor == null) return "the watch has no " + name + " sensor";
    return manager.registerListener(this, sensor, SensorManager.SENSOR_DELAY_NORMAL) ? null : "Android refused the " + name + " sensor";
  }

  /** Also discards the steps that have left the window. */
  private int countRecentSteps() {
    while (!stepTimesMs.isEmpty() && SystemClock.elapsedRealtime() - stepTimesMs.peek() > STEP_WINDOW_MS) stepTimesMs.poll();
    return stepTimesMs.size();
  }
}
