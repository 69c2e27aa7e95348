#!/usr/bin/env bash
# Makes demo/conversation.wav from two of Flite's synthetic voices. Needs flite and sox.
# The wearer is near and dry; the partner is quieter, across a room.
set -euo pipefail
out=$(cd "$(dirname "$0")/.." && pwd)/demo/conversation.wav
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

count=0
next() { printf -v part "%02d.wav" $((++count)); }
pause() { next; sox -R -n -r 16000 -c 1 -b 16 "$part" trim 0 "$1"; }
say() {
  local voice=$1 text=$2
  shift 2
  next
  flite -voice "$voice" -t "$text" -o voice.tmp
  sox -R -t wav voice.tmp -r 16000 -c 1 -b 16 "$part" "$@"
}
wearer() { say rms "$1" norm -6 reverb 15 50 20 100 0 -10; }
partner() { say slt "$1" norm -17 pad 0 0.15 reverb 55 50 45 100 5 2; }

pause 4
partner 'Good morning. Did you get the recordings from the watch?'
wearer 'Yes, all five days of them. I copied them over last night.'
partner 'How long will it take to go through them?'
wearer 'About two minutes, if I start now. Would you like to see the first day?'
partner 'I would. Send me the table when it is done.'
wearer 'I will do that. See you at lunch.'
pause 12

sox -R [0-9]*.wav speech.tmp.wav trim 0 38
sox -R -n -r 16000 -c 1 -b 16 room.tmp.wav synth 38 pinknoise lowpass 2000 gain -48
sox -R -m -v 1 speech.tmp.wav -v 1 room.tmp.wav "$out"
