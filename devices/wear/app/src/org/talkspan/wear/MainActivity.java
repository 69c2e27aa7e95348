package org.talkspan.wear;

import android.Manifest;
import android.app.Activity;
import android.app.AlertDialog;
import android.content.DialogInterface;
import android.content.Intent;
import android.os.Bundle;
import android.view.Gravity;
import android.view.View;
import android.widget.Button;
import android.widget.LinearLayout;
import android.widget.ScrollView;
import android.widget.TextView;
import org.talkspan.core.Controller;
import org.talkspan.core.StatusText;

/** The app's one screen: its state, and the wearer's controls. */
public final class MainActivity extends Activity implements View.OnClickListener, Runnable {
  private static final int REFRESH_MS = 250;
  private static final String[] PERMISSIONS = {
    Manifest.permission.RECORD_AUDIO,
    Manifest.permission.ACCESS_FINE_LOCATION,
    Manifest.permission.ACCESS_COARSE_LOCATION,
    Manifest.permission.BODY_SENSORS,
    MotionSensors.ACTIVITY_RECOGNITION,
    "android.permission.BLUETOOTH_ADVERTISE",
    "android.permission.BLUETOOTH_CONNECT",
    "android.permission.POST_NOTIFICATIONS",
  };

  private AndroidWatch watch;
  private Controller controller;
  private LinearLayout layout;
  private TextView statusView;
  private Button allowButton;
  private Button denyButton;
  private Button startButton;
  private Button pauseButton;
  private Button deleteButton;
  private Button pairButton;
  private Button forgetButton;
  private Button stopButton;
  /** The pairing code that is on the screen, or null. */
  private String shownCode;

  @Override protected void onCreate(Bundle savedState) {
    super.onCreate(savedState);
    watch = AndroidWatch.getInstance(this);
    controller = watch.controller;
    layout = new LinearLayout(this);
    layout.setOrientation(LinearLayout.VERTICAL);
    layout.setGravity(Gravity.CENTER);
    // A round screen hides the corners.
    int paddingPixels = getResources().getDisplayMetrics().widthPixels / 7;
    layout.setPadding(paddingPixels, paddingPixels, paddingPixels, 2 * paddingPixels);
    statusView = new TextView(this);
    statusView.setGravity(Gravity.CENTER);
    statusView.setTextSize(15);
    layout.addView(statusView);
    allowButton = addButton("Allow");
    denyButton = addButton("Deny");
    startButton = addButton("Start");
    pauseButton = addButton("Pause");
    deleteButton = addButton("Delete");
    pairButton = addButton("Pair");
    forgetButton = addButton("Unpair all");
    stopButton = addButton("Stop");

    ScrollView scrollView = new ScrollView(this);
    scrollView.setFillViewport(true);
    scrollView.addView(layout);
    setContentView(scrollView);
    // The crown scrolls the view that has the focus.
    scrollView.requestFocus();
  }

  @Override protected void onResume() {
    super.onResume();
    run();
  }

  @Override protected void onPause() {
    statusView.removeCallbacks(this);
    super.onPause();
  }

  /** Refreshes the screen, and schedules the next refresh. */
  @Override public void run() {
    shownCode = controller.pairing.getCode();
    boolean isAsking = shownCode != null;
    boolean isStarted = controller.isStarted();
    statusView.setText(isAsking ? "Does the computer show\n" + shownCode + "?" : formatStatus());
    statusView.setKeepScreenOn(isAsking || controller.pairing.isWindowOpen());
    pauseButton.setText(controller.isPaused() ? "Resume" : "Pause");
    setShown(isAsking, allowButton, denyButton);
    setShown(!isAsking && !isStarted, startButton);
    setShown(!isAsking && isStarted, pauseButton, pairButton, stopButton);
    setShown(!isAsking, deleteButton);
    setShown(!isAsking && controller.pairing.getHostCount() > 0, forgetButton);
    statusView.postDelayed(this, REFRESH_MS);
  }

  @Override public void onClick(View button) {
    if (button == startButton) requestPermissions(PERMISSIONS, 0);
    else if (button == stopButton) stopService(new Intent(this, ListenService.class));
    else if (button == pauseButton) (controller.isPaused() ? ControllerTask.RESUME : ControllerTask.PAUSE).submit(this);
    else if (button == deleteButton) confirmTask("Delete all events on this watch?", ControllerTask.DELETE_EVENTS);
    else if (button == forgetButton) confirmTask("Unpair all computers?", ControllerTask.FORGET_HOSTS);
    else if (button == pairButton) controller.pairing.openWindow();
    else if (shownCode != null) controller.pairing.answer(shownCode, button == allowButton);
  }

  /** Android lets a service use the microphone only if a visible activity starts it. */
  @Override public void onRequestPermissionsResult(int requestCode, String[] permissions, int[] results) {
    if (canRecord()) startService(new Intent(this, ListenService.class));
  }

  private String formatStatus() {
    String status = StatusText.describeState(controller);
    if (!canRecord()) status += "\nNeeds the microphone permission";
    String bluetoothProblem = watch.bluetoothProblem;
    return bluetoothProblem == null ? status : status + "\nNo Bluetooth link: " + bluetoothProblem;
  }

  private void confirmTask(String question, final ControllerTask task) {
    new AlertDialog.Builder(this).setMessage(question).setNegativeButton(android.R.string.cancel, null)
        .setPositiveButton(android.R.string.ok, new DialogInterface.OnClickListener() {
          @Override public void onClick(DialogInterface dialog, int buttonId) {
            task.submit(MainActivity.this);
          }
        }).show();
  }

  private Button addButton(String label) {
    Button button = new Button(this);
    button.setText(label);
    button.setOnClickListener(this);
    layout.addView(button);
    return button;
  }

  private static void setShown(boolean isShown, View... views) {
    for (View view : views) view.setVisibility(isShown ? View.VISIBLE : View.GONE);
  }

  private boolean canRecord() {
    return AndroidWatch.hasPermission(this, Manifest.permission.RECORD_AUDIO);
  }
}
