<?xml version="1.0" encoding="utf-8"?>
<resources>
  <string name="receive_events_label">Conversation events</string>
  <string name="receive_events_description">know when you are in a conversation and who is speaking, without audio</string>
</resources>
