package org.talkspan.wear;

import android.Manifest;
import android.app.Notification;
import android.app.NotificationManager;
import android.app.PendingIntent;
import android.app.Service;
import android.content.Context;
import android.content.Intent;
import android.os.Build;

/** The foreground service's notification. The app compiles against API 23, so newer calls go through reflection. */
final class ServiceNotification {
  private static final int NOTIFICATION_ID = 1;
  private static final String CHANNEL_ID = "listening";
  private static final int IMPORTANCE_LOW = 2;
  private static final int SERVICE_TYPE_LOCATION = 8;
  private static final int SERVICE_TYPE_MICROPHONE = 128;

  private final Service service;
  private final NotificationManager manager;
  private String shownText;

  ServiceNotification(Service service) {
    this.service = service;
    manager = service.getSystemService(NotificationManager.class);
  }

  void startForeground(String text) {
    try {
      Class<?> channelClass = Class.forName("android.app.NotificationChannel");
      Object channel = channelClass.getConstructor(String.class, CharSequence.class, int.class)
          .newInstance(CHANNEL_ID, "Listening", IMPORTANCE_LOW);
      NotificationManager.class.getMethod("createNotificationChannel", channelClass).invoke(manager, channel);
      if (Build.VERSION.SDK_INT < 30) {
        service.startForeground(NOTIFICATION_ID, buildNotification(text));
        return;
      }
      Service.class.getMethod("startForeground", int.class, Notification.class, int.class)
          .invoke(service, NOTIFICATION_ID, buildNotification(text), selectServiceTypes());
    } catch (ReflectiveOperationException error) {
      throw new IllegalStateException(error);
    }
  }

  void showText(String text) {
    if (!text.equals(shownText)) manager.notify(NOTIFICATION_ID, buildNotification(text));
  }

  /** Android throws for a type whose permission is not granted. */
  private int selectServiceTypes() {
    boolean hasLocation = AndroidWatch.hasPermission(service, Manifest.permission.ACCESS_FINE_LOCATION);
    return SERVICE_TYPE_MICROPHONE | (hasLocation ? SERVICE_TYPE_LOCATION : 0);
  }

  private Notification buildNotification(String text) {
    shownText = text;
    Intent openScreen = new Intent(service, MainActivity.class);
    try {
      return Notification.Builder.class.getConstructor(Context.class, String.class).newInstance(service, CHANNEL_ID)
          .setSmallIcon(R.drawable.icon)
          .setContentTitle("talkspan")
          .setContentText(text)
          .setOngoing(true)
          .setContentIntent(PendingIntent.getActivity(service, 0, openScreen, PendingIntent.FLAG_IMMUTABLE))
          .build();
    } catch (ReflectiveOperationException error) {
      throw new IllegalStateException(error);
    }
  }
}
