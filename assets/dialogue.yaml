# Example answers that demonstrate the rules. `answers` has one for each `content` that a rule may choose.
otherwise: I can read your messages or your calendar, give a recipe, play music, or tell a joke.
intents:
  read_messages:
    words: [message, messages, notification, notifications, mail, email]
    private: true
    answers:
      default: One message, from the clinic. Your results are ready.
  read_calendar:
    words: [calendar, appointment, appointments, schedule]
    private: true
    answers:
      default: You see the bank about your loan at three.
      work: Your next meeting is at two. You see the bank at three.
  recipe:
    words: [recipe, cook, lasagne, lasagna]
    answers:
      default: Lasagne takes ninety minutes. Ask me at home for the steps, or in the shop for the list.
      home: Simmer the sauce for half an hour, layer it with the pasta and cheese, and bake for forty minutes.
      out: For lasagne, buy pasta sheets, tomatoes, mince, milk and cheese.
  play_music:
    words: [music, song, playlist, play]
    answers:
      default: Playing your usual playlist.
      work: Playing something with no words.
      out: Playing something upbeat.
  joke:
    words: [joke]
    answers:
      default: I would tell you one about silence, but you have heard it.
