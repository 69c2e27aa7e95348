import { LABELS } from '../../src/index.ts';
import { createSequence, TOKEN_TARGETS } from '../../src/training/conversation/sequence.ts';

const createTalker = (role, voiceId, from, to) => ({
  ...{ role, voiceId, isClose: role === 'wearer', isLoudspeaker: false, levelDb: 0 },
  activity: new Uint8Array(600).fill(1, 10 * from, 10 * to),
});
// One value a token, which is the token's index.
const example = {
  seconds: 60,
  spectrogram: Float32Array.from({ length: 120 }, (_, token) => token),
  talkers: [createTalker('wearer', 7, 20, 33), createTalker('partner', 8, 26, 28)],
};
const readColumn = ({ tokens }, name) =>
  [...tokens].filter((_, i) => i % TOKEN_TARGETS.length === TOKEN_TARGETS.indexOf(name));

test("each token's label is that of its window so far, and the end is padded", () => {
  const sequence = createSequence(example);
  const labels = readColumn(sequence, 'label').map((value) => LABELS[value - 1]);
  expect([39, 40, 51, 59, 65, 119].map((token) => labels[token])).toEqual([
    'ambient',
    undefined,
    'other_speech',
    'conversation',
    'other_speech',
    'other_speech',
  ]);
  expect(readColumn(sequence, 'isPresent').join('')).toBe('1'.repeat(120) + '0'.repeat(8));
  expect(readColumn(sequence, 'isWindowStart').flatMap((flag, token) => (flag ? [token] : []))).toEqual([0, 60]);
  expect([45, 53].map((token) => readColumn(sequence, 'voice')[token])).toEqual([8, 0]);
});

test('a long silence becomes padding, whose rows are those just before the speech', () => {
  const skipsSilenceOnly = { bernoulli: (probability) => probability > 0.5 };
  const sequence = createSequence(example, skipsSilenceOnly);
  expect(readColumn(sequence, 'isPresent').join('')).toBe(
    ['1'.repeat(12), '1'.repeat(26 + 12), ''].join('0'.repeat(8)),
  );
  expect([...sequence.spectrogram.subarray(11, 22)]).toEqual([11, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41]);
});
