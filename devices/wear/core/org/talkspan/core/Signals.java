package org.talkspan.core;

import java.util.Collection;

/** The sensor readings that the context gates use. A reading that is unknown has a reason in its error field. */
public final class Signals {
  public Boolean worn;
  public String wornError;
  /** The connected network. It is null on none, and empty if the name is unknown. */
  public String wifi;
  /** The networks that a recent scan found, or null. */
  public Collection<String> nearbyWifi;
  public String wifiError;
  public String activity;
  public String activityError;
  /** In percent, or null. */
  public Integer battery;

  JsonObject toJson() {
    JsonObject unavailable = new JsonObject().put("worn", wornError).put("wifi", wifiError).put("activity", activityError);
    return new JsonObject().put("worn", worn).put("wifi", wifi).put("nearbyWifi", nearbyWifi).put("activity", activity)
        .put("battery", battery).put("unavailable", unavailable);
  }
}
