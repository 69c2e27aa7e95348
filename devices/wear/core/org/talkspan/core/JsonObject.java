package org.talkspan.core;

import java.util.Collection;

/** Writes a JSON object. The JDK has no JSON library, and the core must run without Android's. */
final class JsonObject {
  private final StringBuilder fields = new StringBuilder();

  /** {@code value} is null, a Boolean, a Number, a String, a JsonObject or a Collection of those. */
  JsonObject put(String name, Object value) {
    fields.append(fields.length() == 0 ? "" : ",").append(format(name)).append(':').append(format(value));
    return this;
  }

  @Override public String toString() {
    return "{" + fields + "}";
  }

  private static String format(Object value) {
    StringBuilder json = new StringBuilder();
    if (value instanceof Collection) {
      for (Object item : (Collection<?>) value) json.append(json.length() == 0 ? "" : ",").append(format(item));
      return "[" + json + "]";
    }
    if (!(value instanceof String)) return String.valueOf(value);
    for (char c : ((String) value).toCharArray()) {
      if (c >= ' ' && c <= '~' && c != '"' && c != '\\') json.append(c);
      else json.append(String.format("\\u%04x", (int) c));
    }
    return "\"" + json + "\"";
  }
}
