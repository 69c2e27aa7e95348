package org.talkspan.wear;

import android.content.Context;
import android.os.Handler;
import android.os.Looper;
import android.util.Log;
import android.widget.Toast;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import org.talkspan.core.Controller;

/** The calls into the controller that can block. They run in order, off the main thread, and a failure is shown. */
enum ControllerTask {
  START, STOP, PAUSE, RESUME, DELETE_EVENTS, FORGET_HOSTS;

  private static final Executor EXECUTOR = Executors.newSingleThreadExecutor();

  void submit(Context caller) {
    final Context context = caller.getApplicationContext();
    EXECUTOR.execute(new Runnable() {
      @Override public void run() {
        try {
          applyTo(AndroidWatch.getInstance(context).controller);
        } catch (IOException | InterruptedException error) {
          showFailure(context, error);
        }
      }
    });
  }

  private void applyTo(Controller controller) throws IOException, InterruptedException {
    if (this == START || this == STOP) controller.setStarted(this == START);
    else if (this == PAUSE || this == RESUME) controller.setPaused(this == PAUSE);
    else if (this == DELETE_EVENTS) controller.deleteEvents();
    else controller.forgetHosts();
  }

  private void showFailure(final Context context, final Exception error) {
    Log.w(AndroidWatch.TAG, this + " failed", error);
    new Handler(Looper.getMainLooper()).post(new Runnable() {
      @Override public void run() {
        Toast.makeText(context, "Failed: " + error.getMessage(), Toast.LENGTH_LONG).show();
      }
    });
  }
}
