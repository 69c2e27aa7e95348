import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Clock } from '../../src/live.ts';
import { createTone } from '../support/audio.ts';
import { createTemporaryDirectory, ROOT } from '../support/command.ts';
import { formatEventLines, createWindows } from '../support/study.ts';
import { encodeChunk, encodeFmtChunk, encodePcm, encodeRiff, encodeWav } from '../support/wav.ts';

const RUNS = process.env.FUZZ_RUNS ?? '250';
const sound = createTone(440, 0.02);
const encodeFrame = (type, body) => Buffer.concat([Buffer.of(type, body.length & 255, body.length >> 8), body]);
const encodeAdpcmFormat = (tag) => Object.assign(encodeFmtChunk({ tag, bits: 4, channels: 2 }), { 20: 64 });

test.each([
  [
    'wav',
    encodeRiff(
      encodeFmtChunk({ length: 40, channels: 2 }),
      encodeChunk('LIST', Buffer.from('odd')),
      encodeChunk('data', encodePcm(sound)),
    ),
  ],
  ['wav', encodeWav(sound, { tag: 3, bits: 32, channels: 2 })],
  ['wav', encodeRiff(encodeAdpcmFormat(2), encodeChunk('data', encodePcm(sound)))],
  ['wav', encodeRiff(encodeAdpcmFormat(17), encodeChunk('data', encodePcm(sound)))],
  [
    'watch',
    Buffer.concat([
      encodeFrame(2, Buffer.from('{"version":1,"worn":true}')),
      encodeFrame(3, Buffer.concat([Buffer.of(128, 62, 0, 0, 0, 0, 0, 0), encodePcm(sound)])),
    ]),
  ],
  [
    'pendant',
    Buffer.concat([0, 1, 2, 3, 4, 5].flatMap((n) => [Buffer.of(n, 0, n % 2), encodePcm(sound.subarray(0, 80))])),
  ],
  ['labels', 'file,start_s,end_s,label\na.wav,0,30,ambient\n"b, c.wav",0:30,1:00,conversation\n'],
  ['rttm', 'SPEAKER a 1 0.5 2 <NA> <NA> wearer <NA> <NA>\nSPEAKER a 1 3 2 <NA> <NA> partner <NA> <NA>\n'],
  ['signals', 'time_s,wifi,worn\n0,Home,yes\n60,,no\n'],
  [
    'manifest',
    'file;participant;start;timezone;channel\na.wav;P1;14/03/2027 9:05 PM;Europe/Oslo;1\nb.wav;P1;2027-03-15T09:00Z;;\n',
  ],
  ['rules', readFileSync(join(ROOT, 'assets/rules.yaml'))],
  ['dialogue', readFileSync(join(ROOT, 'assets/dialogue.yaml'))],
  [
    'events',
    formatEventLines({}, Clock.startingAt('2027-03-01T09:00', 'UTC'), [
      ...createWindows(0, 60),
      ['conversation', 3, 40],
      ['turn', 3, 5, { speaker: 'wearer' }],
    ]),
  ],
])(
  'damaged input to the %s parser gives a result or a rejection, in bounded time and memory (%#)',
  async (parser, seed) => {
    const args = [
      '--conditions=talkspan-source',
      '--max-old-space-size=96',
      join(ROOT, 'test/support/fuzz.js'),
      parser,
      join(createTemporaryDirectory({ input: seed }), 'input'),
      RUNS,
    ];
    const { stdout } = await promisify(execFile)(process.execPath, args, { timeout: 240_000, env: { PATH: '' } });
    const { results, rejections, grownMegabytes } = JSON.parse(stdout);
    expect(results).toBeGreaterThan(0);
    expect(rejections > 0).toBe(parser !== 'pendant');
    expect(grownMegabytes).toBeLessThan(250);
  },
);
