package org.talkspan.wear;

import android.content.Context;
import android.net.ConnectivityManager;
import android.net.NetworkCapabilities;
import android.net.NetworkRequest;

/** Keeps Wi-Fi on while it is held. Wear OS otherwise turns Wi-Fi off near the phone. */
final class WifiRequest {
  private final ConnectivityManager manager;
  private ConnectivityManager.NetworkCallback callback;

  WifiRequest(Context context) {
    manager = context.getSystemService(ConnectivityManager.class);
  }

  synchronized void setHeld(boolean isHeld) {
    if (isHeld == (callback != null)) return;
    if (isHeld) {
      callback = new ConnectivityManager.NetworkCallback();
      manager.requestNetwork(new NetworkRequest.Builder().addTransportType(NetworkCapabilities.TRANSPORT_WIFI).build(), callback);
    } else {
      manager.unregisterNetworkCallback(callback);
      callback = null;
    }
  }
}
