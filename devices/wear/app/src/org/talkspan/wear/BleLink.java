package org.talkspan.wear;

import android.bluetooth.BluetoothDevice;
import android.bluetooth.BluetoothGattCharacteristic;
import android.bluetooth.BluetoothGattServer;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** One peer's connection as two byte streams: its writes are the input, and notifications are the output. */
final class BleLink extends OutputStream {
  private static final int END_OF_STREAM = -1;
  private static final int ATT_HEADER_BYTES = 3;
  private static final int MAX_NOTIFICATION_BYTES = 244;
  private static final int MAX_UNREAD_BYTES = 8192;
  private static final int SEND_TIMEOUT_SECONDS = 3;

  final InputStream input = new InputStream() {
    @Override public int read() throws IOException {
      try {
        return isClosed ? END_OF_STREAM : receivedBytes.take();
      } catch (InterruptedException stopped) {
        throw new InterruptedIOException();
      }
    }
  };

  private final BluetoothGattServer server;
  private final BluetoothDevice peer;
  private final BluetoothGattCharacteristic characteristic;
  private final BlockingQueue<Integer> receivedBytes = new LinkedBlockingQueue<Integer>();
  private final Semaphore sendConfirmations = new Semaphore(0);
  private volatile int notificationBytes;
  private volatile boolean isClosed;
  private byte counter;

  BleLink(BluetoothGattServer server, BluetoothDevice peer, BluetoothGattCharacteristic characteristic, int mtu) {
    this.server = server;
    this.peer = peer;
    this.characteristic = characteristic;
    setMtu(mtu);
  }

  void setMtu(int mtu) {
    notificationBytes = Math.min(mtu - ATT_HEADER_BYTES, MAX_NOTIFICATION_BYTES);
  }

  void onWriteReceived(byte[] bytes) {
    if (receivedBytes.size() > MAX_UNREAD_BYTES) close();
    for (int i = 0; i < bytes.length && !isClosed; i++) receivedBytes.add(bytes[i] & 255);
  }

  void onNotificationSent() {
    sendConfirmations.release();
  }

  @Override public void write(int value) throws IOException {
    write(new byte[] {(byte) value});
  }

  /** Android accepts the next notification only after it has confirmed the previous one. */
  @Override public void write(byte[] bytes, int offset, int length) throws IOException {
    for (int index = 0, count; index < length; index += count) {
      count = Math.min(length - index, notificationBytes - 1);
      byte[] notification = new byte[1 + count];
      notification[0] = counter++;
      System.arraycopy(bytes, offset + index, notification, 1, count);
      try {
        if (!sendNotification(notification) || !sendConfirmations.tryAcquire(SEND_TIMEOUT_SECONDS, TimeUnit.SECONDS)) {
          throw new IOException("a notification was not sent within " + SEND_TIMEOUT_SECONDS + " s");
        }
      } catch (InterruptedException stopped) {
        throw new InterruptedIOException();
      }
    }
  }

  @Override public void close() {
    isClosed = true;
    receivedBytes.add(END_OF_STREAM);
  }

  /** All peers share the characteristic and its value. */
  private boolean sendNotification(byte[] notification) {
    synchronized (characteristic) {
      characteristic.setValue(notification);
      return !isClosed && server.notifyCharacteristicChanged(peer, characteristic, false);
    }
  }
}
