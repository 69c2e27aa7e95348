import { execFileSync } from 'node:child_process';
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { demo, filterByType } from '../support/audio.ts';
import { createTemporaryDirectory, runCommand } from '../support/command.ts';
import { encodeWav } from '../support/wav.ts';

// Each export is read by a program that knows nothing of talkspan.

const NAME = '=a "b", é & <c>.WAV';
const cwd = createTemporaryDirectory({
  [NAME]: encodeWav(demo),
  'none.wav': encodeWav([]),
  'list.praat': `form Read
  sentence path
endform
Read from file: path$
tiers = Get number of tiers
for tier to tiers
  name$ = Get tier name: tier
  intervals = Get number of intervals: tier
  for interval to intervals
    label$ = Get label of interval: tier, interval
    start = Get start time of interval: tier, interval
    end = Get end time of interval: tier, interval
    if label$ <> ""
      appendInfoLine: "[""", name$, """,""", label$, """,", start, ",", end, "]"
    endif
  endfor
endfor`,
});
const runDetect = (...more) => runCommand(['detect', NAME, '--start', '2027-03-01T09:00:00+01:00', ...more], { cwd });
const runProgram = (command, ...args) => execFileSync(command, args, { cwd, encoding: 'utf8' });
const runPython = (code) =>
  JSON.parse(runProgram('python3', '-c', `import csv, json\nimport xml.etree.ElementTree as ET\n${code}`));

const events = (await runDetect('--context')).events();
const [conversation] = filterByType(events, 'conversation');
const turns = filterByType(events, 'turn');
const annotations = [
  ['conversation', 'conversation 1', conversation.start, conversation.end],
  ...['wearer', 'partner', 'background'].flatMap((name) =>
    turns.filter(({ speaker }) => speaker === name).map(({ start, end }) => [name, name, start, end]),
  ),
  ...filterByType(events, 'window').map(({ label, start, end }) => ['window', label, start, end]),
];

test('Praat opens the TextGrid, even of no audio', async () => {
  const readIntervals = (name) =>
    runProgram('praat_nogui', '--run', join(cwd, 'list.praat'), join(cwd, name))
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  await runDetect('--out', 'a.TextGrid');
  await runCommand(['detect', 'none.wav', '--out', 'none.TextGrid'], { cwd });
  expect([readIntervals('a.TextGrid'), readIntervals('none.TextGrid')]).toEqual([annotations, []]);
});

test("NIST's scorer finds no error between the RTTM and the turns", async () => {
  await runDetect('--out', 'a.rttm');
  for (const line of readFileSync(join(cwd, 'a.rttm'), 'utf8').trim().split('\n'))
    expect(line.split(/\s+/)).toHaveLength(10);
  const report = runProgram('sctk', 'md-eval', '-r', 'a.rttm', '-s', 'a.rttm');
  const seconds = turns.reduce((total, { start, end }) => total + end - start, 0);
  expect(Number(/SCORED SPEAKER TIME = *([\d.]+)/.exec(report)[1])).toBeCloseTo(seconds, 1);
});

test("Python's XML parser finds every annotation of the ELAN file, and its recording", async () => {
  await runDetect('--out', 'a.eaf');
  const [media, actual] = runPython(`
from urllib.parse import unquote
root = ET.parse('a.eaf').getroot()
slots = {s.get('TIME_SLOT_ID'): int(s.get('TIME_VALUE')) / 1000 for s in root.iterfind('TIME_ORDER/TIME_SLOT')}
types = {t.get('LINGUISTIC_TYPE_ID') for t in root.iterfind('LINGUISTIC_TYPE')}
print(json.dumps([unquote(root.find('HEADER/MEDIA_DESCRIPTOR').get('MEDIA_URL')), [
  [tier.get('TIER_ID'), a.findtext('ANNOTATION_VALUE'), slots[a.get('TIME_SLOT_REF1')], slots[a.get('TIME_SLOT_REF2')]]
  for tier in root.iterfind('TIER') if tier.get('LINGUISTIC_TYPE_REF') in types
  for a in tier.iterfind('ANNOTATION/ALIGNABLE_ANNOTATION')]]))`);
  expect([media, actual]).toEqual([`file://${join(cwd, NAME)}`, annotations]);
});

test("Python's CSV reader finds the Audacity labels, in order", async () => {
  await runDetect('--format', 'audacity', '--out', 'a.txt');
  const labels = runPython(
    `print(json.dumps([[t, float(a), float(b)] for a, b, t in csv.reader(open('a.txt'), delimiter='\\t')]))`,
  );
  const expected = annotations.filter(([tier]) => tier !== 'window').map(([, ...label]) => label);
  expect(labels).toEqual(expected.sort((a, b) => a[1] - b[1]));
});

test('the RAPIDS table has a row a second, and its sums give the conversation once', async () => {
  await runDetect('--out', 'a.rapids.csv');
  const rows = runPython(`print(json.dumps(list(csv.DictReader(open('a.rapids.csv', encoding='utf8')))))`);
  const zero = Date.parse('2027-03-01T08:00:00Z');
  expect(rows.map(({ timestamp }) => Number(timestamp))).toEqual(Array.from({ length: 38 }, (_, i) => zero + 1000 * i));
  expect(rows.filter((row) => row.double_convo_start > 0)).toMatchObject([
    {
      device_id: `'${NAME}`,
      double_convo_start: String(zero + Math.round(1000 * conversation.start)),
      double_convo_end: String(zero + Math.round(1000 * conversation.end)),
    },
  ]);
  expect([rows[5].inference, rows[35].inference]).toEqual(['2', expect.stringMatching(/^[01]$/)]);
  expect(rows[5].double_energy / Math.hypot(...demo.subarray(80_000, 96_000))).toBeCloseTo(1, 1);

  const untimed = await runCommand(['detect', NAME, '--format', 'rapids'], { cwd });
  expect([untimed.code, untimed.logs()]).toEqual([1, [expect.stringContaining('needs a clock time')]]);
});

test("Python's XML parser finds each file of a joined ELAN document, with its time origin", async () => {
  const names = ['20270301_090000.wav', '20270301_090100.wav'];
  for (const name of names) copyFileSync(join(cwd, NAME), join(cwd, name));
  await runCommand(['detect', ...names, '--join', '--out', 'joined.eaf'], { cwd });
  const [media, tier] = runPython(`
root = ET.parse('joined.eaf').getroot()
slots = {s.get('TIME_SLOT_ID'): int(s.get('TIME_VALUE')) for s in root.iterfind('TIME_ORDER/TIME_SLOT')}
print(json.dumps([
  [[m.get('MEDIA_URL'), int(m.get('TIME_ORIGIN', 0))] for m in root.iterfind('HEADER/MEDIA_DESCRIPTOR')],
  [[a.findtext('ANNOTATION_VALUE'), slots[a.get('TIME_SLOT_REF1')], slots[a.get('TIME_SLOT_REF2')]]
   for a in root.iterfind('TIER[@TIER_ID="recording"]/ANNOTATION/ALIGNABLE_ANNOTATION')]]))`);
  expect(media).toEqual([
    [`file://${join(cwd, names[0])}`, 0],
    [`file://${join(cwd, names[1])}`, -60_000],
  ]);
  expect(tier).toEqual([
    [names[0], 0, 38_000],
    [names[1], 60_000, 98_000],
  ]);
});
