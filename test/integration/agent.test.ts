import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { adapt, espeakVoice, loadRules, toSsml } from '../../src/agent/index.ts';
import { Random } from '../../src/simulation/random.ts';
import { readRecording } from '../../src/recordings/samples.ts';
import { mixInto, rms, scaleInPlace } from '../../src/simulation/signal.ts';
import { AMBIENCES, detectSituation, addWakeWord } from '../support/ambience.ts';
import { createBlock, readAudio } from '../support/audio.ts';
import { createTemporaryDirectory } from '../support/command.ts';

const cwd = createTemporaryDirectory();

test("from a wake word over a keyboard that is not in the training data (Debian's bucklespring), the rule at-work applies", async () => {
  const readStrokes = (key) =>
    Promise.all([1, 0].map((isDown) => readRecording(`/usr/share/buckle/wav/${key}-${isDown}.wav`)));
  const keys = await Promise.all(['10', '11', '12', '1e', '1f', '20', '39'].map(readStrokes));
  const [random, room] = [new Random('typing'), AMBIENCES.silence()];
  const typing = new Float32Array(room.length);
  for (let at = 0; at < typing.length; at += random.integer(1_500, 4_000)) {
    random.choice(keys).forEach((stroke, i) => mixInto(typing, stroke, at + 1_300 * i, 1));
  }
  mixInto(room, scaleInPlace(typing, 0.006 / rms(typing)), 0, 1);
  const plan = adapt(
    await loadRules(),
    { name: 'play_music' },
    await detectSituation([createBlock(addWakeWord(room))]),
  );
  expect(plan).toEqual({ context: 'typing', rules: ['at-work'], content: 'work' });
});

test('espeak-ng speaks the plan, louder in noise, and takes no markup from an answer', async () => {
  async function measurePeak(text, plan) {
    await espeakVoice(() => join(cwd, 'said.wav')).say({ text, ssml: toSsml(text, plan) });
    return (await readAudio(join(cwd, 'said.wav'))).samples.reduce((peak, value) => Math.max(peak, value), 0);
  }
  expect(await measurePeak('Hello', { volume: 'loud' })).toBeGreaterThan(
    1.3 * (await measurePeak('Hello', { volume: 'soft' })),
  );
  expect(await measurePeak('<prosody volume="silent">Hello', {})).toBeGreaterThan(0.1);
  execFileSync('xmllint', ['--noout', '-'], { input: toSsml('a < b & "c" \u0001', { rate: 'slow' }) });
  await expect(espeakVoice(() => join(cwd, 'no/said.wav')).say({ ssml: toSsml('Hello', {}) })).rejects.toThrow(
    'espeak-ng',
  );
});
