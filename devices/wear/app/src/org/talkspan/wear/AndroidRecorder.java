package org.talkspan.wear;

import android.media.AudioFormat;
import android.media.AudioRecord;
import android.media.MediaRecorder;
import java.io.IOException;
import org.talkspan.core.Watch;

/** Records from the voice recognition source, whose lack of gain control and noise reduction the energy gate needs. */
final class AndroidRecorder implements Watch.Recorder {
  private static final int BYTES_PER_SAMPLE = 2;

  private final AudioRecord record;

  AndroidRecorder(int rate) throws IOException {
    try {
      record = new AudioRecord(MediaRecorder.AudioSource.VOICE_RECOGNITION, rate, AudioFormat.CHANNEL_IN_MONO,
          AudioFormat.ENCODING_PCM_16BIT, BUFFER_SECONDS * BYTES_PER_SAMPLE * rate);
    } catch (IllegalArgumentException | SecurityException error) {
      throw new IOException("cannot open the microphone at " + rate + " Hz: " + error.getMessage(), error);
    }
    if (record.getState() == AudioRecord.STATE_INITIALIZED) record.startRecording();
    // startRecording() fails without an exception, for example while another app has the microphone.
    if (!isRecording()) {
      record.release();
      throw new IOException("cannot start recording at " + rate + " Hz");
    }
  }

  @Override public void read(short[] samples) throws IOException {
    for (int offset = 0, count; offset < samples.length; offset += count) {
      if (!isRecording()) throw new IOException("Android stopped the recording");
      count = record.read(samples, offset, samples.length - offset);
      if (count <= 0) throw new IOException("AudioRecord.read returned " + count);
    }
  }

  @Override public void close() {
    record.release();
  }

  private boolean isRecording() {
    return record.getRecordingState() == AudioRecord.RECORDSTATE_RECORDING;
  }
}
