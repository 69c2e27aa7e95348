import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { computeMaxDifference } from '../support/audio.ts';
import { MAIN, ROOT, runCommand } from '../support/command.ts';

const ARGS = ['detect', join(ROOT, 'demo/conversation.wav'), '--frames', '--context'];
const RELEASED = join(ROOT, 'test/fixtures/0.2.0');

function listScores(stdout) {
  const events = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  return events.flatMap(({ type, scores, score }) =>
    type === 'frame' ? Object.values(scores) : type === 'context' ? [score] : [],
  );
}

async function detectUnderQemu(cpu, args) {
  const { stdout } = await promisify(execFile)('qemu-x86_64', ['-cpu', cpu, process.execPath, MAIN, ...args]);
  return listScores(stdout);
}

// Haswell has AVX2 and no VNNI, where signed 8-bit weights saturate. Nehalem has neither.
test.each([
  ['the bundled models', ARGS],
  [
    'models with signed weights from 0.2.0',
    [...ARGS, '--model', join(RELEASED, 'model'), '--context-model', join(RELEASED, 'context-model')],
  ],
])('%s give the same scores on Haswell, Nehalem and the host', async (_, args) => {
  const [haswell, nehalem] = await Promise.all(['Haswell', 'Nehalem'].map((cpu) => detectUnderQemu(cpu, args)));
  const host = listScores((await runCommand(args)).stdout);

  expect(haswell).toHaveLength(3 * 380 + 38);
  expect(computeMaxDifference(haswell, nehalem)).toBeLessThan(0.02);
  expect(computeMaxDifference(host, nehalem)).toBeLessThan(0.02);
});
