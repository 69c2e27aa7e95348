package org.talkspan.core;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;

/**
 * A durable, bounded log of events, numbered from 1. A number is never reused, and an event is readable only once it
 * has been synced to storage.
 *
 * <p>The log is a directory of segments, each named by its first sequence number, with one event a line. The oldest
 * segment is deleted when the bound is reached. A segment that starts inside a run repeats the run's begin event as its
 * first line, so that whatever remains can be interpreted.
 */
final class EventStore {
  private static final int MAX_SEGMENT_BYTES = 128 * 1024;
  private static final int MIN_SEGMENT_COUNT = 4;
  private static final String SEGMENT_SUFFIX = ".log";

  private final File directory;
  private final long segmentBytes;
  private final long maxSegmentCount;
  private final TreeMap<Long, File> segments = new TreeMap<Long, File>();
  /** The valid length of the newest segment. Anything beyond it is the remainder of a failed write. */
  private int tailBytes;
  private long lastSequence;
  private StoredEvent lastBegin;

  EventStore(File directory, long maxBytes) throws IOException {
    this.directory = directory;
    segmentBytes = Math.min(MAX_SEGMENT_BYTES, maxBytes / MIN_SEGMENT_COUNT);
    maxSegmentCount = maxBytes / segmentBytes;
    Storage.createDirectory(directory);
    for (File file : directory.listFiles()) {
      String name = file.getName();
      if (name.endsWith(SEGMENT_SUFFIX)) segments.put(Long.parseLong(name.replace(SEGMENT_SUFFIX, "")), file);
    }
    if (segments.isEmpty()) startSegment();

    byte[] tail = Storage.readFile(segments.lastEntry().getValue());
    tailBytes = tail.length;
    while (tailBytes > 0 && tail[tailBytes - 1] != '\n') tailBytes--;
    lastSequence = segments.lastKey() - 1;
    // The newest segment is empty if the process died just after creating it.
    Long previousKey = segments.lowerKey(segments.lastKey());
    for (long key : segments.tailMap(previousKey == null ? 0L : previousKey).keySet()) {
      for (StoredEvent event : readSegment(key)) updateLast(event);
    }
  }

  /** Appends events in one write, and returns once they are on storage. */
  synchronized List<StoredEvent> append(List<String> batch) throws IOException {
    List<StoredEvent> events = new ArrayList<StoredEvent>();
    StringBuilder lines = new StringBuilder();
    for (String json : batch) {
      StoredEvent event = new StoredEvent(lastSequence + events.size() + 1, json);
      events.add(event);
      lines.append(event.formatLine());
    }
    if (tailBytes + lines.length() > segmentBytes && lastSequence >= segments.lastKey()) startSegment();
    if (tailBytes == 0 && lastBegin != null) lines.insert(0, lastBegin.formatLine());

    byte[] bytes = lines.toString().getBytes(StandardCharsets.UTF_8);
    try (RandomAccessFile file = new RandomAccessFile(segments.lastEntry().getValue(), "rw")) {
      file.setLength(tailBytes);
      file.seek(tailBytes);
      file.write(bytes);
      file.getFD().sync();
    }
    tailBytes += bytes.length;
    for (StoredEvent event : events) updateLast(event);
    notifyAll();
    return events;
  }

  /** Returns the next events after a sequence number, at most one segment of them. It is empty if there are none. */
  synchronized List<StoredEvent> readAfter(long sequence) throws IOException {
    List<StoredEvent> events = new ArrayList<StoredEvent>();
    Long firstKey = segments.floorKey(sequence + 1);
    for (long key : segments.tailMap(firstKey == null ? 0L : firstKey).keySet()) {
      for (StoredEvent event : readSegment(key)) if (event.sequence > sequence) events.add(event);
      if (!events.isEmpty()) break;
    }
    return events;
  }

  /** Returns the newest events, at most {@code count} of them and the begin event of their run. */
  synchronized List<StoredEvent> readLast(int count) throws IOException {
    List<StoredEvent> events = new ArrayList<StoredEvent>();
    List<StoredEvent> page = readAfter(Math.max(0, lastSequence - count));
    for (; !page.isEmpty(); page = readAfter(page.get(page.size() - 1).sequence)) events.addAll(page);
    return events;
  }

  synchronized long getLastSequence() {
    return lastSequence;
  }

  synchronized void waitForEventAfter(long sequence) throws InterruptedException {
    while (lastSequence <= sequence) wait();
  }

  /** Deletes every event. The name of the one empty segment that remains preserves the numbering. */
  synchronized void clear() throws IOException {
    lastBegin = null;
    startSegment();
    deleteOldestSegments(1);
  }

  private void updateLast(StoredEvent event) {
    lastSequence = Math.max(lastSequence, event.sequence);
    if (event.hasType("begin")) lastBegin = event;
  }

  private void startSegment() throws IOException {
    File file = new File(directory, (lastSequence + 1) + SEGMENT_SUFFIX);
    Storage.writeFileAtomically(file, new byte[0]);
    segments.put(lastSequence + 1, file);
    tailBytes = 0;
    deleteOldestSegments(maxSegmentCount);
  }

  private void deleteOldestSegments(long maxCount) throws IOException {
    while (segments.size() > maxCount) {
      Storage.deleteFile(segments.firstEntry().getValue());
      segments.pollFirstEntry();
    }
  }

  private List<StoredEvent> readSegment(long key) throws IOException {
    byte[] bytes = Storage.readFile(segments.get(key));
    int length = key == segments.lastKey() ? tailBytes : bytes.length;
    List<StoredEvent> events = new ArrayList<StoredEvent>();
    for (String line : new String(bytes, 0, length, StandardCharsets.UTF_8).split("\n")) {
      StoredEvent event = StoredEvent.parseLine(line);
      if (event != null) events.add(event);
    }
    return events;
  }
}
