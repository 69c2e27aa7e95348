package org.talkspan.core;

/** The text that the wearer is shown. */
public final class StatusText {
  private StatusText() {}

  /** One line for the notification. It omits the microphone, which the gate opens about once a second. */
  public static String describeMode(Controller controller) {
    if (!controller.isStarted()) return "Stopped";
    if (controller.isPaused()) return "Paused";
    if (controller.isStreaming()) return "Streaming audio to a computer";
    String problem = controller.getProblem();
    return problem == null ? "Detecting on this watch" : "Not listening: " + problem;
  }

  /** The lines of the screen. */
  public static String describeState(Controller controller) {
    return describeMode(controller)
        + (controller.isMicrophoneOpen() ? "\nMicrophone open" : "\nMicrophone closed")
        + (controller.isInConversation() ? "\nIn a conversation" : "\nNo conversation")
        + "\nToday: " + Math.round(controller.getSecondsToday() / 60) + " min"
        + (controller.pairing.isWindowOpen() ? "\nReady to pair: run talkspan watch pair" : "");
  }
}
