# Every rule whose condition holds applies, in order. Where two set one field, the later wins.
leastScore: 0.5
rules:
  # `other` does not show who is near, and distant people can be classified as `television`.
  - name: private-when-unsure
    when: { private: true, context: [unknown, other, television] }
    then: { confirm: I cannot tell who is near. Shall I read it aloud? }
  - name: private-near-people
    when: { private: true, context: [crowd, applause, laughter, speech] }
    then: { confirm: Other people are near. Shall I read it aloud? }
  - name: private-in-conversation
    when: { private: true, conversation: true }
    then: { confirm: You are with someone. Shall I read it aloud? }

  - name: at-home
    when: { context: [silence, television, door] }
    then: { content: home }
  - name: at-work
    when: { context: typing }
    then: { content: work }
  - name: out-and-about
    when: { context: [walk, crowd, applause] }
    then: { content: out }

  - name: music-over-television
    when: { intent: play_music, context: television }
    then:
      offer:
        ask: The television is on. Shall I turn it off?
        device: television
        action: turn off
        otherwise: The television is on. You may want to turn it off.

  # These sounds are brief, and would mask the start of the response.
  - name: wait-for-brief-noise
    when: { context: [applause, laughter, door] }
    then: { delaySeconds: 1.5 }

  - name: quiet
    when: { quieterThanDbfs: -55 }
    then: { volume: soft, pitch: low }
  - name: music-in-a-crowd
    when: { intent: play_music, context: [crowd, applause] }
    then: { volume: loud, range: high }
  - name: noisy
    when: { louderThanDbfs: -38 }
    then: { volume: loud, rate: slow }
  - name: very-noisy
    when: { louderThanDbfs: -26 }
    then: { volume: x-loud, pitch: high }
