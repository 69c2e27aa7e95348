package org.talkspan.core;

import java.text.SimpleDateFormat;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.Locale;

/** What the screen shows of the stored events: whether a conversation is in progress, and today's minutes. */
final class Summary {
  private static final String DATE_PATTERN = "yyyy-MM-dd";

  private StoredEvent begin;
  private StoredEvent conversationStart;
  /** The local date on which the latest conversation started. A conversation counts on that date. */
  private String date = "";
  private double finishedSeconds;
  /** From the start of the conversation in progress to the end of its latest turn. */
  private double currentSeconds;

  synchronized void add(StoredEvent event) {
    try {
      applyEvent(event);
    } catch (IllegalArgumentException | IndexOutOfBoundsException corrupt) {
      // One corrupt stored event must not prevent the app from starting.
    }
  }

  private void applyEvent(StoredEvent event) {
    if (event.hasType("conversation_start")) {
      String startDate = event.getField("at").substring(0, DATE_PATTERN.length());
      if (!startDate.equals(date)) finishedSeconds = 0;
      date = startDate;
      conversationStart = event;
    } else if (event.hasType("begin") || event.hasType("end")) {
      finishConversation();
      begin = event.hasType("begin") ? event : null;
    } else if (conversationStart != null && event.hasType("conversation")) {
      currentSeconds = getSeconds(event, "end") - getSeconds(event, "start");
      finishConversation();
    } else if (conversationStart != null && event.hasType("turn") && !event.getField("speaker").equals("background")) {
      currentSeconds = Math.max(currentSeconds, getSeconds(event, "end") - getSeconds(conversationStart, "start"));
    }
  }

  synchronized void clear() {
    finishConversation();
    begin = null;
    finishedSeconds = 0;
  }

  synchronized boolean isInConversation() {
    return conversationStart != null;
  }

  synchronized double getSecondsToday(Watch watch) {
    SimpleDateFormat format = new SimpleDateFormat(DATE_PATTERN, Locale.ROOT);
    format.setTimeZone(watch.getTimeZone());
    return format.format(new Date(watch.getUnixTimeMs())).equals(date) ? finishedSeconds + currentSeconds : 0;
  }

  /** Returns what a subscriber that joins now needs: the run's begin event, and the open conversation's start. */
  synchronized List<StoredEvent> getOpenEvents() {
    List<StoredEvent> events = new ArrayList<StoredEvent>();
    if (begin != null) events.add(begin);
    if (conversationStart != null) events.add(conversationStart);
    return events;
  }

  private void finishConversation() {
    finishedSeconds += currentSeconds;
    currentSeconds = 0;
    conversationStart = null;
  }

  private static double getSeconds(StoredEvent event, String name) {
    return Double.parseDouble(event.getField(name));
  }
}
