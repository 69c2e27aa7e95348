package org.talkspan.wear;

import android.bluetooth.BluetoothAdapter;
import android.bluetooth.BluetoothManager;
import android.bluetooth.le.AdvertiseCallback;
import android.bluetooth.le.AdvertiseData;
import android.bluetooth.le.AdvertiseSettings;
import android.bluetooth.le.BluetoothLeAdvertiser;
import android.content.BroadcastReceiver;
import android.content.Context;
import android.content.Intent;
import android.content.IntentFilter;
import android.os.Handler;
import android.os.Looper;
import android.os.ParcelUuid;
import java.io.IOException;

/** Keeps the GATT service open and advertised whenever Bluetooth is on, and reports why not. It runs on the main thread. */
final class BleAdvertiser extends BroadcastReceiver implements Runnable {
  private static final int RETRY_MS = 30000;

  private final Context context;
  private final AndroidWatch watch;
  private final Handler handler = new Handler(Looper.getMainLooper());
  private final AdvertiseCallback callback = new AdvertiseCallback() {
    @Override public void onStartFailure(int errorCode) {
      if (server != null) scheduleRetry("advertising failed with error " + errorCode);
    }
  };
  private BleServer server;
  private BluetoothLeAdvertiser advertiser;

  BleAdvertiser(Context context, AndroidWatch watch) {
    this.context = context;
    this.watch = watch;
  }

  void start() {
    context.registerReceiver(this, new IntentFilter(BluetoothAdapter.ACTION_STATE_CHANGED));
    run();
  }

  void stop() {
    context.unregisterReceiver(this);
    closeServer();
  }

  @Override public void onReceive(Context receiverContext, Intent intent) {
    run();
  }

  /** Starts again from the adapter's current state. */
  @Override public void run() {
    closeServer();
    BluetoothManager manager = context.getSystemService(BluetoothManager.class);
    BluetoothAdapter adapter = manager == null ? null : manager.getAdapter();
    try {
      if (adapter == null || !adapter.isEnabled()) throw new IOException("Bluetooth is off");
      advertiser = adapter.getBluetoothLeAdvertiser();
      if (advertiser == null) throw new IOException("the watch cannot advertise");
      server = new BleServer(watch.controller);
      server.open(context);
      advertiser.startAdvertising(new AdvertiseSettings.Builder().setConnectable(true).build(),
          new AdvertiseData.Builder().addServiceUuid(new ParcelUuid(BleServer.SERVICE_UUID)).build(), callback);
    } catch (SecurityException denied) {
      scheduleRetry("the Nearby devices permission is not granted");
    } catch (IOException | IllegalStateException error) {
      scheduleRetry(error.getMessage());
    }
  }

  private void scheduleRetry(String problem) {
    closeServer();
    watch.bluetoothProblem = problem;
    handler.postDelayed(this, RETRY_MS);
  }

  private void closeServer() {
    handler.removeCallbacks(this);
    watch.bluetoothProblem = null;
    try {
      if (server != null) server.close();
      if (advertiser != null) advertiser.stopAdvertising(callback);
    } catch (SecurityException | IllegalStateException error) {
      // Without the permission, or with Bluetooth off, nothing was left open.
    }
    server = null;
    advertiser = null;
  }
}
