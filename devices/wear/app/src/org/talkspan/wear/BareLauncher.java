package org.talkspan.wear;

import android.content.Context;
import android.content.res.AssetManager;
import android.os.Build;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;

/** Starts Bare on the pipeline bundle, which it first copies out of the APK's assets. */
final class BareLauncher {
  private static final String BUNDLE_NAME = "runtime";
  private static final int MIN_API_LEVEL = 29;

  private BareLauncher() {}

  static Process start(Context context) throws IOException {
    if (Build.VERSION.SDK_INT < MIN_API_LEVEL) throw new IOException("detection on the watch needs Android 10 or later");
    // Android empties the code cache when the app is updated, and may delete from it when storage is low.
    File bundleDirectory = new File(context.getCodeCacheDir(), BUNDLE_NAME);
    extractMissingAssets(context.getAssets(), BUNDLE_NAME, bundleDirectory);
    File bare = new File(context.getApplicationInfo().nativeLibraryDir, "libbare.so");
    File script = new File(bundleDirectory, "main.mjs");
    return new ProcessBuilder(bare.getPath(), "--expose-gc", script.getPath()).directory(bundleDirectory).start();
  }

  private static void extractMissingAssets(AssetManager assets, String assetPath, File target) throws IOException {
    String[] names = assets.list(assetPath);
    if (names.length == 0) {
      if (!target.exists()) extractFile(assets, assetPath, target);
      return;
    }
    if (!target.isDirectory() && !target.mkdirs()) throw new IOException("cannot create " + target);
    for (String name : names) extractMissingAssets(assets, assetPath + "/" + name, new File(target, name));
  }

  private static void extractFile(AssetManager assets, String assetPath, File target) throws IOException {
    File temporaryFile = new File(target.getPath() + ".tmp");
    try (InputStream input = assets.open(assetPath); FileOutputStream output = new FileOutputStream(temporaryFile)) {
      byte[] buffer = new byte[65536];
      for (int count; (count = input.read(buffer)) >= 0; ) output.write(buffer, 0, count);
      output.getFD().sync();
    }
    if (!temporaryFile.renameTo(target)) throw new IOException("cannot rename " + temporaryFile + " to " + target);
  }
}
