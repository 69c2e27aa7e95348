import { SpeechTracker } from '../../src/operators/fusion/speech-tracker.ts';

const SCORES = { w: [0.9, 0.1], o: [0.1, 0.9], b: [0.9, 0.9], '.': [0.1, 0.1] };

/** `frames` has one character for each 100 ms. Each result ends with the index of the frame that emitted it. */
function trackSpeech(frames) {
  const tracker = new SpeechTracker();
  const events = [...frames].flatMap((frame, index) =>
    tracker
      .addFrames('test', { start: index / 10, end: (index + 1) / 10 }, Float32Array.from(SCORES[frame]))
      .map((event) => ({ ...event, index })),
  );
  return [...events, ...tracker.flush()].map(({ type, speaker, start, end, index }) =>
    [type, speaker, start, end, index].filter((field) => field !== undefined).join(' '),
  );
}

test.each([
  ['one frame is no speech', '..w..o..', []],
  [
    'speech starts after two frames, and ends after a pause of six',
    '.www.......',
    ['speech_start wearer 0.1 2', 'speech_end wearer 0.1 0.4 9'],
  ],
  ['a shorter pause is bridged', 'oo.....oo', ['speech_start other 0 1', 'speech_end other 0 0.9']],
  ['the wearer wins an overlap', 'bbb', ['speech_start wearer 0 1', 'speech_end wearer 0 0.3']],
  ['a brief change of speaker is ignored', 'wwwooowww', ['speech_start wearer 0 1', 'speech_end wearer 0 0.9']],
  [
    'a reply after a pause takes over at once',
    'www.oo',
    ['speech_start wearer 0 1', 'speech_end wearer 0 0.3 5', 'speech_start other 0.4 5', 'speech_end other 0.4 0.6'],
  ],
])('%s', (_, frames, expected) => expect(trackSpeech(frames)).toEqual(expected));
