package org.talkspan.wear;

import android.bluetooth.BluetoothDevice;
import android.bluetooth.BluetoothGatt;
import android.bluetooth.BluetoothGattCharacteristic;
import android.bluetooth.BluetoothGattDescriptor;
import android.bluetooth.BluetoothGattServer;
import android.bluetooth.BluetoothGattServerCallback;
import android.bluetooth.BluetoothGattService;
import android.bluetooth.BluetoothManager;
import android.bluetooth.BluetoothProfile;
import android.content.Context;
import android.util.Log;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.talkspan.core.Controller;

/**
 * The GATT service. Its attributes need no Bluetooth bond, which noble on Linux cannot make: the core authenticates and
 * encrypts the byte stream. The test peer, peripheral.py, reads the permissions from this file.
 */
final class BleServer extends BluetoothGattServerCallback {
  static final UUID SERVICE_UUID = createUuid("0000");
  private static final UUID CCCD_UUID = UUID.fromString("00002902-0000-1000-8000-00805f9b34fb");
  /** noble reads the descriptor before it writes it. */
  private static final int CCCD_PERMISSIONS = BluetoothGattDescriptor.PERMISSION_READ | BluetoothGattDescriptor.PERMISSION_WRITE;
  private static final int TO_WATCH_PERMISSIONS = BluetoothGattCharacteristic.PERMISSION_WRITE;
  private static final int DEFAULT_MTU = 23;

  private final Controller controller;
  private final BluetoothGattCharacteristic fromWatch =
      new BluetoothGattCharacteristic(createUuid("0001"), BluetoothGattCharacteristic.PROPERTY_NOTIFY, 0);
  private final Map<BluetoothDevice, Integer> mtus = new HashMap<BluetoothDevice, Integer>();
  private final Map<BluetoothDevice, BleLink> links = new HashMap<BluetoothDevice, BleLink>();
  private BluetoothGattServer server;

  BleServer(Controller controller) {
    this.controller = controller;
  }

  synchronized void open(Context context) throws IOException {
    server = context.getSystemService(BluetoothManager.class).openGattServer(context, this);
    if (server == null) throw new IOException("Android refused a GATT server");
    fromWatch.addDescriptor(new BluetoothGattDescriptor(CCCD_UUID, CCCD_PERMISSIONS));
    BluetoothGattService service = new BluetoothGattService(SERVICE_UUID, BluetoothGattService.SERVICE_TYPE_PRIMARY);
    service.addCharacteristic(fromWatch);
    service.addCharacteristic(
        new BluetoothGattCharacteristic(createUuid("0002"), BluetoothGattCharacteristic.PROPERTY_WRITE, TO_WATCH_PERMISSIONS));
    if (!server.addService(service)) throw new IOException("Android refused the GATT service");
  }

  synchronized void close() {
    for (BleLink link : links.values()) link.close();
    links.clear();
    if (server != null) server.close();
  }

  @Override public synchronized void onDescriptorReadRequest(BluetoothDevice peer, int requestId, int offset,
      BluetoothGattDescriptor descriptor) {
    byte[] value = links.containsKey(peer)
        ? BluetoothGattDescriptor.ENABLE_NOTIFICATION_VALUE : BluetoothGattDescriptor.DISABLE_NOTIFICATION_VALUE;
    server.sendResponse(peer, requestId, BluetoothGatt.GATT_SUCCESS, 0, value);
  }

  @Override public synchronized void onDescriptorWriteRequest(BluetoothDevice peer, int requestId,
      BluetoothGattDescriptor descriptor, boolean isPrepared, boolean needsResponse, int offset, byte[] value) {
    if (needsResponse) server.sendResponse(peer, requestId, BluetoothGatt.GATT_SUCCESS, 0, null);
    if (value.length == 0 || (value[0] & 1) == 0) closeLink(peer);
    else if (!links.containsKey(peer)) startSession(peer);
  }

  @Override public synchronized void onCharacteristicWriteRequest(BluetoothDevice peer, int requestId,
      BluetoothGattCharacteristic characteristic, boolean isPrepared, boolean needsResponse, int offset, byte[] value) {
    boolean isAccepted = links.containsKey(peer) && !isPrepared;
    int status = isAccepted ? BluetoothGatt.GATT_SUCCESS : BluetoothGatt.GATT_WRITE_NOT_PERMITTED;
    if (needsResponse) server.sendResponse(peer, requestId, status, 0, null);
    if (isAccepted) links.get(peer).onWriteReceived(value);
  }

  @Override public synchronized void onNotificationSent(BluetoothDevice peer, int status) {
    if (links.containsKey(peer)) links.get(peer).onNotificationSent();
  }

  @Override public synchronized void onMtuChanged(BluetoothDevice peer, int mtu) {
    mtus.put(peer, mtu);
    if (links.containsKey(peer)) links.get(peer).setMtu(mtu);
  }

  @Override public synchronized void onConnectionStateChange(BluetoothDevice peer, int status, int state) {
    if (state != BluetoothProfile.STATE_DISCONNECTED) return;
    mtus.remove(peer);
    closeLink(peer);
  }

  private void startSession(final BluetoothDevice peer) {
    final BleLink link = new BleLink(server, peer, fromWatch, mtus.containsKey(peer) ? mtus.get(peer) : DEFAULT_MTU);
    links.put(peer, link);
    new Thread("bluetooth-session") {
      @Override public void run() {
        try {
          controller.serveBluetoothLink(link.input, link, link);
        } catch (IOException error) {
          Log.w(AndroidWatch.TAG, "the Bluetooth session failed: " + error);
        } finally {
          disconnect(peer, link);
        }
      }
    }.start();
  }

  private synchronized void disconnect(BluetoothDevice peer, BleLink link) {
    if (links.get(peer) != link) return;
    closeLink(peer);
    server.cancelConnection(peer);
  }

  private void closeLink(BluetoothDevice peer) {
    BleLink link = links.remove(peer);
    if (link != null) link.close();
  }

  private static UUID createUuid(String shortId) {
    return UUID.fromString("7a1c" + shortId + "-5ba0-4c0e-9d3f-0c5e7a1c5ba0");
  }
}
