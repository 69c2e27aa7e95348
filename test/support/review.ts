import { Clock } from '../../src/common/clock.ts';
import { repeatToLength } from '../../src/dsp/arrays.ts';
import { encodeInt16 } from '../../src/dsp/pcm.ts';
import { createWavHeader } from '../../src/recordings/wav-header.ts';
import { demo } from './audio.ts';
import { createTemporaryDirectory, startCommand } from './command.ts';
import { createWindows, formatEventLines } from './study.ts';

export const START_MS = Date.parse('2027-03-01T09:00:00+01:00');
export const MARKUP_NAME = 'P2 <img src=x onerror="document.title=1">';
/** The audio of P1's timeline. `a.wav` holds 0 to 200 s of it, and `b.wav` 210 to 420 s. */
export const reviewAudio = repeatToLength(demo, 420 * 16_000);

/** Converts seconds on P1's timeline to clock time. */
export const createRange = (start, end) => ({ startMs: START_MS + 1000 * start, endMs: START_MS + 1000 * end });

const pcm = Buffer.alloc(2 * reviewAudio.length, encodeInt16(demo));
const createWav = (start, end) =>
  Buffer.concat([createWavHeader(32_000 * (end - start)), pcm.subarray(32_000 * start, 32_000 * end)]);

const createExchange = (start, end, partnerScore) => [
  ['turn', start, start + 10, { speaker: 'wearer', score: 0.95 }],
  ['turn', start + 11, end, { speaker: 'partner', score: partnerScore }],
  ['conversation', start, end],
];

/**
 * Stored events in `results`. P1 has conversations at 10, 70, 130 and 250 s, with certainties 0.9, 0.6, 0.8 and 0.7,
 * and a missed one at 350 s. The other participant's recording does not exist.
 */
export function createReviewDirectory() {
  const clock = Clock.startingAt('2027-03-01T09:00', 'Europe/Oslo');
  const events = [
    ['recording', 0, undefined, { path: 'audio/a.wav', offset: 0 }],
    ['gap', 200, 210, { reason: 'missing' }],
    ['recording', 210, undefined, { path: 'audio/b.wav', offset: 0 }],
    ...createWindows(0, 420).map((event) => [...event, { scores: { conversation: event[1] < 240 ? 0.9 : 0.7 } }]),
    ...createExchange(10, 50, 0.99),
    ...createExchange(70, 110, 0.6),
    ...createExchange(130, 170, 0.8),
    ...createExchange(250, 290, 0.99),
    ['turn', 350, 354, { speaker: 'wearer' }],
    ['turn', 355, 358, { speaker: 'background' }],
    ['turn', 359, 362, { speaker: 'wearer' }],
  ];
  return createTemporaryDirectory({
    'audio/a.wav': createWav(0, 200),
    'audio/b.wav': createWav(210, 420),
    'results/1.jsonl': formatEventLines({ participant: 'P1' }, clock, events),
    'results/2.jsonl': formatEventLines({ participant: MARKUP_NAME, source: 'audio/deleted.wav' }, clock, [
      ...createWindows(0, 60),
      ...createExchange(10, 50, 0.9),
    ]),
  });
}

/** Starts `talkspan review results`, and resolves when it is serving. */
export async function startReview(cwd, ...args) {
  const command = startCommand(['review', 'results', ...args], { cwd });
  return { ...command, url: /http\S+/.exec(await command.printed('Ctrl-C'))[0] };
}
