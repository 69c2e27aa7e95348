package org.talkspan.core;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;

/** Whole-file reads and atomic writes. The API level that the app compiles against has no java.nio.file. */
final class Storage {
  private Storage() {}

  /** A missing file is empty. */
  static byte[] readFile(File file) throws IOException {
    if (!file.exists()) return new byte[0];
    try (RandomAccessFile input = new RandomAccessFile(file, "r")) {
      byte[] bytes = new byte[(int) input.length()];
      input.readFully(bytes);
      return bytes;
    }
  }

  static void writeFileAtomically(File file, byte[] bytes) throws IOException {
    File temporaryFile = new File(file.getPath() + ".tmp");
    try (FileOutputStream output = new FileOutputStream(temporaryFile)) {
      output.write(bytes);
      output.getFD().sync();
    }
    if (!temporaryFile.renameTo(file)) throw new IOException("cannot rename " + temporaryFile + " to " + file);
  }

  static void deleteFile(File file) throws IOException {
    if (!file.delete() && file.exists()) throw new IOException("cannot delete " + file);
  }

  static void createDirectory(File directory) throws IOException {
    if (!directory.isDirectory() && !directory.mkdirs()) throw new IOException("cannot create " + directory);
  }
}
