import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { Clock } from '../../src/live.ts';
import { createTemporaryDirectory, ROOT, runCommand } from '../support/command.ts';
import { createWindows, formatEventLines } from '../support/study.ts';

const clock = Clock.startingAt('2027-03-01T09:00', 'Europe/Oslo');
const formatDays = (participant, conversations) =>
  formatEventLines({ participant }, clock, [
    ...createWindows(0, 36_000),
    ...conversations,
    ...createWindows(172_800, 173_400),
  ]);
const cwd = createTemporaryDirectory({
  'a.jsonl': formatDays('007', [
    ['conversation', 0, 1_800],
    ['conversation', 3_600, 4_500],
  ]),
  'b.jsonl': formatDays('NA', []),
  'prompts.csv': [
    'participant,time,mood',
    ...['007,2027-03-01 10:00,2', '007,2027-03-01 11:00,-1', 'NA,2027-03-01 10:00,-1', 'NA,2027-03-02 10:00,5'],
  ].join('\n'),
});
await runCommand(['report', '.', '--segments', 'prompts.csv', '--before', '1:00:00'], { cwd });

test.each([
  ['Rscript', 'analyze.R'],
  // Debian's pandas is installed for Debian's Python, which need not be first on the path.
  ['/usr/bin/python3', 'analyze.py'],
])('%s runs examples/%s on a report', (program, script) => {
  // The moods 2, -1, -1 against the fractions 0.5, 0.25, 0 correlate at the square root of 3/4.
  expect(
    execFileSync(program, [join(ROOT, 'examples', script), 'report'], { cwd, encoding: 'utf8' }).split('\n'),
  ).toEqual([
    '007: 4.50 min of conversation an hour',
    'NA: 0.00 min of conversation an hour',
    'mood and conversation: r = 0.866, n = 3',
    '',
  ]);
});
