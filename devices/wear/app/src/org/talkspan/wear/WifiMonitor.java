package org.talkspan.wear;

import android.Manifest;
import android.content.BroadcastReceiver;
import android.content.Context;
import android.content.Intent;
import android.content.IntentFilter;
import android.net.wifi.ScanResult;
import android.net.wifi.SupplicantState;
import android.net.wifi.WifiInfo;
import android.net.wifi.WifiManager;
import android.os.Handler;
import android.os.Looper;
import android.os.SystemClock;
import android.provider.Settings;
import java.util.Set;
import java.util.TreeSet;
import org.talkspan.core.Signals;

/**
 * The connected Wi-Fi network and those in range. Wear OS turns Wi-Fi off near the phone, so being disconnected does
 * not show that the wearer is away from a network: only a recent scan does.
 */
final class WifiMonitor extends BroadcastReceiver implements Runnable {
  /** Android allows four scans in two minutes. */
  private static final int SCAN_INTERVAL_MS = 45000;
  private static final int SCAN_MAX_AGE_MS = 3 * SCAN_INTERVAL_MS;

  private final Context context;
  private final WifiManager manager;
  private final WifiRequest wifiRequest;
  private final Handler handler = new Handler(Looper.getMainLooper());
  private boolean isScanning;
  private boolean isScanNeeded;
  private Set<String> nearbyNames;
  private long scanMs;

  WifiMonitor(Context context) {
    this.context = context;
    manager = context.getSystemService(WifiManager.class);
    wifiRequest = new WifiRequest(context);
  }

  /** Scans continue for as long as this is called at least once in each interval. */
  synchronized void keepScanning() {
    isScanNeeded = true;
    if (isScanning || manager == null) return;
    isScanning = true;
    context.registerReceiver(this, new IntentFilter(WifiManager.SCAN_RESULTS_AVAILABLE_ACTION));
    handler.post(this);
  }

  /** Starts the next scan, or stops scanning. */
  @Override public synchronized void run() {
    isScanning = isScanNeeded;
    isScanNeeded = false;
    boolean canScan = isScanning && findLocationError() == null;
    // Unless the wearer allows scans with Wi-Fi off, Wi-Fi has to stay on.
    wifiRequest.setHeld(canScan && !manager.isScanAlwaysAvailable());
    if (canScan) manager.startScan();
    if (isScanning) handler.postDelayed(this, SCAN_INTERVAL_MS);
    else context.unregisterReceiver(this);
  }

  @Override public synchronized void onReceive(Context receiverContext, Intent intent) {
    if (!intent.getBooleanExtra(WifiManager.EXTRA_RESULTS_UPDATED, false) || findLocationError() != null) return;
    nearbyNames = new TreeSet<String>();
    for (ScanResult result : manager.getScanResults()) {
      if (result.SSID != null && !result.SSID.isEmpty()) nearbyNames.add(result.SSID);
    }
    scanMs = SystemClock.elapsedRealtime();
  }

  synchronized void fillSignals(Signals signals) {
    signals.wifiError = manager == null ? "the watch has no Wi-Fi" : findLocationError();
    if (signals.wifiError == null) readNetworks(signals);
    if (signals.wifiError != null) signals.wifi = "";
  }

  private void readNetworks(Signals signals) {
    if (SystemClock.elapsedRealtime() - scanMs < SCAN_MAX_AGE_MS) signals.nearbyWifi = nearbyNames;
    WifiInfo info = manager.getConnectionInfo();
    if (info == null || info.getSupplicantState() != SupplicantState.COMPLETED) {
      if (signals.nearbyWifi == null) signals.wifiError = "no recent Wi-Fi scan has succeeded; turn on Wi-Fi or Wi-Fi scanning";
      return;
    }
    // Android quotes a name that is text. Anything else is withheld, or is hexadecimal.
    String name = info.getSSID();
    if (name.length() >= 2 && name.startsWith("\"")) signals.wifi = name.substring(1, name.length() - 1);
    else signals.wifiError = "Android withholds the name of the connected network";
  }

  /** Without access to the location, Android hides network names and returns empty scans. */
  private String findLocationError() {
    String permission = Manifest.permission.ACCESS_FINE_LOCATION;
    if (!AndroidWatch.hasPermission(context, permission)) return permission + " is not granted";
    int mode = Settings.Secure.getInt(context.getContentResolver(), Settings.Secure.LOCATION_MODE, Settings.Secure.LOCATION_MODE_OFF);
    return mode == Settings.Secure.LOCATION_MODE_OFF ? "location is turned off" : null;
  }
}
