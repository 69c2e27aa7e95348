package org.talkspan.core;

/** An event's JSON, which the runtime wrote, and its sequence number. */
final class StoredEvent {
  final long sequence;
  final String json;

  StoredEvent(long sequence, String json) {
    this.sequence = sequence;
    this.json = json;
  }

  /** Returns null if the line is corrupt. */
  static StoredEvent parseLine(String line) {
    int separatorIndex = line.indexOf(" {");
    if (separatorIndex < 0 || !line.endsWith("}")) return null;
    try {
      return new StoredEvent(Long.parseLong(line.substring(0, separatorIndex)), line.substring(separatorIndex + 1));
    } catch (NumberFormatException corrupt) {
      return null;
    }
  }

  String formatLine() {
    return sequence + " " + json + "\n";
  }

  boolean hasType(String type) {
    return json.contains("\"type\":\"" + type + "\"");
  }

  /** Returns the text of a field whose value is a number, or a string with no comma or escape. */
  String getField(String name) {
    String key = "\"" + name + "\":";
    int keyIndex = json.indexOf(key);
    if (keyIndex < 0) throw new IllegalArgumentException("event " + sequence + " has no field " + name);
    int endIndex = json.indexOf(',', keyIndex);
    return json.substring(keyIndex + key.length(), endIndex < 0 ? json.length() - 1 : endIndex).replace("\"", "");
  }
}
