import { lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { AtomicFile, removeTemporaryFiles, writeFileAtomically } from '../../src/io/atomic-file.ts';
import { createTemporaryDirectory } from '../support/command.ts';

const posixTest = process.platform === 'win32' ? test.skip : test;

test('writes text and byte chunks in order', () => {
  const path = join(createTemporaryDirectory(), 'a.txt');
  writeFileAtomically(path, ['é', Buffer.from('b'), 'c'.repeat(100_000), 'd']);
  expect(readFileSync(path, 'utf8')).toBe(`éb${'c'.repeat(100_000)}d`);
});

test('keeps the existing file, and no temporary file, when the content throws', () => {
  const directory = createTemporaryDirectory({ 'a.txt': 'old' });
  function* generateChunks() {
    yield 'x'.repeat(100_000);
    throw new Error('failed');
  }
  expect(() => writeFileAtomically(join(directory, 'a.txt'), generateChunks())).toThrow('failed');
  expect([readdirSync(directory), readFileSync(join(directory, 'a.txt'), 'utf8')]).toEqual([['a.txt'], 'old']);
});

test('names the path that cannot be written', () => {
  const directory = createTemporaryDirectory({ 'a/b': '' });
  expect(() => writeFileAtomically(join(directory, 'a'), '')).toThrow(`cannot write to ${join(directory, 'a')}: `);
});

posixTest('creates the file with mode 0600 and its directories with 0700', () => {
  const directory = join(createTemporaryDirectory(), 'new');
  writeFileAtomically(join(directory, 'a.txt'), '');
  expect([directory, join(directory, 'a.txt')].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
});

posixTest('writes through a symbolic link', () => {
  const directory = createTemporaryDirectory({ target: 'old' });
  symlinkSync('target', join(directory, 'link'));
  writeFileAtomically(join(directory, 'link'), 'new');
  expect(lstatSync(join(directory, 'link')).isSymbolicLink()).toBe(true);
  expect(readFileSync(join(directory, 'target'), 'utf8')).toBe('new');
});

test('removeTemporaryFiles removes only those of the given paths', () => {
  const directory = createTemporaryDirectory();
  const [abandoned, active] = ['a', 'b'].map((name) => new AtomicFile(join(directory, name)));
  active.write('text');
  removeTemporaryFiles(directory, [abandoned.path]);
  active.commit();
  expect(readdirSync(directory)).toEqual(['b']);
});
